import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { WORKSPACE_CHECKS } from '../../../main/app/cli/checks.ts';
import { restoreBackup } from '../../../main/features/backup/restore.ts';
import { runSaveReportJob } from '../../../main/features/reports/report-jobs.ts';
import { rescoreSources } from '../../../main/features/scoring/rescore.ts';
import { undoAction } from '../../../main/storage/actions.ts';
import { listSources } from '../../../main/storage/sources.ts';
import { createApi, getFixturePath, predictFixtureRows, readApiResponses } from '../../fixtures/format-1.ts';
import { renameRecordedKeys } from '../../fixtures/renamed-keys.ts';
import { scratchDirectory } from '../../support/temp-files.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

const expected = JSON.parse(fs.readFileSync(getFixturePath('expected.json'), 'utf8'));

async function restoreFixture() {
  const directory = scratchDirectory();
  await restoreBackup(getFixturePath('workspace.zip'), directory);
  return openTempWorkspace(directory);
}

test('a format 1 workspace returns the recorded responses, and passes every integrity check', async () => {
  const workspace = await restoreFixture();
  const responses = await readApiResponses(workspace);
  expect(responses).toMatchObject(renameRecordedKeys(expected.answers, responses));
  for (const check of Object.values(WORKSPACE_CHECKS)) await check(workspace);
});

test('its migrated schema equals that of a new workspace', async () => {
  const schema = 'SELECT name, sql FROM sqlite_schema ORDER BY name';
  expect((await restoreFixture()).db.prepare(schema).all()).toEqual(openTempWorkspace().db.prepare(schema).all());
});

test('it supports undo, a rescore with its model and relay list, and saving its files', async () => {
  const workspace = await restoreFixture();
  const { api } = createApi(workspace);
  expect(undoAction(workspace.db, expected.undoable).summary).toMatch(/^Undid/);
  expect(
    await rescoreSources(
      workspace,
      listSources(workspace.db).map(({ id }) => id),
    ),
  ).toBe(2);
  expect(await api.flows.totals({ query: 'verdict:tor AND file:flows.csv' })).not.toMatchObject({ flows: 0 });
  const outputPath = path.join(scratchDirectory(), 'saved');
  await api.caseFiles.save({ id: 1, attachmentId: 1, path: outputPath });
  expect(fs.readFileSync(outputPath, 'utf8')).toBe('No VPN is approved for this desk.');
  const request = { subject: { caseId: 1 }, template: 'technical', pseudonymise: false, sections: {} } as const;
  fs.rmSync(outputPath);
  await runSaveReportJob({ workspace: workspace.directory, request, issuedId: 1, format: 'md', path: outputPath });
  expect(fs.readFileSync(outputPath, 'utf8')).toContain('WireGuard from a desk');
});

test('a corrupt model is reported, and the flows are scored without it', async () => {
  const workspace = await restoreFixture();
  fs.truncateSync(path.join(workspace.directory, expected.answers.models[0].file), 100);
  await rescoreSources(workspace, [1]);
  expect(listSources(workspace.db, 1)[0]).toMatchObject({
    flagged: 4,
    modelSkipped: expect.stringMatching(/^Scored by built-in detection, without the model tree: .* is damaged/),
  });
});

test.each(Object.keys(expected.predictions))('a format 1 %s model predicts the recorded values', async (kind) => {
  expect(await predictFixtureRows(kind)).toEqual(
    expected.predictions[kind].map((probability) => expect.closeTo(probability, 3)),
  );
});
