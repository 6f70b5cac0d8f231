import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { writeTempFile } from '../../../support/temp-files.ts';
import { createLabelledCicRows, formatCsv, writeTempCsv } from '../../../support/traffic/cic-rows.ts';
import { createTcpConnection, createUdpConversation, encodePcap } from '../../../support/traffic/packets.ts';

const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-test-'));
const [trainingPath, modelPath] = ['darknet.csv', 'calls.model'].map((name) => path.join(directory, name));
let trainResult: ReturnType<typeof runNightjar>;

beforeAll(() => {
  // As in CIC-Darknet2020, both label columns are called Label.
  fs.writeFileSync(trainingPath, formatCsv(createLabelledCicRows(10, 1)).replace('Category', 'Label'));
  const options = ['--kind', 'forest', '--set', 'trees=15', '--format', 'json'];
  trainResult = runNightjar(['train', trainingPath, '--target', 'label', '--out', modelPath, ...options]);
}, 60_000);
afterAll(() => fs.rmSync(directory, { recursive: true }));

test('train learns both label columns in one run, and reports the excluded features', () => {
  expect(parseJsonLines(trainResult.stdout)).toMatchObject([
    { grouped_by: 'values of Capture', stages: [{ target: 'Label' }, { target: 'Label.1' }] },
  ]);
  expect(trainResult.stderr).toContain('Left out: Src IP, Dst IP');
});

test('predict prints one row per input row in order, with an empty row for a malformed one', () => {
  const rows = createLabelledCicRows(4, 2).reverse();
  const lines = formatCsv(rows).split('\n').toSpliced(51, 0, 'flow-x,10.2.0.1,oops');
  const { stdout, stderr } = runNightjar(['predict', modelPath, writeTempFile('new.csv', lines.join('\n'))]);
  const cells = stdout
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));
  const expected = rows.map(({ Label, Category }) => [Label, Category]).toSpliced(50, 0, ['', '']);
  expect(cells.map((row) => [row[0], row[2]])).toEqual([['prediction', 'category'], ...expected]);
  expect(stderr).toMatch(/skipped 1 row.* 52/);
});

test('evaluate counts a class that the model never saw as errors', () => {
  const rows = createLabelledCicRows(4, 2).map((row) => (row.Capture === 'capture-0' ? { ...row, Label: 'Tor' } : row));
  const [scores] = parseJsonLines(runNightjar(['evaluate', modelPath, writeTempCsv(rows), '--format', 'json']).stdout);
  expect(scores).toMatchObject({
    accuracy: 0.75,
    macro_f1: expect.closeTo((1 + 2 / 3) / 3),
    detection: { accuracy: 1 },
  });
});

test('compare ranks kinds on the same folds', () => {
  const args = ['--target', 'Label', '--kinds', 'tree,c45', '--split', 'unseen', '--no-context', '--format', 'json'];
  const [best, other] = parseJsonLines(runNightjar(['compare', trainingPath, ...args]).stdout);
  expect(best.accuracy).toBeGreaterThanOrEqual(other.accuracy);
  expect([best.p_value, other.p_value, other.folds.length]).toEqual([null, expect.any(Number), 5]);
});

test('predict rejects a source that lacks the features, and names them', () => {
  const { status, stdout, stderr } = runNightjar(['predict', modelPath, writeTempCsv([{ colour: 'red', size: 3 }])]);
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/lacks 7 of the model's 7 features: Dst Port, Protocol/);
});

test("scan windows a capture like the training rows, and reports the model's reasons", () => {
  const createMessages = (replySize: number) =>
    Array.from({ length: 700 }, () => [
      { send: 70, after: 14_000 },
      { reply: replySize, after: 14_000 },
    ]).flat();
  const flows = [0, 1, 2, 3].flatMap((index) => [
    createUdpConversation(['10.0.0.1', 50_000 + index], [`198.51.100.${index + 1}`, 443], createMessages(130)),
    createTcpConnection(['10.0.0.2', 50_000 + index], [`203.0.113.${index + 1}`, 443], createMessages(1230)),
  ]);
  const capture = writeTempFile('office.pcap', encodePcap(flows.flat()));
  const flagged = parseJsonLines(runNightjar(['scan', capture, '--model', modelPath, '--format', 'json']).stdout);
  expect(flagged).toMatchObject(Array(4).fill({ src_ip: '10.0.0.1', verdict: 'vpn', category: 'voip' }));
  expect(JSON.stringify(flagged[0].reasons)).toMatch(
    /The model calls.model estimates that this flow is VPN. It rests most on: Host's/,
  );
});
