import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { readAlerts } from '../../../../main/features/alerts/queue.ts';
import { runSavePacketsJob } from '../../../../main/features/exports/save-packets.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { verifyFlowFiles } from '../../../../main/storage/duckdb/verify.ts';
import { listSegments } from '../../../../main/storage/segments.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { importAndReadFlows, readStoredFlows } from '../../../support/feeds.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import {
  createEveEvent,
  createEveFlow,
  createZeekConn,
  formatJsonLog,
  formatZeekTsv,
} from '../../../support/traffic/logs.ts';
import {
  createTcpConnection,
  createUdpConversation,
  encodePcap,
  mergeByTime,
  START_US,
  type TimedPacket,
} from '../../../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const HOUR_US = 3600e6;
const EXCHANGES = Array.from({ length: 6 }, (_, index) => [100 + index, { reply: 300 + index }]).flat();

/** Interleaved conversations. Two of them reuse one pair of ports. */
const PACKETS = mergeByTime(
  createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820], START_US + 3100),
  createSocksFlow(['10.0.0.2', 40_001], ['198.51.100.1', 1080], START_US + 7200),
  createTcpConnection(['10.0.0.3', 40_002], ['198.51.100.2', 8443], EXCHANGES),
  createTcpConnection(['10.0.0.3', 40_002], ['198.51.100.2', 8443], [50], { start: START_US + 40_300, firstSeq: 9e6 }),
  createUdpConversation(['10.0.0.4', 40_003], ['198.51.100.3', 7000], EXCHANGES, { start: START_US + 400, gap: 4000 }),
);

const writeCapture = (packets: TimedPacket[]) => writeTempFile('part.pcap', encodePcap(packets));

const listAlertRows = ({ db }: Workspace) =>
  db
    .prepare(
      `SELECT host, verdict, service, resolution, flows, bytes FROM alerts JOIN alert_tallies ON alert_id = id
       ORDER BY host, id`,
    )
    .all();

async function importEach(workspace: Workspace, batches: string[][]) {
  const outcomes = [];
  for (const files of batches) outcomes.push(...(await importFiles(workspace, files)));
  expect(outcomes.filter(({ state }) => state === 'failed')).toEqual([]);
  return outcomes;
}

async function readState(workspace: Workspace) {
  await verifyFlowFiles(workspace);
  return { flows: await readStoredFlows(workspace), alerts: listAlertRows(workspace) };
}

async function importAndReadState(...files: string[]) {
  const workspace = openTempWorkspace();
  await importEach(workspace, [files]);
  return readState(workspace);
}

const TOTAL_COLUMNS = ['src_ip', 'src_port', 'start', 'duration', 'packets', 'src_bytes', 'dst_bytes'];
const pickTotals = (flows: Record<string, unknown>[]) => flows.map((flow) => TOTAL_COLUMNS.map((name) => flow[name]));

const packetIndex = fc.integer({ min: 1, max: PACKETS.length - 1 });

/** Slices that cover the capture, some extended into the next and some repeated, in any order. */
const slicesArbitrary = fc
  .tuple(
    fc.uniqueArray(packetIndex, { minLength: 1, maxLength: 3 }),
    fc.array(fc.nat(12), { minLength: 4, maxLength: 4 }),
    fc.array(fc.tuple(packetIndex, fc.integer({ min: 1, max: 30 })), { maxLength: 1 }),
  )
  .chain(([cuts, overlaps, repeats]) => {
    const bounds = [0, ...cuts.toSorted((a, b) => a - b), PACKETS.length];
    const slices = [
      ...bounds.slice(1).map((end, index) => [bounds[index], end + (overlaps[index] > 6 ? overlaps[index] : 0)]),
      ...repeats.map(([start, length]) => [start, start + length]),
    ];
    return fc.shuffledSubarray(slices, { minLength: slices.length });
  });

describe('captures', () => {
  test('cut, overlapping and reordered captures give the flows and alerts of the whole one', async () => {
    const expected = await importAndReadState(writeCapture(PACKETS));
    expect(expected.alerts).toHaveLength(2);
    await fc.assert(
      fc.asyncProperty(slicesArbitrary, fc.nat(5), async (slices, firstImportSize) => {
        const files = slices.map(([start, end]) => writeCapture(PACKETS.slice(start, end)));
        const together = files.slice(0, firstImportSize + 1);
        const workspace = openTempWorkspace();
        await importEach(workspace, [together, ...files.slice(together.length).map((file) => [file])]);
        expect(await readState(workspace)).toEqual(expected);
      }),
      { numRuns: 10 },
    );
  });

  test('removing one of the sources leaves what the others hold', async () => {
    await fc.assert(
      fc.asyncProperty(slicesArbitrary, fc.nat(), async (slices, choice) => {
        const workspace = openTempWorkspace();
        await importEach(
          workspace,
          slices.map(([start, end]) => [writeCapture(PACKETS.slice(start, end))]),
        );
        const sources = listSources(workspace.db);
        const [removed] = sources.splice(choice % sources.length, 1);
        await removeSource(workspace, removed.id);
        const expected = await importAndReadState(...sources.map((source) => String(source.path)));
        const actual = await readState(workspace);
        expect(pickTotals(actual.flows)).toEqual(pickTotals(expected.flows));
        for (const { id } of sources) await removeSource(workspace, id);
        expect(await readState(workspace)).toEqual({ flows: [], alerts: [] });
        expect(fs.readdirSync(path.join(workspace.directory, 'records'))).toEqual([]);
      }),
      { numRuns: 6 },
    );
  });

  test('a flow continues even if the earlier capture has been deleted', async () => {
    const workspace = openTempWorkspace();
    for (let start = 0; start < PACKETS.length; start += 23) {
      const file = writeCapture(PACKETS.slice(start, start + 23));
      await importEach(workspace, [[file]]);
      fs.rmSync(file);
    }
    const expected = await importAndReadFlows(writeCapture(PACKETS));
    expect(pickTotals(await readStoredFlows(workspace))).toEqual(pickTotals(expected));
  });

  test('a fuller copy and a repeat reopen no closed alert, which outlives the first source', async () => {
    const workspace = openTempWorkspace();
    const { db } = workspace;
    const tunnel = createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]);
    await importEach(workspace, [[writeCapture(tunnel.slice(0, -1))]]);
    const [id] = db.prepare<[], number>('SELECT id FROM alerts').pluck().all();
    closeAlerts(db, [id], 'authorised');
    const repeat = writeTempFile('copy.pcap', encodePcap(tunnel, { snapLength: 65_535 }));
    const outcomes = await importEach(workspace, [[writeCapture(tunnel)], [repeat]]);
    expect(outcomes).toMatchObject([
      { ingestStats: { overlap: { joined: 1, repeated: 0 } } },
      { ingestStats: { overlap: { joined: 0, repeated: 1 } } },
    ]);
    await removeSource(workspace, 1);
    expect(await readStoredFlows(workspace)).toMatchObject([{ packets: tunnel.length, verdict: 'vpn' }]);
    expect(listAlertRows(workspace)).toMatchObject([{ resolution: 'authorised', flows: 1 }]);
    expect(readAlerts(db, [id])).toHaveLength(1);
  });

  test('a late file joins the stored flows on both sides of it, and other flows keep their ids', async () => {
    const createHour = (hour: number) => {
      const start = START_US + hour * 0.75 * HOUR_US;
      return mergeByTime(
        createUdpConversation(['10.0.0.5', 100 + hour], ['198.51.100.4', 53], [10], { start }),
        createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820], start + 1),
        createUdpConversation(['10.0.0.6', 100 + hour], ['198.51.100.4', 53], [10], { start: start + 2 }),
      );
    };
    const workspace = openTempWorkspace();
    await importEach(workspace, [[writeCapture(createHour(0))], [writeCapture(createHour(2))]]);
    const before = await workspace.flows.byId([4, 6]);
    expect(before).toHaveLength(2);
    await importEach(workspace, [[writeCapture(createHour(1))]]);
    expect(await workspace.flows.byId([4, 5, 6])).toMatchObject(before.map(({ id, src_ip }) => ({ id, src_ip })));
    expect(await readState(workspace)).toEqual(await importAndReadState(writeCapture([0, 1, 2].flatMap(createHour))));
  });

  test('a late file that joins many stored flows leaves few segments, and closed alerts closed', async () => {
    const createHour = (hour: number) =>
      mergeByTime(
        ...Array.from({ length: 24 }, (_, index) =>
          createWireGuardFlow(
            ['10.0.0.1', 40_000 + index + (index % 2) * hour * 100],
            ['203.0.113.1', 51820],
            START_US + hour * 0.75 * HOUR_US + index,
          ),
        ),
      );
    const workspace = openTempWorkspace();
    await importEach(workspace, [[writeCapture(createHour(0))], [writeCapture(createHour(2))]]);
    closeAlerts(workspace.db, [1], 'authorised');
    await importEach(workspace, [[writeCapture(createHour(1))]]);
    expect(listSegments(workspace.db)).toHaveLength(3);
    expect(await readStoredFlows(workspace)).toEqual(
      await importAndReadFlows(writeCapture([0, 1, 2].flatMap(createHour))),
    );
    expect(listAlertRows(workspace)).toMatchObject([
      { resolution: 'authorised', flows: 36 },
      { resolution: null, flows: 12 },
    ]);
  });

  test('replacing a source so that it joins another keeps its closed alert', async () => {
    const workspace = openTempWorkspace();
    const tunnel = createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]);
    const first = writeCapture(tunnel.slice(0, -1));
    await importFiles(workspace, [first], { sensor: 'misnamed' });
    closeAlerts(workspace.db, [1], 'authorised');
    await importEach(workspace, [[writeCapture(tunnel.slice(-1))]]);
    expect(await importFiles(workspace, [first], { replace: true })).toMatchObject([{ state: 'imported' }]);
    expect(await readStoredFlows(workspace)).toMatchObject([{ packets: tunnel.length, verdict: 'vpn' }]);
    expect(listAlertRows(workspace)).toMatchObject([{ resolution: 'authorised', flows: 1 }]);
  });

  test('one file for each direction loses no packet', async () => {
    const packets = createUdpConversation(['10.0.0.4', 40_003], ['198.51.100.3', 53], EXCHANGES);
    const files = [0, 1].map((side) => writeCapture(packets.filter((_, index) => index % 2 === side)));
    expect(pickTotals(await importAndReadFlows(...files))).toEqual(
      pickTotals(await importAndReadFlows(writeCapture(packets))),
    );
  });

  test('the saved packets of flows in overlapping captures are those of the whole capture', async () => {
    const workspace = openTempWorkspace();
    await importEach(
      workspace,
      [PACKETS.slice(0, 9), PACKETS.slice(20), PACKETS.slice(5, 30)].map((part) => [writeCapture(part)]),
    );
    const output = path.join(scratchDirectory(), 'saved.pcapng');
    const saved = await runSavePacketsJob({ workspace: workspace.directory, where: parseQuery('*'), path: output });
    expect(saved).toEqual({ packets: PACKETS.length, flows: 5, flowsWithoutPackets: 0 });
  });

  test('concurrent captures with different packets for the same endpoints both keep their flow', async () => {
    const createRun = (delayUs: number, gap: number) =>
      mergeByTime(
        createUdpConversation(['10.0.2.15', delayUs / 1e6], ['10.0.2.2', 53], [10], { start: START_US - 1e6 }),
        createUdpConversation(['10.0.2.15', 137], ['10.0.2.255', 137], [50, 50, 50], {
          start: START_US + delayUs,
          gap,
        }),
      );
    const flows = await importAndReadFlows(writeCapture(createRun(2e6, 30e6)), writeCapture(createRun(9e6, 1e6)));
    expect(flows.filter(({ src_port }) => src_port === 137)).toMatchObject([{ packets: 3 }, { packets: 3 }]);
  });

  test('equal addresses at two named sensors stay apart', async () => {
    const workspace = openTempWorkspace();
    const tunnel = createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]);
    await importFiles(workspace, [writeCapture(tunnel)], { sensor: 'north' });
    await importFiles(workspace, [writeCapture(tunnel.slice(0, -1))], { sensor: 'south' });
    expect(await readStoredFlows(workspace)).toMatchObject([{ sensor: 'north' }, { sensor: 'south' }]);
    expect(listAlertRows(workspace)).toHaveLength(2);
  });

  test('scan gives the same rows for a cut capture as for the whole one', () => {
    const scan = (files: string[]) =>
      parseJsonLines(runNightjar(['scan', '--all', '--format', 'json', ...files]).stdout).sort((a, b) =>
        a.start.localeCompare(b.start),
      );
    const expected = scan([writeCapture(PACKETS)]);
    expect(expected).toHaveLength(5);
    expect(scan([PACKETS.slice(20), PACKETS.slice(0, 9), PACKETS.slice(9, 26)].map(writeCapture))).toEqual(expected);
  });
});

describe('sensor logs', () => {
  const connection = {
    ...{ start: 1_700_000_000, duration: 7200, src: '10.0.0.7', sport: 40_004, dst: '198.51.100.5', dport: 443 },
    ...{ sent: { packets: 900, bytes: 900_000 }, received: { packets: 500, bytes: 40_000 } },
  };
  const snapshot = { ...connection, duration: 3600, sent: { packets: 400, bytes: 400_000 } };

  test('a Zeek snapshot is replaced by the final record, in one file or two and in either order', async () => {
    const [early, final] = [snapshot, connection].map((flow) => createZeekConn(flow));
    const writeLog = (...records: (typeof final)[]) => writeTempFile('conn.log', formatZeekTsv('conn', records));
    const expected = await importAndReadFlows(writeLog(final));
    for (const batches of [
      [[writeLog(early, final)]],
      [[writeLog(early)], [writeLog(final)]],
      [[writeLog(final)], [writeLog(early)]],
    ]) {
      const workspace = openTempWorkspace();
      await importEach(workspace, batches);
      expect(await readStoredFlows(workspace)).toEqual(expected);
    }
    const scanned = runNightjar(['scan', '--all', '--format', 'json', writeLog(early, final)]);
    expect(parseJsonLines(scanned.stdout)).toMatchObject([{ bytes: 940_000 }]);
  });

  test("Suricata's events join their flow in the next file", async () => {
    const handshake = { ...createEveEvent(connection, 0, 'tls'), tls: { sni: 'example.org', version: 'TLS 1.3' } };
    const directory = scratchDirectory();
    fs.writeFileSync(path.join(directory, 'eve.json.1'), formatJsonLog([handshake]));
    fs.writeFileSync(path.join(directory, 'eve.json'), formatJsonLog([createEveFlow(connection)]));
    const expected = await importAndReadFlows(
      writeTempFile('eve.json', formatJsonLog([handshake, createEveFlow(connection)])),
    );
    expect(expected).toMatchObject([{ server_name: 'example.org', packets: 1400 }]);
    expect(await importAndReadFlows(directory)).toEqual(expected);
  });
});

test('a capture that a feed has read adds nothing, and its flows outlive the feed', async () => {
  const file = writeCapture(PACKETS);
  const workspace = openTempWorkspace();
  expect(runNightjar(['watch', path.dirname(file), '--once', '--workspace', workspace.directory]).status).toBe(0);
  const expected = await importAndReadState(file);
  expect(await importEach(workspace, [[file]])).toMatchObject([
    { ingestStats: { overlap: { repeated: 5, joined: 0 } } },
  ]);
  expect(await readState(workspace)).toEqual(expected);
  await removeSource(workspace, 1);
  expect(await readState(workspace)).toEqual(expected);
});

test('a feed that amends a merged flow keeps what an import has added to it', async () => {
  const packets = createUdpConversation(['10.0.0.4', 40_003], ['198.51.100.3', 53], EXCHANGES);
  const watched = writeCapture(packets.slice(4, 8));
  const workspace = openTempWorkspace();
  const watchOnce = () => runNightjar(['watch', path.dirname(watched), '--once', '--workspace', workspace.directory]);
  expect(watchOnce().status).toBe(0);
  await importEach(workspace, [[writeCapture(packets.slice(0, 4))]]);
  expect(await readStoredFlows(workspace)).toMatchObject([{ packets: 8 }]);
  fs.writeFileSync(watched, encodePcap(packets.slice(4)));
  expect(watchOnce().status).toBe(0);
  expect(await readStoredFlows(workspace)).toMatchObject([{ packets: 12 }]);
});
