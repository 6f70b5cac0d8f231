import fs from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { listKnownHolders } from '../../../../main/features/cases/attribution.ts';
import { closeCase, createCase, reopenCase } from '../../../../main/features/cases/case-actions.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { mergeCases } from '../../../../main/features/cases/relink.ts';
import { compareAttribution, updateAttribution } from '../../../../main/features/cases/update-attribution.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { removeHostFile } from '../../../../main/features/hosts/repository.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { MIGRATIONS } from '../../../../main/storage/migrations/list.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import { getDatabasePath, type Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { escalateOpenAlerts } from './case-helpers.ts';

function addAssetList({ directory }: Workspace, user: string) {
  return runImportHostFileJob({
    workspace: directory,
    path: writeTempFile('assets.csv', `ip,user\n10.0.0.1,${user}\n`),
  });
}

async function readUsers(workspace: Workspace, caseId = 1) {
  return (await readCase(workspace, caseId)).hosts[0].holders.map(({ user }) => user);
}

async function createAttributedCase() {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2));
  await addAssetList(workspace, 'first.user');
  await escalateOpenAlerts(workspace, { title: 'Tunnel' });
  return workspace;
}

test('a closed case is unchanged by later host files and network settings', async () => {
  const workspace = await createAttributedCase();
  closeCase(workspace.db, 1, 'confirmed', null);
  const expected = await readCase(workspace, 1);
  expect((await compareAttribution(workspace, 1)).changes).toEqual([]);
  removeHostFile(workspace, 1);
  await addAssetList(workspace, 'second.user');
  writeSettings(workspace.db, { localNetworks: ['203.0.113.0/24'] });
  expect(await readCase(workspace, 1)).toEqual(expected);
  expect((await compareAttribution(workspace, 1)).changes).toEqual([
    { address: '10.0.0.1', stored: 'first.user (local)', current: 'second.user (local)' },
    { address: '203.0.113.9', stored: 'Unattributed (not local)', current: 'Unattributed (local)' },
  ]);
  await expect(updateAttribution(workspace, 1)).rejects.toThrow('reopen it first');
});

test('an attribution update is audited without names, can be undone, and survives a merge', async () => {
  const workspace = await createAttributedCase();
  const { db } = workspace;
  removeHostFile(workspace, 1);
  await addAssetList(workspace, 'second.user');
  const { actionId } = await updateAttribution(workspace, 1);
  expect(await readUsers(workspace)).toEqual(['second.user']);
  expect((await readCase(workspace, 1)).history.at(-1)?.summary).toBe('Updated the attribution of 10.0.0.1');
  expect(JSON.stringify(db.prepare('SELECT * FROM audit').all())).not.toMatch(/(first|second)\.user/);
  expect(listKnownHolders(db, 1).map(({ user }) => user)).toEqual(['first.user', 'second.user']);
  const undone = undoAction(db, actionId);
  expect(await readUsers(workspace)).toEqual(['first.user']);
  undoAction(db, undone.actionId);
  createCase(db, { title: 'Parent' });
  mergeCases(db, 1, 2);
  expect(await readUsers(workspace, 2)).toEqual(['second.user']);
});

test('migration stores the holders and networks that a version 13 case read from live data', async () => {
  const source = openTempWorkspace();
  await importFlows(source, createWireGuardFlows('10.0.0.1', 2));
  await escalateOpenAlerts(source, { title: 'Tunnel' });
  await addAssetList(source, 'first.user');
  writeSettings(source.db, { gateways: ['203.0.113.9'] });
  const directory = scratchDirectory();
  fs.writeFileSync(getDatabasePath(directory), '');
  const legacy = new Sqlite(getDatabasePath(directory));
  legacy.exec(`${MIGRATIONS.slice(0, 13).join('')}; PRAGMA user_version = 13`);
  legacy.prepare('ATTACH ? AS source').run(getDatabasePath(source.directory));
  for (const table of 'settings host_files assignments cases citations kept_contexts kept_flows kept_records'.split(
    ' ',
  )) {
    const columns = legacy
      .prepare(`SELECT group_concat(name) FROM pragma_table_info('${table}', 'main')`)
      .pluck()
      .get();
    legacy.exec(`INSERT INTO main.${table} SELECT ${String(columns)} FROM source.${table}`);
  }
  legacy.exec("UPDATE main.kept_contexts SET context = json_remove(context, '$.networks')").close();

  const workspace = openTempWorkspace(directory);
  expect((await compareAttribution(workspace, 1)).changes).toEqual([]);
  removeHostFile(workspace, 1);
  writeSettings(workspace.db, { gateways: [] });
  expect(await readUsers(workspace)).toEqual(['first.user']);
  expect((await readCase(workspace, 1)).hosts[1].isGateway).toBe(true);
});

test('reopening a case retains its conclusion', async () => {
  const workspace = await createAttributedCase();
  closeCase(workspace.db, 1, 'confirmed', 'A personal VPN.');
  reopenCase(workspace.db, 1);
  expect(await readCase(workspace, 1)).toMatchObject({ outcome: null, conclusion: 'A personal VPN.' });
});
