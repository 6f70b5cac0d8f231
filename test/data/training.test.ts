import { expect, test } from 'vitest';
import { readLabelledTables } from '../../main/detection/training/read-labelled.ts';
import { buildTrainingSet } from '../../main/detection/training/training-set.ts';
import { validateByGroup } from '../../main/detection/training/validate.ts';
import { parseJsonLines, runNightjar } from '../support/command.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { writeTempFile } from '../support/temp-files.ts';

test('on ISCXVPN2016, the leakage check excludes identifying features, and host context improves held-out accuracy', async () => {
  const table = await readLabelledTables([getRealDataPath('flows/darknet.csv.gz')], {});
  const config = { kind: 'forest', seed: 1, settings: { trees: 12 } } as const;
  const [withContext, withoutContext] = [true, false].map((context) =>
    buildTrainingSet(table, { target: 'Category', context }),
  );
  expect(withContext.inputs.filter(({ key }) => /idle|_ip|src_port|start|record|Label|Capture/.test(key))).toEqual([]);
  const measureAccuracy = async ({ target }) =>
    (await validateByGroup(target, config, 3))?.scores.unicastAccuracy ?? NaN;
  expect(await measureAccuracy(withContext)).toBeGreaterThan((await measureAccuracy(withoutContext)) + 0.1);
});

test.each([
  ['dialects/unsw-nb15-raw-no-header.csv', 'attack_cat'],
  ['dialects/cse-cic-ids2018.csv', 'Label'],
])('a model of %s gives attack verdicts with their class', (name, target) => {
  const file = getRealDataPath(name);
  const model = writeTempFile('attacks.model', '');
  const args = ['--target', target, '--kind', 'boost', '--no-validate', '--format', 'json', '--out', model];
  const [{ stages }] = parseJsonLines(runNightjar(['train', file, ...args]).stdout);
  const attacks = stages[0].classes.filter((classSummary) => !/normal|benign/i.test(classSummary.name));
  const flagged = parseJsonLines(runNightjar(['scan', file, '--model', model, '--format', 'json']).stdout);
  const services = flagged.filter(({ verdict }) => verdict === 'attack').map(({ service }) => service);
  expect(services.length / attacks.reduce((sum, { rows }) => sum + rows, 0)).toBeCloseTo(1, 1);
  expect(attacks.map((attack) => attack.name)).toEqual(expect.arrayContaining([...new Set(services)]));
});
