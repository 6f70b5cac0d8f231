import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { addEvidence } from '../../../../main/features/cases/add-evidence.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { runCompareModelsJob } from '../../../../main/features/models/compare.ts';
import { readComparedModels } from '../../../../main/features/models/comparisons.ts';
import { runPreviewTrainingSetJob } from '../../../../main/features/models/preview-training-set.ts';
import { runPreviewPromotionJob } from '../../../../main/features/models/promotion-preview.ts';
import { runAddModelJob } from '../../../../main/features/models/register.ts';
import {
  describeModel,
  exportModel,
  promoteModel,
  removeModel,
  rollBackModel,
} from '../../../../main/features/models/repository.ts';
import { runTestModelJob } from '../../../../main/features/models/test-model.ts';
import { runTrainModelJob } from '../../../../main/features/models/train.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { listStaleSourceIds } from '../../../../main/features/scoring/scoring-config.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { matchValue } from '../../../../main/shared/query/tree.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { listModels, listPromotedModels } from '../../../../main/storage/model-registry.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createLabelledCicRows, writeTempCsv } from '../../../support/traffic/cic-rows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows, queryAlerts } from '../alerts/alert-helpers.ts';

const createTrainingInput = ({ directory }: Workspace, rows = createLabelledCicRows(10, 1)) => ({
  workspace: directory,
  data: { files: [writeTempCsv(rows)] },
  seed: 1,
});

function trainTestModel(workspace: Workspace, overrides: Partial<training.TrainInput> = {}) {
  return runTrainModelJob(
    { ...createTrainingInput(workspace), name: 'Calls', kind: 'tree', validate: false, ...overrides },
    {},
  );
}

/** Imports four hosts with 40 flows each. The hosts ending in 1 and 3 use a VPN. */
const importDay = (workspace: Workspace, day: number) =>
  importFiles(workspace, [writeTempCsv(createLabelledCicRows(4, day))]);
const countVpnFlows = ({ flows }: Workspace) => flows.count({ where: matchValue('verdict', 'vpn') });
const listPromotedNames = ({ db }: Workspace) => listPromotedModels(db).map(({ name }) => name);

const ZEEK_CONN_LOG = `{"ts":1714986000,"uid":"C1","id.orig_h":"10.0.0.1","id.orig_p":4000,"id.resp_h":"192.0.2.1","id.resp_p":443,"proto":"tcp","conn_state":"SF"}\n`;

test('promoting changes the previewed verdicts, scores later imports, and can be rolled back', async () => {
  const workspace = openTempWorkspace();
  await importDay(workspace, 2);
  const { id } = await trainTestModel(workspace);
  const preview = await runPreviewPromotionJob({ workspace: workspace.directory, id }, {});
  expect(preview).toMatchObject({
    flowCount: 160,
    changes: [{ from: 'benign', to: 'vpn', flowCount: 80, topHosts: ['10.2.0.1', '10.2.0.3'] }],
  });
  expect(await countVpnFlows(workspace)).toBe(0);

  promoteModel(workspace.db, id);
  await rescoreSources(workspace);
  expect(await countVpnFlows(workspace)).toBe(80);
  await importDay(workspace, 3);
  expect(await countVpnFlows(workspace)).toBe(160);
  expect(listStaleSourceIds(workspace.db)).toEqual([]);

  rollBackModel(workspace.db, id);
  await rescoreSources(workspace);
  expect(await countVpnFlows(workspace)).toBe(0);
  expect(queryAlerts(workspace)).toEqual([]);
});

test('decisions and cases survive promotion and rollback', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  await importFlows(workspace, createWireGuardFlows('10.0.0.7', 3));
  await importDay(workspace, 2);
  closeAlerts(db, [queryAlerts(workspace)[0].id], 'authorised');
  const { id, sha256 } = await trainTestModel(workspace);
  promoteModel(db, id);
  await rescoreSources(workspace);
  const [first, second] = ['10.2.0.1', '10.2.0.3'].flatMap(
    (name) => queryAlerts(workspace).find(({ host }) => host === name) ?? [],
  );
  closeAlerts(db, [first.id], 'false');
  const caseId = (await addEvidence(workspace, { title: 'Calls' }, { alertIds: [second.id] })).result;

  for (const change of [rollBackModel, promoteModel]) {
    change(db, id);
    await rescoreSources(workspace);
    const closed = queryAlerts(workspace, { status: 'closed' }).map(({ host, resolution }) => `${host} ${resolution}`);
    expect(closed.sort()).toEqual(['10.0.0.7 authorised', '10.2.0.1 false']);
    expect(queryAlerts(workspace)).toEqual([]);
  }
  expect((await readCase(workspace, caseId)).scorings[0].models.at(-1)).toMatchObject({ name: 'Calls', sha256 });
});

test('a source that lacks the features is imported without the model, with a warning until rollback', async () => {
  const workspace = openTempWorkspace();
  const { id } = await trainTestModel(workspace);
  promoteModel(workspace.db, id);
  const [outcome] = await importFiles(workspace, [writeTempFile('conn.log', ZEEK_CONN_LOG)]);
  const expectedWarning = expect.stringMatching(/without the model Calls: the source lacks \d+ of the model's/);
  expect(outcome).toMatchObject({
    state: 'imported',
    ingestStats: { warnings: expect.arrayContaining([expectedWarning]) },
  });
  expect(listSources(workspace.db)).toMatchObject([{ flows: 1, modelSkipped: expectedWarning }]);

  rollBackModel(workspace.db, id);
  await rescoreSources(workspace);
  expect(listSources(workspace.db)).toMatchObject([{ modelSkipped: null }]);
});

test('a promoted model with a corrupt file blocks neither imports nor built-in detection', async () => {
  const workspace = openTempWorkspace();
  const { id, file } = await trainTestModel(workspace);
  promoteModel(workspace.db, id);
  fs.truncateSync(path.join(workspace.directory, file), 100);
  await importFlows(workspace, createWireGuardFlows('10.0.0.7', 3));
  expect(listSources(workspace.db)).toMatchObject([{ flagged: 3, modelSkipped: expect.stringContaining('damaged') }]);
  await expect(exportModel(workspace, id, path.join(scratchDirectory(), 'out'))).rejects.toThrow('missing or damaged');
});

test('one verdict model and one category model are in use, and each rolls back to its predecessor', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const older = await trainTestModel(workspace);
  const newer = await trainTestModel(workspace, { kind: 'c45' });
  const categories = await trainTestModel(workspace, { name: 'Activity', target: 'Category' });
  for (const { id } of [older, categories, newer]) promoteModel(db, id);
  expect(listPromotedNames(workspace)).toEqual(['Calls (2)', 'Activity']);
  expect(() => removeModel(workspace, newer.id)).toThrow('roll it back first');
  expect(() => rollBackModel(db, older.id)).toThrow('not in use');

  const { actionId } = rollBackModel(db, newer.id);
  expect(listPromotedNames(workspace)).toEqual(['Calls', 'Activity']);
  undoAction(db, actionId);
  removeModel(workspace, older.id);
  expect(fs.existsSync(path.join(workspace.directory, older.file))).toBe(false);
  expect(rollBackModel(db, newer.id).summary).toBe('Rolled back from Calls (2) to built-in detection');
});

test('a model whose classes map to no verdict or category is stored, but cannot be promoted', async () => {
  const workspace = openTempWorkspace();
  const rows = createLabelledCicRows(4, 1).map((row) => ({ ...row, Label: row.Label === 'VPN' ? 'red' : 'blue' }));
  const { id } = await trainTestModel(workspace, createTrainingInput(workspace, rows));
  expect(() => promoteModel(workspace.db, id)).toThrow('(blue, red) name no verdict or category');
});

test('an export warns that it contains training rows, and import rejects duplicate or corrupt files', async () => {
  const sourceWorkspace = openTempWorkspace();
  const targetWorkspace = openTempWorkspace();
  const model = await trainTestModel(sourceWorkspace, { kind: 'knn' });
  const file = path.join(scratchDirectory(), 'renamed.model');
  expect((await exportModel(sourceWorkspace, model.id, file)).summary).toContain(
    'holds the features of its training rows',
  );

  const importModelFile = (modelPath: string) =>
    runAddModelJob({ workspace: targetWorkspace.directory, file: modelPath });
  expect(describeModel(targetWorkspace.db, await importModelFile(file))).toEqual(
    describeModel(sourceWorkspace.db, model),
  );
  await expect(importModelFile(file)).rejects.toThrow('already has that model, as Calls');
  const truncatedFile = writeTempFile('cut.model', fs.readFileSync(file).subarray(0, -100));
  await expect(importModelFile(truncatedFile)).rejects.toThrow(/^cut.model is damaged/);
  await expect(importModelFile(writeTempFile('notes.txt', 'hello'))).rejects.toThrow(
    /^notes.txt is not a Nightjar model/,
  );
  expect(listModels(targetWorkspace.db)).toHaveLength(1);
});

test('training a model identical to an existing one returns that model, with a warning', async () => {
  const workspace = openTempWorkspace();
  const first = await trainTestModel(workspace);
  await trainTestModel(workspace, { kind: 'knn' });
  const warnings: string[] = [];
  const request = { ...createTrainingInput(workspace), name: 'Again', kind: 'tree', validate: false } as const;
  expect(await runTrainModelJob(request, { onWarning: (warning) => warnings.push(warning) })).toEqual(first);
  expect(warnings).toContainEqual(expect.stringContaining('identical to the model Calls'));
});

test('the training set preview finds both label columns, and lists the excluded features', async () => {
  const request = createTrainingInput(openTempWorkspace());
  expect(await runPreviewTrainingSetJob({ ...request, keep: ['Src Port'], drop: ['Protocol'] })).toMatchObject({
    target: 'Label',
    outline: {
      groupedBy: 'values of Capture',
      stages: [{ classes: [{ name: 'Non-VPN', rowCount: 200 }, { name: 'VPN' }] }, { target: 'Category' }],
      features: expect.arrayContaining(['Src Port']),
      excludedFeatures: expect.arrayContaining([{ reason: 'as asked', columns: ['Protocol'] }]),
    },
  });
  expect(await runPreviewTrainingSetJob({ ...request, group: 'Label' })).toMatchObject({
    headers: expect.arrayContaining(['Capture']),
    problem: 'Label cannot be both the target and the group',
  });
});

test('a comparison is stored with every fold, and a model is tested on both labels of another table', async () => {
  const workspace = openTempWorkspace();
  const id = await runCompareModelsJob(
    { ...createTrainingInput(workspace), kinds: ['tree', 'centroid'], folds: 3 },
    {},
  );
  expect(readComparedModels(workspace.db, id).map(({ rankingScores }) => rankingScores.folds.length)).toEqual([3, 3]);

  const modelFile = path.join(workspace.directory, (await trainTestModel(workspace)).file);
  const flipped = createLabelledCicRows(4, 2).map((row, index) => (index < 40 ? { ...row, Label: 'Non-VPN' } : row));
  const { stages } = await runTestModelJob({ modelFile, file: writeTempCsv(flipped) }, {});
  expect(stages.map(({ accuracy }) => accuracy)).toEqual([0.75, 1]);
});
