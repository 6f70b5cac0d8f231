import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { findAlerts, readAlerts } from '../../../../main/features/alerts/queue.ts';
import { addFeed, getFeed } from '../../../../main/features/feeds/repository.ts';
import { runFeed } from '../../../../main/features/feeds/run-feed.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { getSource } from '../../../../main/storage/sources.ts';
import { countFlows, importAndReadFlows, readStoredFlows, waitUntil } from '../../../support/feeds.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import {
  createEveEvent,
  createEveFlow,
  createZeekConn,
  createZeekIdFields,
  formatJsonLog,
  formatZeekTsv,
  LOG_WRITERS,
} from '../../../support/traffic/logs.ts';
import {
  createTcpConnection,
  createUdpConversation,
  encodePcap,
  encodePcapng,
  mergeByTime,
  START_US,
} from '../../../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

/** Each `runOnce` call is a separate run, which simulates a restart. */
function createDirectoryFeed() {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const { id } = addFeed(workspace, 'folder', directory);
  const resolvePath = (name: string) => path.join(directory, name);
  const abortController = new AbortController();
  return {
    workspace,
    directory,
    id,
    resolvePath,
    appendFile: (name: string, content: string | Uint8Array) => fs.appendFileSync(resolvePath(name), content),
    runOnce: () => runFeed(workspace, id, { signal: abortController.signal, once: true }),
    getStats: () => getSource(workspace.db, id).ingestStats,
    startWatching() {
      const running = runFeed(workspace, id, { signal: abortController.signal });
      onTestFinished(() => (abortController.abort(), running));
    },
  };
}

const createConnections = (count: number, firstIndex = 0) =>
  Array.from({ length: count }, (_, index) => ({
    ...{
      start: 1.7e9 + firstIndex + index,
      duration: 2,
      src: `10.0.0.${1 + ((firstIndex + index) % 9)}`,
      sport: 40_000 + firstIndex + index,
    },
    ...{ dst: '198.51.100.7', dport: 443, sent: { packets: 5, bytes: 900 }, received: { packets: 7, bytes: 5000 } },
  }));

const PACKETS = mergeByTime(
  createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51_820]),
  createSocksFlow(['10.0.0.2', 40_001], ['203.0.113.2', 1080]),
  createTcpConnection(['10.0.0.3', 40_002], ['198.51.100.9', 443], [600, { reply: 1200 }, { send: 80, after: 30e6 }]),
  createUdpConversation(['2001:db8::1', 5000], ['2001:db8:1::2', 6000], [10, { reply: 20 }], {
    start: START_US + 4000e6,
  }),
);

describe('for any split of a file into writes, with a restart after each', () => {
  const files = Object.entries({
    pcap: encodePcap(PACKETS),
    pcapng: encodePcapng({ packets: PACKETS }),
    ...Object.fromEntries(
      ['Zeek TSV', 'Zeek JSON', 'Suricata EVE', 'nfdump CSV', 'Argus', 'AWS VPC'].map((format) => [
        format,
        Buffer.from(LOG_WRITERS[format].formatLog(createConnections(12))),
      ]),
    ),
  });
  test.each(files)('%s stores the same flows as an import', async (_, content) => {
    const expected = await importAndReadFlows(writeTempFile('whole', content));
    // A line truncated within its last cell looks complete, and a single run does not wait for more data.
    const isInLastCell = (offset: number) => /^[^,\t ]*\n/.test(content.toString('latin1', offset));
    const offsetsArbitrary = fc.array(
      fc.nat(content.length).filter((offset) => !isInLastCell(offset)),
      { minLength: 3, maxLength: 3 },
    );
    await fc.assert(
      fc.asyncProperty(offsetsArbitrary, async (offsets) => {
        const feed = createDirectoryFeed();
        let writtenBytes = 0;
        for (const offset of [...offsets.toSorted((a, b) => a - b), content.length]) {
          feed.appendFile('growing', content.subarray(writtenBytes, (writtenBytes = offset)));
          await feed.runOnce();
        }
        expect(await readStoredFlows(feed.workspace)).toEqual(expected);
        expect(feed.getStats()).toMatchObject({ flows: expected.length, skipped: [] });
      }),
      { numRuns: 2, endOnFailure: true },
    );
  });
});

test('a log that is renamed, compressed or truncated is neither missed nor read twice', async () => {
  const feed = createDirectoryFeed();
  const formatEveLog = (count: number, firstIndex: number) =>
    formatJsonLog(createConnections(count, firstIndex).map((flow, index) => createEveFlow(flow, firstIndex + index)));
  feed.appendFile('eve.json', formatEveLog(3, 0));
  await feed.runOnce();
  feed.appendFile('eve.json', formatEveLog(2, 3));
  fs.renameSync(feed.resolvePath('eve.json'), feed.resolvePath('eve.json.1'));
  feed.appendFile('eve.json', formatEveLog(4, 5));
  await feed.runOnce();
  expect(feed.getStats().read).toBe(9);
  feed.appendFile('eve.json', formatEveLog(1, 9));
  feed.appendFile('eve.json.2.gz', gzipSync(fs.readFileSync(feed.resolvePath('eve.json'))));
  fs.writeFileSync(feed.resolvePath('eve.json'), formatEveLog(6, 10));
  await feed.runOnce();
  await feed.runOnce();
  expect([feed.getStats().read, await countFlows(feed.workspace)]).toEqual([16, 16]);
});

test('a flow that spans the files of a ring buffer is one flow, and continues when the ring wraps', async () => {
  const feed = createDirectoryFeed();
  const packets = createUdpConversation(['10.0.0.1', 5000], ['203.0.113.1', 6000], Array(40).fill(100));
  const createRingFile = (index: number) => encodePcap(packets.slice(index * 10, index * 10 + 10));
  feed.appendFile('ring0', createRingFile(0));
  await feed.runOnce();
  feed.appendFile('ring1', createRingFile(1));
  feed.startWatching();
  await waitUntil(() => feed.getStats().read).toBe(20);
  for (const index of [2, 3]) {
    fs.writeFileSync(feed.resolvePath(`ring${index % 2}`), createRingFile(index));
    await waitUntil(() => feed.getStats().read).toBe(index * 10 + 10);
  }
  await waitUntil(() => readStoredFlows(feed.workspace)).toMatchObject([{ packets: 40, bytes: 4000 }]);
});

test('a flow whose first file is overwritten before a restart is split in two, with no packet counted twice', async () => {
  const feed = createDirectoryFeed();
  const packets = createUdpConversation(['10.0.0.1', 5000], ['203.0.113.1', 6000], Array(30).fill(100));
  feed.appendFile('ring0', encodePcap(packets.slice(0, 10)));
  feed.appendFile('ring1', encodePcap(packets.slice(10, 20)));
  await feed.runOnce();
  fs.writeFileSync(feed.resolvePath('ring0'), encodePcap(packets.slice(20)));
  await feed.runOnce();
  expect(await readStoredFlows(feed.workspace)).toMatchObject([{ packets: 20 }, { packets: 10 }]);
});

test.each([
  ['x509.log', 'ssl.log', 'conn.log'],
  ['conn.log', 'x509.log', 'ssl.log'],
])("Zeek's logs are joined across restarts when they arrive as %s, %s and %s", async (...order) => {
  const feed = createDirectoryFeed();
  const [flow] = createConnections(1);
  const names = { 'certificate.subject': 'CN=www.4kq3xjw7.net', 'certificate.issuer': 'CN=www.mz7c2vqe5.com' };
  const handshake = { version: 'TLSv12', server_name: 'www.p6uxq2nb.com', established: 'T', cert_chain_fps: 'ab12' };
  const logs: Record<string, string> = {
    'conn.log': formatZeekTsv('conn', [createZeekConn(flow)]),
    'ssl.log': formatZeekTsv('ssl', [
      { ...createZeekIdFields({ ...flow, start: flow.start + 1 }, createZeekConn(flow).uid), ...handshake },
    ]),
    'x509.log': formatZeekTsv('x509', [{ ts: flow.start, fingerprint: 'ab12', ...names }]),
  };
  for (const name of order) {
    feed.appendFile(name, logs[name]);
    await feed.runOnce();
  }
  const flows = await readStoredFlows(feed.workspace);
  expect(flows).toMatchObject([{ verdict: 'tor', packets: 12, cert_issuer: names['certificate.issuer'] }]);
  expect(flows).toEqual(await importAndReadFlows(feed.directory));
});

test("a sensor's alert is raised before its flow ends, and its decision persists after the flow ends", async () => {
  const feed = createDirectoryFeed();
  const [flow] = createConnections(1);
  const { db } = feed.workspace;
  const alert = { signature: 'ET TOR Known Tor Relay/Router (Not Exit) Node Traffic group 7' };
  feed.appendFile('eve.json', formatJsonLog([{ ...createEveEvent(flow, 0, 'alert'), alert }]));
  await feed.runOnce();
  closeAlerts(db, findAlerts(db).ids, 'authorised');
  feed.appendFile('eve.json', formatJsonLog([createEveFlow(flow)]));
  await feed.runOnce();
  expect(readAlerts(db, findAlerts(db).ids)).toMatchObject([{ resolution: 'authorised', flows: 1 }]);
  expect(await readStoredFlows(feed.workspace)).toMatchObject([{ packets: 12, sensor_alert: alert.signature }]);
});

test("a provisional verdict is replaced when the host's other flows arrive", async () => {
  const feed = createDirectoryFeed();
  const server = ['203.0.113.2', 1080] as [string, number];
  const midstreamFlow = createTcpConnection(['10.0.0.2', 39_999], server, [700, { reply: 900 }, 300]);
  feed.appendFile('a1.pcap', encodePcap(midstreamFlow));
  await feed.runOnce();
  expect(await countFlows(feed.workspace, 'verdict:benign')).toBe(1);
  feed.appendFile('a2.pcap', encodePcap(createSocksFlow(['10.0.0.2', 40_001], server, START_US + 5e6)));
  await feed.runOnce();
  expect(await countFlows(feed.workspace, 'verdict:proxy')).toBe(2);
});

test('skipped rows and files are reported, with line numbers from the start of the file', async () => {
  const feed = createDirectoryFeed();
  const [header, ...rows] = LOG_WRITERS.Argus.formatLog(createConnections(5)).split(/(?<=\n)/);
  feed.appendFile('argus.csv', header + rows.slice(0, 3).join(''));
  feed.appendFile('notes.txt', 'Rotated on Mondays.\n');
  feed.appendFile('old.pcap', encodePcap(PACKETS));
  await importFiles(feed.workspace, [feed.resolvePath('old.pcap')]);
  await feed.runOnce();
  feed.appendFile('argus.csv', `${rows[3]}half,a,row\n${rows[4].trimEnd()}`);
  await feed.runOnce();
  expect(feed.getStats()).toMatchObject({ read: 6, flows: 5, skipped: [{ examples: [6], file: 'argus.csv' }] });
  expect(getFeed(feed.workspace.db, feed.id).skippedFiles).toEqual([
    { name: 'notes.txt', cause: expect.stringContaining('Nightjar'), code: 'unknown-columns' },
    { name: 'old.pcap', cause: 'it was imported before, as old.pcap' },
  ]);
});

test('a file that is not line-based is read only when complete, and only once', async () => {
  const feed = createDirectoryFeed();
  const json = LOG_WRITERS['nfdump JSON'].formatLog(createConnections(6));
  feed.appendFile('flows.json', json);
  await feed.runOnce();
  fs.renameSync(feed.resolvePath('flows.json'), feed.resolvePath('copy.json'));
  fs.utimesSync(feed.resolvePath('copy.json'), 1, 1);
  await feed.runOnce();
  expect(await readStoredFlows(feed.workspace)).toEqual(await importAndReadFlows(feed.resolvePath('copy.json')));
  expect(feed.getStats().read).toBe(12);
});

test('overlapping directories, and the workspace itself, are rejected', () => {
  const { workspace, resolvePath } = createDirectoryFeed();
  fs.mkdirSync(resolvePath('inner'));
  expect(() => addFeed(workspace, 'folder', resolvePath('inner'))).toThrow('counted twice');
  expect(() => addFeed(workspace, 'folder', workspace.directory)).toThrow('part of the workspace');
  expect(() => addFeed(workspace, 'folder', resolvePath('absent'))).toThrow('is not a folder');
});

test('a watched directory that is renamed fails, and recovers when it returns', async () => {
  const { workspace, directory, id, appendFile, startWatching } = createDirectoryFeed();
  appendFile('first.log', LOG_WRITERS['Zeek TSV'].formatLog(createConnections(2)));
  startWatching();
  await expect.poll(() => countFlows(workspace), { timeout: 60_000 }).toBe(2);
  fs.renameSync(directory, `${directory}-moved`);
  await expect.poll(() => getFeed(workspace.db, id).errorMessage, { timeout: 60_000 }).toMatch('was moved');
  fs.renameSync(`${directory}-moved`, directory);
  appendFile('second.log', LOG_WRITERS['Zeek JSON'].formatLog(createConnections(3, 10)));
  await expect.poll(() => countFlows(workspace), { timeout: 60_000 }).toBe(5);
  expect(getFeed(workspace.db, id).errorMessage).toBeNull();
});
