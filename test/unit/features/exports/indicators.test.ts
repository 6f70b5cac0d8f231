import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { closeCase, createCase, reopenCase } from '../../../../main/features/cases/case-actions.ts';
import { removeObservable, saveObservable } from '../../../../main/features/cases/observable-actions.ts';
import { mergeCases } from '../../../../main/features/cases/relink.ts';
import { updateAttribution } from '../../../../main/features/cases/update-attribution.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { importCase } from '../../../../main/features/exports/import-case-archive.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import type { Row } from '../../../support/flow-rows.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createZeekConn, formatJsonLog } from '../../../support/traffic/logs.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { escalateOpenAlerts } from '../cases/case-helpers.ts';

const DOMAIN = { type: 'domain', value: 'relay.example' } as const;

async function exportObjects(workspace: Workspace, format: 'stix' | 'misp', caseId = 1): Promise<Row[]> {
  const file = path.join(scratchDirectory(), 'export.json');
  await exportCase(workspace, caseId, format, file);
  const { objects, Event } = JSON.parse(fs.readFileSync(file, 'utf8'));
  return format === 'misp' ? Event.Attribute : objects.filter(({ type }: Row) => type === 'indicator');
}

async function createTunnelCase(host = '10.0.0.1') {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows(host, 2));
  await escalateOpenAlerts(workspace, { title: 'Tunnel' });
  return workspace;
}

test('no address is shared until one endpoint is known to be local', async () => {
  const workspace = await createTunnelCase('198.51.100.7');
  expect(await exportObjects(workspace, 'stix')).toEqual([]);
  expect(await exportObjects(workspace, 'misp')).toEqual([]);
  writeSettings(workspace.db, { localNetworks: ['198.51.100.0/24'] });
  await updateAttribution(workspace, 1);
  expect(await exportObjects(workspace, 'stix')).toMatchObject([{ name: '203.0.113.9' }]);
});

test('an endpoint that a Zeek log reports as local is the host and no indicator, also after rescoring', async () => {
  const workspace = openTempWorkspace();
  const counts = { packets: 400, bytes: 90_000 };
  const endpoints = { src: '203.0.113.9', sport: 40_000, dst: '198.51.100.7', dport: 1194 };
  const connection = createZeekConn({
    start: 1_700_000_000,
    duration: 60,
    ...endpoints,
    sent: counts,
    received: counts,
  });
  const log = formatJsonLog([{ ...connection, service: 'openvpn', local_orig: false, local_resp: true }]);
  await importFiles(workspace, [writeTempFile('conn.log', log)]);
  writeSettings(workspace.db, { gateways: ['192.0.2.1'] });
  expect(await rescoreSources(workspace)).toBe(1);
  await escalateOpenAlerts(workspace, { title: 'Tunnel' });
  expect(await exportObjects(workspace, 'stix')).toMatchObject([{ name: '203.0.113.9' }]);
});

test('a receiver that applies every export blocks exactly the active indicators', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const actions = fc.array(fc.constantFrom('mark', 'unmark', 'remove', 'close', 'reopen'), {
    minLength: 6,
    maxLength: 12,
  });
  const property = fc.asyncProperty(actions, async (sequence) => {
    const caseId = createCase(db, { title: 'Tip' }).result;
    const received = { stix: new Map<unknown, Row>(), misp: new Map<unknown, Row>() };
    let state = 'remove';
    let isClosed = false;
    for (const action of ['mark', ...sequence]) {
      if (action === 'close' || action === 'reopen') {
        if (isClosed === (action === 'close')) continue;
        isClosed = !isClosed;
        if (isClosed) closeCase(db, caseId, 'false', null);
        else reopenCase(db, caseId);
      } else {
        if (isClosed || action === state) continue;
        state = action;
        if (action === 'remove') removeObservable(db, caseId, DOMAIN);
        else saveObservable(db, caseId, { ...DOMAIN, indicator: action === 'mark' });
      }
      for (const format of ['stix', 'misp'] as const) {
        for (const object of await exportObjects(workspace, format, caseId)) {
          const previous = received[format].get(object.id ?? object.uuid);
          if (previous?.revoked ?? previous?.deleted) expect(object).toEqual(previous);
          const isNewer =
            !previous || String(object.modified ?? object.timestamp) > String(previous.modified ?? previous.timestamp);
          if (isNewer) received[format].set(object.id ?? object.uuid, object);
        }
        const blocked = [...received[format].values()].filter((indicator) =>
          format === 'stix' ? !indicator.revoked : indicator.to_ids,
        );
        expect(blocked).toHaveLength(Number(state === 'mark' && !isClosed));
      }
    }
  });
  await fc.assert(property, { seed: 10, numRuns: 12 });
});

test('indicators of an export that stored no objects are revoked from the audit log', async () => {
  const workspace = await createTunnelCase();
  saveObservable(workspace.db, 1, { ...DOMAIN, indicator: true });
  const exported = await exportObjects(workspace, 'stix');
  workspace.db.exec('DELETE FROM exported_objects');
  removeObservable(workspace.db, 1, DOMAIN);
  saveObservable(workspace.db, 1, { type: 'domain', value: 'never-exported.example', indicator: true });
  closeCase(workspace.db, 1, 'false', null);
  const revoked = await exportObjects(workspace, 'stix');
  expect(revoked.map(({ id, revoked }) => [id, revoked]).sort()).toEqual(exported.map(({ id }) => [id, true]).sort());
});

test('an exported indicator is revoked after its case is archived, imported and merged', async () => {
  const source = await createTunnelCase();
  const [{ id, created }] = await exportObjects(source, 'stix');
  const archive = path.join(scratchDirectory(), 'case.zip');
  await exportCase(source, 1, 'zip', archive);
  const workspace = openTempWorkspace();
  await importCase(workspace, archive);
  createCase(workspace.db, { title: 'Parent' });
  mergeCases(workspace.db, 1, 2);
  closeCase(workspace.db, 2, 'authorised', null);
  expect(await exportObjects(workspace, 'stix', 2)).toMatchObject([{ id, created, revoked: true }]);
});
