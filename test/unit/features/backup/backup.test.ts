import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { restoreBackup } from '../../../../main/features/backup/restore.ts';
import { writeBackup } from '../../../../main/features/backup/write-backup.ts';
import { createCase } from '../../../../main/features/cases/case-actions.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { MATCH_ALL } from '../../../../main/shared/query/tree.ts';
import { verifyAuditChain } from '../../../../main/storage/audit.ts';
import { verifyFlowFiles } from '../../../../main/storage/duckdb/verify.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import { ensureSubdirectory, openWorkspace } from '../../../../main/storage/workspace.ts';
import { runNightjar } from '../../../support/command.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createOfficeFlowSpecs, saveFlows } from '../../../support/traffic/office-flows.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

async function createBackupFixture() {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  await importFiles(workspace, [
    saveFlows(ensureSubdirectory(workspace, 'transfers/1/upload'), createOfficeFlowSpecs(50)),
  ]);
  const file = path.join(directory, 'backup.zip');
  const restoreDirectory = path.join(directory, 'restored');
  await writeBackup(workspace, file);
  return { workspace, directory, file, restoreDirectory };
}

test('a backup is a consistent snapshot despite concurrent changes and deletions', async () => {
  const { workspace, file, restoreDirectory } = await createBackupFixture();
  createCase(workspace.db, { title: 'Before' });
  const pendingBackup = writeBackup(workspace, file);
  createCase(workspace.db, { title: 'Meanwhile' });
  await removeSource(workspace, 1);
  expect(fs.readdirSync(path.join(workspace.directory, 'flows'))).toEqual([]);
  await pendingBackup;
  await restoreBackup(file, restoreDirectory);
  const restoredWorkspace = openTempWorkspace(restoreDirectory);
  expect(restoredWorkspace.db.prepare('SELECT title FROM cases').pluck().all()).toEqual(['Before']);
  expect([
    await verifyFlowFiles(restoredWorkspace),
    await restoredWorkspace.flows.count({ where: MATCH_ALL }),
    verifyAuditChain(restoredWorkspace.db).fault,
  ]).toEqual([50, 50, null]);
});

test('a backup includes every directory and referenced uploads, and restores with owner-only permissions', async () => {
  const { workspace, file, restoreDirectory } = await createBackupFixture();
  for (const name of ['any/new/kind', 'staging/job-abcdef/half', 'transfers/1/download/report.pdf', 'models/x.9.part'])
    fs.writeFileSync(path.join(ensureSubdirectory(workspace, path.dirname(name)), path.basename(name)), name);
  await writeBackup(workspace, file);
  await restoreBackup(file, restoreDirectory);
  const entries = fs.globSync('**', { cwd: restoreDirectory });
  expect(entries.filter((name) => fs.statSync(path.join(restoreDirectory, name)).isFile()).sort()).toEqual([
    'any/new/kind',
    'flows/1.parquet',
    'nightjar.sqlite',
    expect.stringMatching(/^scores/),
    'transfers/1/upload/flows.csv',
  ]);
  for (const createdPath of [file, restoreDirectory, ...entries.map((name) => path.join(restoreDirectory, name))])
    expect(fs.statSync(createdPath).mode & 0o077).toBe(0);
  expect(listSources(openTempWorkspace(restoreDirectory).db)[0].path).toBe(
    path.join(restoreDirectory, 'transfers/1/upload/flows.csv'),
  );
});

test('a corrupt, truncated, unrelated or newer backup is rejected, and leaves no files', async () => {
  const { workspace, directory, file, restoreDirectory } = await createBackupFixture();
  const validBytes = fs.readFileSync(file);
  const expectRestoreRejection = (bytes: Uint8Array) =>
    expect(restoreBackup(writeTempFile('bad.zip', bytes), restoreDirectory)).rejects;
  await expectRestoreRejection(validBytes.with(200, validBytes[200] ^ 1)).toThrow(
    'bad.zip: its copy of flows/1.parquet is missing or damaged',
  );
  await expectRestoreRejection(validBytes.subarray(0, 5000)).toThrow('cut short or damaged');
  await expectRestoreRejection(Buffer.from('504b0506'.padEnd(44, '0'), 'hex')).toThrow('it is not a Nightjar backup');
  workspace.db.pragma('user_version = 999');
  await writeBackup(workspace, file);
  await expectRestoreRejection(fs.readFileSync(file)).toThrow('made by a newer Nightjar');
  expect(fs.readdirSync(directory)).toEqual(['backup.zip']);
});

test('backup and restore work while the workspace is open, and never overwrite a workspace', async () => {
  const { workspace, file, restoreDirectory } = await createBackupFixture();
  const runCommand = (command: string, zip: string, directory: string) =>
    runNightjar([command, zip, '--workspace', directory]);
  expect(runCommand('backup', file, workspace.directory).stdout).toMatch(/^Backed up 4 files, .* to backup.zip\n$/);
  expect(runCommand('restore', file, workspace.directory)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is not empty'),
  });
  expect(runCommand('restore', file, restoreDirectory).status).toBe(0);
  expect(await verifyFlowFiles(openTempWorkspace(restoreDirectory))).toBe(50);
  await expect(writeBackup(workspace, path.join(workspace.directory, 'in.zip'))).rejects.toThrow(
    'would be lost with it',
  );
});

test('a corrupt database is reported and left unchanged', () => {
  const file = writeTempFile('nightjar.sqlite', 'Not a database. '.repeat(100));
  expect(() => openWorkspace(path.dirname(file))).toThrow('database is damaged. Restore a backup');
  expect(fs.readFileSync(file, 'utf8')).toBe('Not a database. '.repeat(100));
});
