import fs from 'node:fs';
import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { describeModel, promoteModel } from '../../main/features/models/repository.ts';
import { runTrainModelJob } from '../../main/features/models/train.ts';
import { importFiles } from '../../main/features/sources/import-files.ts';
import { matchValue } from '../../main/shared/query/tree.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { writeTempFile } from '../support/temp-files.ts';
import { openTempWorkspace } from '../support/workspace.ts';
import { queryAlerts } from '../unit/features/alerts/alert-helpers.ts';

test('an ANFIS trained on UNSW-NB15 raises attack alerts that name the class, and shows its rules', async () => {
  const [header, ...lines] = zlib
    .gunzipSync(fs.readFileSync(getRealDataPath('flows/unsw-nb15.csv.gz')))
    .toString()
    .split('\n');
  const [trainingLines, testLines] = [0, 5].map((offset) =>
    lines.filter((line, index) => line && index % 20 === offset),
  );
  const files = [writeTempFile('known.csv', [header, ...trainingLines].join('\n'))];
  const workspace = openTempWorkspace();
  const config = { name: 'Attacks', kind: 'anfis', seed: 1, validate: false, settings: { epochs: 10 } } as const;
  const model = await runTrainModelJob({ workspace: workspace.directory, data: { files }, ...config }, {});
  expect(describeModel(workspace.db, model).rules[0].map(({ conclusion }) => conclusion)).toContain('Generic');

  promoteModel(workspace.db, model.id);
  await importFiles(workspace, [writeTempFile('unseen.csv', [header, ...testLines].join('\n'))]);
  const alerts = queryAlerts(workspace).filter(({ verdict }) => verdict === 'attack');
  expect(alerts.map(({ service }) => service)).toEqual(expect.arrayContaining(['Generic', 'Exploits', 'Fuzzers']));
  const { rows } = await workspace.flows.rows({
    where: matchValue('service', 'Generic'),
    fields: ['reasons'],
    limit: 5000,
  });
  expect(rows.length / testLines.filter((line) => line.includes('Generic')).length).toBeCloseTo(1, 1);
  expect(rows[0].reasons).toContain('Its strongest rule');
}, 60_000);
