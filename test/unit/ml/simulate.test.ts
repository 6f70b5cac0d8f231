import { expect, test } from 'vitest';
import { parseJsonLines, runNightjar } from '../../support/command.ts';
import { createFlowLikeDataset } from '../../support/datasets.ts';
import { writeTempFile } from '../../support/temp-files.ts';

function writeTable(name, rowCount, seed, formatLabel = (kind) => kind) {
  const { x, y, classes } = createFlowLikeDataset(rowCount, seed);
  const lines = [...y].map((label, row) => [x.columns[0][row], x.columns[3][row], formatLabel(classes[label], row)]);
  return writeTempFile(name, ['size,noise,kind', ...lines].join('\n'));
}

function runSimulate(testFile, ...extraArgs) {
  return runNightjar([
    'simulate',
    writeTable('pool.csv', 120, 1),
    '--target',
    'kind',
    '--test',
    testFile,
    '--format',
    'json',
    ...extraArgs,
  ]);
}

test('prints a line for each round up to the budget, whatever the spelling of the test labels', () => {
  const { stdout, status } = runSimulate(
    writeTable('test.csv', 60, 2, (kind) => kind.toUpperCase()),
    '--budget',
    '60',
  );
  const rounds = parseJsonLines(stdout);
  expect(status).toBe(0);
  expect(rounds.map(({ strategy, labels }) => `${strategy} ${labels}`)).toEqual([
    'default 25',
    'default 50',
    'default 60',
  ]);
  expect(rounds[2].accuracy).toBeGreaterThan(0.85);
});

test('counts a class that only the test table has as errors, and leaves out rows with no label', () => {
  const testFile = writeTable('test.csv', 60, 2, (kind, row) => (row < 20 ? 'other' : row < 40 ? '' : kind));
  const { stdout, stderr } = runSimulate(testFile, '--budget', '500', '--strategy', 'margin', '--batch', '200');
  const last = parseJsonLines(stdout).at(-1);
  expect(stderr).toContain('Only 120 rows have a label');
  expect(last.labels).toBe(120);
  expect(last.accuracy).toBeLessThanOrEqual(0.5);
  expect(last.accuracy).toBeGreaterThan(0.4);
});

test('names a feature that the test table lacks', () => {
  const { stderr, status } = runSimulate(
    writeTempFile('test.csv', 'size,other,kind\n1,2,chat\n3,4,video\n'),
    '--budget',
    '10',
  );
  expect(status).toBe(1);
  expect(stderr).toMatch(/lacks .* noise/);
});
