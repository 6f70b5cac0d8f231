import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { drawDirectory, drawImage } from '../../../support/synthetic-images.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';

const runClassifyCommand = (
  queryDirectory: string,
  examplesDirectory: string,
  extraArguments: string[] = [],
  env = {},
) =>
  runNightjar(
    ['images', 'classify', queryDirectory, '--examples', examplesDirectory, '--format', 'json', ...extraArguments],
    {
      env: { ...process.env, ...env },
    },
  );
const getTrueCategory = (file: string) => path.basename(file).split('-')[0];

test('prints one line per image, marks most out-of-distribution images unknown, and reports a corrupt file', async () => {
  const examplesDirectory = await drawDirectory(scratchDirectory(), ['discs', 'stripes', 'triangles'], 8, {
    sorted: true,
  });
  const queryDirectory = await drawDirectory(scratchDirectory(), ['discs', 'stripes', 'triangles', 'dots'], 6, {
    from: 10,
  });
  fs.copyFileSync(path.join(queryDirectory, 'discs-10.png'), path.join(queryDirectory, 'discs-copy.png'));
  fs.writeFileSync(
    path.join(queryDirectory, 'broken.png'),
    fs.readFileSync(path.join(queryDirectory, 'dots-10.png')).subarray(0, 300),
  );
  const { status, stdout, stderr } = runClassifyCommand(queryDirectory, examplesDirectory);
  const { true: outOfDistribution, false: inDistribution } = Object.groupBy(parseJsonLines(stdout), ({ file }) =>
    String(getTrueCategory(file) === 'dots'),
  );
  expect([status, inDistribution.length, outOfDistribution.length]).toEqual([0, 19, 6]);
  expect(
    inDistribution.filter(
      ({ file, category, nearest }) => category !== getTrueCategory(file) || getTrueCategory(nearest) !== category,
    ),
  ).toEqual([]);
  expect(inDistribution.filter(({ known }) => known).length).toBeGreaterThanOrEqual(17);
  expect(outOfDistribution.filter(({ known, score }) => !known && score < 0.5).length).toBeGreaterThanOrEqual(4);
  expect(stderr).toContain('broken.png: it is cut short or damaged');
});

test('classifies by shape when colour is uninformative', async () => {
  const examplesDirectory = scratchDirectory();
  const queryDirectory = scratchDirectory();
  for (const [kindIndex, kind] of (['discs', 'stripes', 'dots'] as const).entries()) {
    fs.mkdirSync(path.join(examplesDirectory, kind));
    for (let seed = 0; seed < 20; seed++) {
      const directory = seed < 8 ? path.join(examplesDirectory, kind) : queryDirectory;
      await drawImage(kind, seed, seed * 137 + kindIndex * 50).toFile(path.join(directory, `${kind}-${seed}.png`));
    }
  }
  const lines = parseJsonLines(runClassifyCommand(queryDirectory, examplesDirectory).stdout);
  expect(lines.filter(({ file, category }) => category === getTrueCategory(file)).length).toBeGreaterThanOrEqual(32);
});

test('rejects invalid input with an error that names the cause', async () => {
  const examplesDirectory = await drawDirectory(scratchDirectory(), ['discs', 'dots'], 1, { sorted: true });
  const emptyDirectory = scratchDirectory();
  const failures = [
    [runClassifyCommand(examplesDirectory, emptyDirectory), 'it needs a folder of images for each category'],
    [runClassifyCommand(emptyDirectory, examplesDirectory), 'it holds no image that can be read'],
    [
      runClassifyCommand(examplesDirectory, examplesDirectory, ['--backbone', emptyDirectory]),
      'does not hold MobileNet v1 for TensorFlow.js: model.json is missing',
    ],
    [
      runClassifyCommand(examplesDirectory, examplesDirectory, ['--paper-network'], { NIGHTJAR_TENSORFLOW: 'wasm' }),
      'needs the native TensorFlow backend',
    ],
  ];
  for (const [{ status, stdout, stderr }, expectedMessage] of failures)
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(expectedMessage)]);
}, 30_000);
