import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { findAlerts, readAlerts } from '../../../../main/features/alerts/queue.ts';
import { FeedStore } from '../../../../main/features/feeds/feed-store.ts';
import { addFeed, saveRetention } from '../../../../main/features/feeds/repository.ts';
import { applyRetention, listFeedSegments } from '../../../../main/features/feeds/retention.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { createTextColumn, type FlowBatch } from '../../../../main/shared/flows/batch.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { listSegments } from '../../../../main/storage/segments.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { countFlows } from '../../../support/feeds.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { START_US } from '../../../support/traffic/packets.ts';
import { createWireGuardFlow, saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

function createFeedFixture() {
  const workspace = openTempWorkspace();
  const { id } = addFeed(workspace, 'stream', 'test');
  const store = new FeedStore(workspace, id);
  /** Flow 0 is a VPN flow. Each flow's `src_port` is its index modulo 65,536. */
  const storeFlowRange = (firstIndex: number, length: number, packets = 10) => {
    const numbers = Array.from({ length }, (_, row) => firstIndex + row);
    const createColumn = (getValue: (index: number) => number) => Float64Array.from(numbers, getValue);
    const batch: FlowBatch = {
      length,
      numbers: {
        start: createColumn((index) => START_US + index),
        src_port: createColumn((index) => index % 65_536),
        packets: createColumn(() => packets),
        bytes: createColumn(() => packets * 100),
      },
      texts: {
        src_ip: createTextColumn(numbers.map((index) => `10.0.0.${index % 200}`)),
        dst_ip: createTextColumn(numbers.map(() => '203.0.113.1')),
        app: createTextColumn(numbers.map((index) => (index === 0 ? 'openvpn' : null))),
      },
      lists: {},
    };
    return store.storeBatch({ parts: [{ batch, keys: numbers.map(String) }], stats: [], cursors: new Set() });
  };
  return { workspace, id, storeFlowRange };
}

test('small batches merge into few segments, and a growing flow retains its id and its alert', async () => {
  const { workspace, storeFlowRange } = createFeedFixture();
  const { db, flows, directory } = workspace;
  const readTunnelRows = async () =>
    (await flows.rows({ where: parseQuery('verdict:vpn'), fields: ['packets'], limit: 9 })).rows;
  await storeFlowRange(0, 300);
  const [{ id }] = await readTunnelRows();
  for (let firstIndex = 300; firstIndex < 6000; firstIndex += 300) await storeFlowRange(firstIndex, 300);
  expect(listSegments(db).length).toBeLessThanOrEqual(3);
  for (const firstIndex of [6000, 36_000]) await storeFlowRange(firstIndex, 30_000);
  await storeFlowRange(66_000, 5000);
  await storeFlowRange(0, 1, 99);
  expect([await countFlows(workspace), await readTunnelRows()]).toEqual([71_000, [{ id, packets: 99 }]]);
  expect(readAlerts(db, findAlerts(db).ids)).toMatchObject([{ flows: 1, bytes: 9900 }]);
  expect(fs.readdirSync(path.join(directory, 'flows'))).toHaveLength(listSegments(db).length);
});

test('a rescore and a feed can write concurrently', async () => {
  const { workspace, id, storeFlowRange } = createFeedFixture();
  await storeFlowRange(0, 100);
  for (let firstIndex = 100; firstIndex < 600; firstIndex += 100)
    await Promise.all([
      rescoreSources(workspace, [id]),
      storeFlowRange(firstIndex, 100),
      rescoreSources(workspace, [id]),
    ]);
  expect([await countFlows(workspace), await countFlows(workspace, 'verdict:vpn')]).toEqual([600, 1]);
});

test('retention limits disk use, deletes oldest first, and retains imports, labels and cases', async () => {
  const { workspace, storeFlowRange } = createFeedFixture();
  const { db, directory } = workspace;
  const runInWorkspace = (...args: string[]) => runNightjar([...args, '--workspace', directory]).stdout;
  await storeFlowRange(0, 32_768);
  const caseId = runInWorkspace('case', 'create', '--title', 'Tunnel', '--query', 'verdict:vpn').trim();
  closeAlerts(db, findAlerts(db).ids, 'confirmed');
  await importFiles(workspace, [
    saveCapture(scratchDirectory(), 'a.pcap', [createWireGuardFlow(['10.9.0.1', 40_000], ['203.0.113.1', 51_820])]),
  ]);
  await storeFlowRange(32_768, 1000);

  saveRetention(db, { retentionGigabytes: 0.0005 });
  await applyRetention(workspace);
  expect(listFeedSegments(workspace).reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(500_000);
  expect(await countFlows(workspace)).toBe(1001);
  expect(db.prepare('SELECT count(*) FROM feed_keys').pluck().get()).toBe(1000);

  for (const file of fs.globSync(path.join(directory, 'flows/*'))) fs.utimesSync(file, 1, 1);
  saveRetention(db, { retentionDays: 30 });
  await applyRetention(workspace);
  expect(parseJsonLines(runInWorkspace('query', '*', '--format', 'json'))).toMatchObject([{ src_ip: '10.9.0.1' }]);
  expect(fs.readdirSync(path.join(directory, 'flows'))).toHaveLength(1);
  expect(db.prepare('SELECT class FROM standing_labels').pluck().all()).toEqual(['VPN']);
  expect(db.prepare('SELECT host FROM case_flows WHERE case_id = ?').pluck().all(caseId)).toEqual(['10.0.0.0']);
});
