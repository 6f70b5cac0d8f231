import { expect, test } from 'vitest';
import { closeAlerts, reopenAlerts } from '../../../../main/features/alerts/decisions.ts';
import { raiseAlerts, readFlaggedFlows } from '../../../../main/features/alerts/raise.ts';
import { refreshStaleHits } from '../../../../main/features/alerts/suppressions/hits.ts';
import { buildSanctionQuery } from '../../../../main/features/alerts/suppressions/sanctioned.ts';
import {
  addSuppression,
  listSuppressions,
  previewSuppression,
  removeSuppression,
} from '../../../../main/features/alerts/suppressions/suppressions.ts';
import { readOverview } from '../../../../main/features/overview/overview.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { runAuditedAction, undoAction } from '../../../../main/storage/actions.ts';
import { listSegments } from '../../../../main/storage/segments.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { START_US } from '../../../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { advanceClock, createWireGuardFlows, GATEWAY, importFlows, queryAlerts } from './alert-helpers.ts';

const suppressQuery = (workspace, query, expiresAt = Date.now() * 1000 + HOUR) =>
  addSuppression(workspace, { query, reason: 'Research machine', expiresAt });
const countOpenFlowsByHost = (workspace) =>
  queryAlerts(workspace, { status: 'open', order: 'host' }).map(({ host, flows }) => [host, flows]);

test('suppressing a host with 1,000 flagged flows is previewed, affects no other host, counts its hits and can be undone', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1000), createWireGuardFlows('10.0.0.6', 7));
  expect(await previewSuppression(workspace, 'host:10.0.0.5')).toEqual({
    flows: 1000,
    alerts: 1,
    hosts: 1,
    verdicts: ['vpn'],
  });
  const { actionId } = await suppressQuery(workspace, 'host:10.0.0.5');
  expect(countOpenFlowsByHost(workspace)).toEqual([['10.0.0.6', 7]]);
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 5, { start: START_US + HOUR }));
  expect(listSuppressions(workspace.db)).toMatchObject([{ reason: 'Research machine', hits: 1005, expired: false }]);
  expect(queryAlerts(workspace, { status: 'suppressed' })).toMatchObject([{ host: '10.0.0.5', flows: 1005 }]);
  undoAction(workspace.db, actionId);
  expect(countOpenFlowsByHost(workspace)).toEqual([
    ['10.0.0.5', 1005],
    ['10.0.0.6', 7],
  ]);
});

test('an expired suppression hides nothing', async () => {
  const workspace = openTempWorkspace();
  await suppressQuery(workspace, 'host:10.0.0.0/24');
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 4));
  advanceClock(HOUR);
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1, { start: START_US + HOUR }));
  expect(queryAlerts(workspace)).toMatchObject([{ flows: 5, suppressedFlows: 0 }]);
  expect(listSuppressions(workspace.db)).toMatchObject([{ hits: 0, expired: true }]);
});

test('a flow stays hidden until the last suppression that matches it is removed', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2));
  const first = await suppressQuery(workspace, 'host:10.0.0.5');
  const second = await suppressQuery(workspace, 'verdict:vpn');
  removeSuppression(workspace.db, first.result);
  expect(queryAlerts(workspace)).toEqual([]);
  const removal = removeSuppression(workspace.db, second.result);
  expect(queryAlerts(workspace)).toHaveLength(1);
  undoAction(workspace.db, removal.actionId);
  expect(queryAlerts(workspace)).toEqual([]);
});

test('closing an alert does not close its suppressed flows', async () => {
  const workspace = openTempWorkspace();
  await importFlows(
    workspace,
    createWireGuardFlows('10.0.0.5', 3),
    createWireGuardFlows('10.0.0.5', 1, { to: ['198.51.100.3', 51820] }),
  );
  const { result: id } = await suppressQuery(workspace, `peer:${GATEWAY[0]}`);
  closeAlerts(workspace.db, [queryAlerts(workspace)[0].id], 'false');
  removeSuppression(workspace.db, id);
  expect(queryAlerts(workspace, { order: 'flows' })).toMatchObject([
    { status: 'open', flows: 3 },
    { resolution: 'false', flows: 1 },
  ]);
});

test('a suppression that is added while an import reads its flows applies to those flows', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2));
  const flagged = await readFlaggedFlows(workspace.db, workspace.flows);
  await suppressQuery(workspace, 'host:10.0.0.5');
  raiseAlerts(workspace.db, listSegments(workspace.db), flagged);
  await refreshStaleHits(workspace);
  expect(queryAlerts(workspace, {})).toMatchObject([{ status: 'suppressed', flows: 2 }]);
});

test('an invalid query or a past expiry is rejected, and nothing is stored', async () => {
  const workspace = openTempWorkspace();
  await expect(suppressQuery(workspace, 'hots:10.0.0.5')).rejects.toThrow('hots');
  await expect(suppressQuery(workspace, 'host:10.0.0.5', START_US)).rejects.toThrow('future');
  expect(() => buildSanctionQuery([{ gateway: '* OR *', port: 1, proto: 17 }])).toThrow('not an IP address');
  expect(() => buildSanctionQuery([{ gateway: '10.0.0.1', port: null, proto: 17 }])).toThrow('port');
  expect(listSuppressions(workspace.db)).toEqual([]);
});

test('a sanctioned VPN raises no alert, still counts on the overview, and hides no other tunnel', async () => {
  const workspace = openTempWorkspace();
  const sanctioned = [GATEWAY[0], '10.0.0.1'].map((gateway) => ({ gateway, port: GATEWAY[1], proto: 17 }));
  await addSuppression(workspace, {
    query: buildSanctionQuery(sanctioned),
    reason: 'Office',
    expiresAt: null,
    sanctioned,
  });
  await importFlows(
    workspace,
    createWireGuardFlows('10.0.0.4', 5),
    createWireGuardFlows('198.51.100.77', 1, { to: ['10.0.0.1', 51820] }),
    createWireGuardFlows('10.0.0.5', 3),
    createWireGuardFlows('10.0.0.5', 1, { to: ['198.51.100.3', 51820] }),
    createWireGuardFlows('10.0.0.6', 2, { to: [GATEWAY[0], 443] }),
    [createSocksFlow(['10.0.0.7', 40_000], GATEWAY), createWireGuardFlow(['10.0.0.1', 51820], ['198.51.100.4', 51820])],
  );
  expect(countOpenFlowsByHost(workspace)).toEqual([
    ['10.0.0.1', 1],
    ['10.0.0.5', 1],
    ['10.0.0.6', 2],
    ['10.0.0.7', 1],
  ]);
  const overview = await readOverview(workspace, { splitBy: 'verdict', measure: 'flows' });
  expect(overview).toMatchObject({
    openAlerts: 4,
    sanctionedFlows: 9,
    verdicts: [
      { verdict: 'vpn', flows: 13 },
      { verdict: 'proxy', flows: 1 },
    ],
  });
  expect(overview.timeline.buckets.reduce((sum, { flows }) => sum + flows, 0)).toBe(14);
});

test('a suppression with a time follows a change of the display zone, and its undo', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const setTimeZone = (timeZone) =>
    runAuditedAction(db, { kind: 'settings.set', summary: '' }, () => writeSettings(db, { timeZone }));
  const readOpenFlows = () => refreshStaleHits(workspace).then(() => countOpenFlowsByHost(workspace));
  await importFlows(
    workspace,
    createWireGuardFlows('10.0.0.5', 1),
    createWireGuardFlows('10.0.0.6', 1, { start: START_US + HOUR }),
  );
  await suppressQuery(workspace, `start:${new Date(START_US / 1000).toISOString().slice(0, 16)}`);
  expect(await readOpenFlows()).toEqual([['10.0.0.6', 1]]);
  const { actionId } = setTimeZone('Etc/GMT+1');
  expect(await readOpenFlows()).toEqual([['10.0.0.5', 1]]);
  undoAction(db, actionId);
  expect(await readOpenFlows()).toEqual([['10.0.0.6', 1]]);
  setTimeZone('Etc/GMT+2');
  setTimeZone('Etc/GMT+1');
  expect(await readOpenFlows()).toEqual([['10.0.0.5', 1]]);
});

test("undoing a reopen after a re-import restores each closed alert's flows", async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2));
  closeAlerts(db, [queryAlerts(workspace)[0].id], 'authorised');
  const file = saveCapture(
    scratchDirectory(),
    'later.pcap',
    createWireGuardFlows('10.0.0.5', 3, { start: START_US + HOUR }),
  );
  await importFiles(workspace, [file]);
  const laterId = queryAlerts(workspace)[0].id;
  closeAlerts(db, [laterId], 'authorised');
  const { actionId } = reopenAlerts(
    db,
    queryAlerts(workspace, { status: 'closed' }).map(({ id }) => id),
  );
  expect(countOpenFlowsByHost(workspace)).toEqual([['10.0.0.5', 5]]);
  await importFiles(workspace, [file], { replace: true });
  undoAction(db, actionId);
  expect(
    queryAlerts(workspace, { status: 'closed' })
      .map(({ flows }) => flows)
      .sort(),
  ).toEqual([2, 3]);
  expect(countOpenFlowsByHost(workspace)).toEqual([]);
});
