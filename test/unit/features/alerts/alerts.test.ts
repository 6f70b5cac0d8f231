import { expect, test } from 'vitest';
import { closeAlerts, reopenAlerts, snoozeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { readAlertDetail } from '../../../../main/features/alerts/detail.ts';
import { raiseAlerts, readFlaggedFlows } from '../../../../main/features/alerts/raise.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { createTextColumn } from '../../../../main/shared/flows/batch.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { listSegments } from '../../../../main/storage/segments.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { START_US } from '../../../support/traffic/packets.ts';
import { createSocksFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { advanceClock, createWireGuardFlows, importFlows, queryAlerts } from './alert-helpers.ts';

/** Simulates a rescore that sets the `texts` columns of every flagged flow, or flags nothing if `texts` is null. */
async function simulateRescore({ db, flows }: Workspace, texts: Record<string, string | null> | null) {
  const { batches, hits } = await readFlaggedFlows(db, flows);
  for (const batch of batches) {
    for (const [name, text] of Object.entries(texts ?? {}))
      batch.texts[name] = createTextColumn(Array(batch.length).fill(text));
  }
  raiseAlerts(db, listSegments(db), { batches: texts ? batches : [], hits });
}

test('5,000 flagged flows between one pair in an hour are one row, with a count and first and last seen', async () => {
  const workspace = openTempWorkspace();
  const flows = createWireGuardFlows('10.0.0.5', 5000);
  await importFlows(workspace, flows);
  const firstSeen = START_US;
  const lastSeen = flows.flat().at(-1).time;
  expect(queryAlerts(workspace)).toMatchObject([
    { host: '10.0.0.5', verdict: 'vpn', service: 'WireGuard', flows: 5000, peers: 1, firstSeen, lastSeen },
  ]);
  const detail = await readAlertDetail(workspace, queryAlerts(workspace)[0].id);
  expect(detail.peers).toEqual([{ peer: '203.0.113.9', port: 51820, proto: 17, flows: 5000 }]);
  expect(detail.reasons[0]).toMatchObject({ basis: 'observation', text: expect.stringContaining('WireGuard') });
  expect(await workspace.flows.byId([detail.flows[0].id])).toMatchObject([{ packet_sizes: [148, -92, 128, -128] }]);
});

test('each host and verdict has its own alert, and filters select among them', async () => {
  const workspace = openTempWorkspace();
  const proxyFlow = createSocksFlow(['10.0.0.5', 40_000], ['198.51.100.3', 1080], START_US + 5 * HOUR);
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2), createWireGuardFlows('10.0.0.6', 3), [proxyFlow]);
  const findAlertLabels = (filter) => queryAlerts(workspace, filter).map(({ host, verdict }) => `${host} ${verdict}`);
  expect(findAlertLabels({ order: 'flows' })).toEqual(['10.0.0.6 vpn', '10.0.0.5 vpn', '10.0.0.5 proxy']);
  expect(findAlertLabels({ verdicts: ['proxy'] })).toEqual(['10.0.0.5 proxy']);
  expect(findAlertLabels({ text: 'WIREGUARD 0.0.6' })).toEqual(['10.0.0.6 vpn']);
  expect(findAlertLabels({ text: '198.51.100.3' })).toEqual(['10.0.0.5 proxy']);
  expect(findAlertLabels({ address: '198.51.100.3' })).toEqual(['10.0.0.5 proxy']);
  expect(findAlertLabels({ address: '10.0.0.6' })).toEqual(['10.0.0.6 vpn']);
  expect(findAlertLabels({ text: '%' })).toEqual([]);
  expect(findAlertLabels({ from: START_US + 2 * HOUR })).toEqual(['10.0.0.5 proxy']);
});

test('the highest-severity alert comes first, regardless of age', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1));
  await simulateRescore(workspace, { severity: 'critical' });
  await importFlows(workspace, createWireGuardFlows('10.0.0.6', 9, { start: START_US + HOUR }));
  expect(queryAlerts(workspace).map(({ severity }) => severity)).toEqual(['critical', 'medium']);
});

test('closing records the analyst and whether it was in bulk, and can be undone or reopened', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  writeSettings(db, { analyst: 'night shift' });
  await importFlows(
    workspace,
    createWireGuardFlows('10.0.0.5', 1),
    createWireGuardFlows('10.0.0.6', 1),
    createWireGuardFlows('10.0.0.7', 1),
  );
  const before = queryAlerts(workspace);
  const [firstId, ...otherIds] = before.map(({ id }) => id);
  closeAlerts(db, [firstId], 'confirmed');
  const bulk = closeAlerts(db, otherIds, 'false');
  expect(queryAlerts(workspace, { status: 'closed' })).toMatchObject([
    { resolution: 'confirmed', closedBy: 'night shift', closedInBulk: false },
    ...otherIds.map(() => ({ resolution: 'false', closedInBulk: true })),
  ]);
  expect(() => closeAlerts(db, [firstId], 'false')).toThrow('No alert among these is open');
  undoAction(db, bulk.actionId);
  reopenAlerts(db, [firstId]);
  expect(queryAlerts(workspace)).toEqual(before);
});

test('later flows join an open alert, and raise a new one after it is closed', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2));
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 3, { start: START_US + HOUR }));
  closeAlerts(workspace.db, [queryAlerts(workspace)[0].id], 'authorised');
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1, { start: START_US + 2 * HOUR }));
  expect(queryAlerts(workspace, { order: 'flows' })).toMatchObject([
    { status: 'closed', flows: 5 },
    { status: 'open', flows: 1, closedBefore: 'authorised' },
  ]);
});

test('a snoozed alert reopens when the snooze expires', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 1));
  snoozeAlerts(workspace.db, [queryAlerts(workspace)[0].id], Date.now() * 1000 + HOUR);
  expect(queryAlerts(workspace)).toEqual([]);
  advanceClock(HOUR);
  expect(queryAlerts(workspace)).toHaveLength(1);
});

test('rescoring retains every decision, even after a rescore that flags nothing', async () => {
  const workspace = openTempWorkspace();
  const source = await importFlows(
    workspace,
    createWireGuardFlows('10.0.0.5', 2),
    createWireGuardFlows('10.0.0.6', 3),
    createWireGuardFlows('10.0.0.7', 4),
  );
  const [closed, snoozed] = queryAlerts(workspace, { order: 'host' });
  closeAlerts(workspace.db, [closed.id], 'false');
  snoozeAlerts(workspace.db, [snoozed.id], Date.now() * 1000 + HOUR);
  const expectedAlerts = queryAlerts(workspace, { order: 'host' });
  await rescoreSources(workspace, [source]);
  expect(queryAlerts(workspace, { order: 'host' })).toEqual(expectedAlerts);
  await simulateRescore(workspace, null);
  expect(queryAlerts(workspace, {})).toEqual([expectedAlerts[0]]);
  await rescoreSources(workspace, [source]);
  expect(queryAlerts(workspace, { order: 'host' })).toEqual(expectedAlerts);
});

test('a decision on one verdict does not hide another that a rescore finds', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2));
  closeAlerts(workspace.db, [queryAlerts(workspace)[0].id], 'authorised');
  await simulateRescore(workspace, { verdict: 'tor', service: 'Tor' });
  expect(queryAlerts(workspace, {})).toMatchObject([
    { verdict: 'vpn', resolution: 'authorised', flows: 2 },
    { verdict: 'tor', status: 'open', flows: 2 },
  ]);
});

test('removing a source removes only its flows from alerts', async () => {
  const workspace = openTempWorkspace();
  const source = await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2), createWireGuardFlows('10.0.0.6', 1));
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 3, { start: START_US + HOUR }));
  await removeSource(workspace, source);
  expect(queryAlerts(workspace, {})).toMatchObject([{ host: '10.0.0.5', flows: 3, firstSeen: START_US + HOUR }]);
});

test('flows without addresses are grouped by their source, which the alert names', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2), createWireGuardFlows('10.0.0.6', 1));
  await importFlows(workspace, createWireGuardFlows('10.0.0.7', 1));
  await simulateRescore(workspace, { host: null, peer: null });
  expect(queryAlerts(workspace, { order: 'flows' })).toMatchObject(
    [3, 1].map((flows) => ({ host: null, source: 'traffic.pcap', flows })),
  );
});
