import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WORKSPACE_CHECKS } from '../../../main/app/cli/checks.ts';
import { loadModel } from '../../../main/detection/training/model-io.ts';
import { predictBatch } from '../../../main/detection/training/predict.ts';
import { readTableForModel } from '../../../main/detection/training/read-labelled.ts';
import { restoreBackup } from '../../../main/features/backup/restore.ts';
import { unpackArchive } from '../../../main/ingest/zip.ts';
import { createApi } from '../../fixtures/format-1.ts';
import { renameRecordedKeys } from '../../fixtures/renamed-keys.ts';
import { scratchDirectory } from '../../support/temp-files.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

const getFixturePath = (name: string) => path.join(import.meta.dirname, '../../fixtures/format-1-full', name);
const expected = JSON.parse(fs.readFileSync(getFixturePath('expected.json'), 'utf8'));

async function extractWorkspace(directory: string) {
  const file = getFixturePath('workspace-directory.zip');
  for (const member of await unpackArchive(
    { path: file, name: '.', size: fs.statSync(file).size },
    scratchDirectory(),
    {},
  ))
    fs.cpSync(member.path, path.join(directory, member.name));
}

async function openApi(populateDirectory?: (directory: string) => Promise<void>) {
  const directory = scratchDirectory();
  await populateDirectory?.(directory);
  const workspace = openTempWorkspace(directory);
  const { api, jobs } = createApi(workspace);
  onTestFinished(() => jobs.close());
  return { workspace, api };
}

async function expectResponses(api, calls) {
  for (const { procedure, input, answer } of calls) {
    const [router, name] = procedure.split('.');
    const response = JSON.parse(JSON.stringify(await api[router][name](input)));
    expect.soft(response, procedure).toMatchObject(renameRecordedKeys(answer, response));
  }
}

describe.each([
  ['workspace directory', extractWorkspace],
  ['backup', (directory: string) => restoreBackup(getFixturePath('backup.zip'), directory)],
])('a %s of version 0.1.0', (_, populateDirectory) => {
  test('returns the recorded API responses and passes every integrity check', async () => {
    const { api, workspace } = await openApi(populateDirectory);
    await expectResponses(api, expected.calls);
    for (const check of Object.values(WORKSPACE_CHECKS)) await check(workspace);
  });

  test('undoes actions that version 0.1.0 recorded', async () => {
    const { api, workspace } = await openApi(populateDirectory);
    for (const actionId of Object.values<number>(expected.undoable).toReversed()) await api.history.undo({ actionId });
    expect(await api.suppressions.list()).toEqual([]);
    expect(await api.alerts.counts()).toMatchObject({ open: 7, suppressed: 0, closed: 1, escalated: 2 });
    expect((await api.cases.get({ id: 1 })).notes).toHaveLength(1);
    expect(await api.cases.get({ id: 2 })).toMatchObject({ status: 'open', outcome: null });
    expect((await api.images.summary()).counts.quarantined).toBe(0);
    await WORKSPACE_CHECKS['Audit log'](workspace);
  });

  test('prints its issued reports unchanged', async () => {
    const { api } = await openApi(populateDirectory);
    for (const { request, issuedId, file } of expected.reports) {
      const outputPath = path.join(scratchDirectory(), file);
      await api.reports.save({ request, issuedId, format: 'md', path: outputPath });
      expect(fs.readFileSync(outputPath, 'utf8')).toBe(fs.readFileSync(getFixturePath(file), 'utf8'));
    }
  });
});

test('a case archive of version 0.1.0 imports with all of its content', async () => {
  const { api } = await openApi();
  await api.caseFiles.import({ path: getFixturePath('case.zip') });
  const [call] = structuredClone(expected.archiveCalls);
  // The last history entry is the import itself, whose time and hash differ on each run.
  call.answer.history.splice(-1, 1, { kind: 'cases.import' });
  await expectResponses(api, [call]);
});

test.each(Object.keys(expected.predictions))('%s of version 0.1.0 predicts the recorded values', async (name) => {
  const { table, probabilities } = expected.predictions[name];
  const model = await loadModel(getFixturePath(name));
  const { batch } = await readTableForModel(getFixturePath(table), model, {});
  const prediction = await predictBatch(model, batch);
  expect(prediction.probabilities.map((stage) => [...stage.slice(72, 88)])).toEqual(
    probabilities.map((stage) => stage.map((probability) => expect.closeTo(probability, 3))),
  );
});
