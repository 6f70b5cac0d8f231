import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { IngestCounters } from '../../../main/ingest/ingest-counters.ts';
import { ExportDecoder } from '../../../main/ingest/netflow/export-decoder.ts';
import { FlowPairer } from '../../../main/ingest/pairing/flow-pairer.ts';
import { createEmptyBatch } from '../../../main/shared/flows/batch.ts';
import { runNightjar } from '../../support/command.ts';
import { readStoredFlows } from '../../support/feeds.ts';
import { readFlowFile, toRows } from '../../support/flow-rows.ts';
import { scratchDirectory, writeTempFile } from '../../support/temp-files.ts';
import {
  createTcpConnection,
  createUdpConversation,
  decodeHex,
  encodePcap,
  encodeU16,
  encodeU32,
  START_US,
} from '../../support/traffic/packets.ts';
import { createWireGuardFlow } from '../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

const UPTIME_MS = 5000;
const createSet = (id: number, ...parts: Buffer[]) =>
  Buffer.concat([encodeU16(id), encodeU16(4 + Buffer.concat(parts).length), ...parts]);
const createV9Message = (...sets: Buffer[]) =>
  Buffer.concat([
    decodeHex('0009 0001'),
    encodeU32(UPTIME_MS),
    encodeU32(START_US / 1e6),
    encodeU32(0),
    encodeU32(0),
    ...sets,
  ]);
const createIpfixMessage = (...sets: Buffer[]) =>
  Buffer.concat([
    encodeU16(10),
    encodeU16(16 + Buffer.concat(sets).length),
    encodeU32(START_US / 1e6),
    encodeU32(0),
    encodeU32(0),
    ...sets,
  ]);

const FIELDS = [8, 4, 12, 4, 7, 2, 11, 2, 4, 1, 6, 1, 2, 2, 1, 4, 22, 4, 21, 4];
const templateSet = createSet(0, ...[300, FIELDS.length / 2, ...FIELDS].map(encodeU16));
const OUTBOUND_KEY = decodeHex('0a000001 c0000201 c350 01bb 06');
const INBOUND_KEY = decodeHex('c0000201 0a000001 01bb c350 06');
const createRecord = (flowKey: Buffer, flags: number, packetCount: number, startMs: number, endMs: number) =>
  Buffer.concat([
    flowKey,
    Buffer.of(flags),
    encodeU16(packetCount),
    encodeU32(packetCount * 100),
    encodeU32(startMs),
    encodeU32(endMs),
  ]);
const dataSet = createSet(
  300,
  createRecord(INBOUND_KEY, 0x1a, 7, -2990, 1000),
  createRecord(OUTBOUND_KEY, 0x1a, 5, -3000, 1000),
  createRecord(OUTBOUND_KEY, 0x11, 2, 2000, 4000),
);
/** An interface name of variable length, a vendor's field, addresses, and packets both ways. */
const biflow = createIpfixMessage(
  createSet(2, decodeHex('0100 0006 0052ffff 80010002 00000009 00080004 000c0004 00020001 80020001 00007279')),
  createSet(256, decodeHex('03 657468 beef 0a000001 c0000201 04 09')),
);

function decodeDatagrams(datagrams: Buffer[], addresses = datagrams.map(() => '192.0.2.9')) {
  const counters = new IngestCounters();
  const decoder = new ExportDecoder(counters);
  datagrams.forEach((datagram, index) => decoder.decode(datagram, { address: addresses[index], port: 9 }, index + 1));
  decoder.discardPendingSets();
  const records = decoder.takeRecords();
  return {
    ...counters.toStats({ format: '', unit: 'rows', visibilityNote: '' }),
    records,
    flows: toRows(new FlowPairer().flush(records)),
  };
}

test('records that precede their template and span an uptime wraparound are paired into one flow', () => {
  expect(decodeDatagrams([createV9Message(dataSet), createV9Message(templateSet)]).flows).toMatchObject([
    {
      src_ip: '10.0.0.1',
      dst_port: 443,
      start: START_US - 8e6,
      duration: 7e6,
      src_packets: 7,
      dst_packets: 7,
      bytes: 1400,
      byte_basis: 'ip',
      sensor: '192.0.2.9',
    },
  ]);
});

test('a second handshake on the same ports is another flow', () => {
  expect(
    decodeDatagrams([
      createV9Message(templateSet, dataSet, createSet(300, createRecord(OUTBOUND_KEY, 0x1a, 1, 4500, 4600))),
    ]).flows.map(({ packets }) => packets),
  ).toEqual([14, 1]);
});

test('exporters share neither templates nor flows', () => {
  const { flows, skipped } = decodeDatagrams(
    [createV9Message(templateSet, dataSet), createV9Message(dataSet), createV9Message(templateSet, dataSet)],
    ['192.0.2.7', '192.0.2.8', '192.0.2.9'],
  );
  expect(flows.map(({ sensor }) => sensor)).toEqual(['192.0.2.7', '192.0.2.9']);
  expect(skipped).toEqual([{ reason: 'set of records whose template is missing', count: 1, examples: [2] }]);
});

test('a two-way IPFIX record is decoded past variable-length fields, and absent fields are null', () => {
  expect(decodeDatagrams([biflow]).flows).toMatchObject([
    { src_packets: 4, dst_packets: 9, bytes: null, dst_bytes: null, src_port: null, proto: null },
  ]);
});

const toExportPackets = (datagrams: Buffer[]) =>
  createUdpConversation(['192.0.2.9', 40_009], ['192.0.2.10', 2055], datagrams);
/** More than the 64 kB from which a file's format is recognised. */
const LONG_EXPORT = toExportPackets([
  createV9Message(templateSet, dataSet),
  ...Array(1000).fill(createV9Message(templateSet)),
]);
const LONG_TRANSFER = createTcpConnection(['10.0.0.3', 40_000], ['192.0.2.3', 80], Array(60).fill(1400));
const TUNNEL = createWireGuardFlow(['10.0.0.2', 4000], ['203.0.113.9', 51_820]);

test('a capture of exports alone gives only the exported flows', async () => {
  const { ingestStats } = await readFlowFile(writeTempFile('a.pcap', encodePcap(LONG_EXPORT)));
  expect(ingestStats).toMatchObject({ format: 'NetFlow v9', flows: 1 });
});

test.each([
  ['first', [...LONG_EXPORT, ...TUNNEL, ...LONG_TRANSFER]],
  ['last', [...LONG_TRANSFER, ...TUNNEL, ...LONG_EXPORT]],
])('a mixed capture with its exports %s gives both the exported and the captured flows', async (_, packets) => {
  const { ingestStats, batches } = await readFlowFile(writeTempFile('a.pcap', encodePcap(packets)));
  expect(ingestStats).toMatchObject({ format: 'pcap and NetFlow v9', used: packets.length, skipped: [], flows: 4 });
  expect(batches.flatMap(toRows).sort((a, b) => a.dst_port - b.dst_port)).toMatchObject([
    { dst_port: 80 },
    { dst_port: 443, bytes: 1400, sensor: '192.0.2.9' },
    { app: 'netflow' },
    { app: 'wireguard' },
  ]);
});

test('a watched export capture that grows with other traffic stores each flow once', async () => {
  const directory = scratchDirectory();
  const workspace = openTempWorkspace();
  const laterExport = toExportPackets([
    createV9Message(templateSet, createSet(300, createRecord(OUTBOUND_KEY, 0x10, 3, 4000, 4500))),
  ]);
  for (const tail of [TUNNEL.slice(0, 2), [...TUNNEL, ...laterExport]]) {
    fs.writeFileSync(path.join(directory, 'export.pcap'), encodePcap([...LONG_EXPORT, ...tail]));
    expect(runNightjar(['watch', directory, '--once', '--workspace', workspace.directory]).status).toBe(0);
  }
  const flows = await readStoredFlows(workspace);
  expect(Object.fromEntries(flows.map((flow) => [flow.dst_port, flow.packets]))).toEqual({
    443: 17,
    2055: 1002,
    51_820: 4,
  });
  expect(flows).toHaveLength(3);
});

/** A v9 message with one record from 10.0.0.1:50000 to 192.0.2.1:443. `values` maps element ids to 4-byte numbers. */
function createMessage(values: Record<number, number>, endpoints = OUTBOUND_KEY) {
  const fields = [...FIELDS.slice(0, 10), ...Object.keys(values).flatMap((element) => [Number(element), 4])];
  return createV9Message(
    createSet(0, ...[400, fields.length / 2, ...fields].map(encodeU16)),
    createSet(400, endpoints, ...Object.values(values).map(encodeU32)),
  );
}
const START_SECONDS = START_US / 1e6 - 600;
const createAsaEvent = (event: number, sent?: number, received = 0, start = START_SECONDS) =>
  createMessage({ 233: event, ...(start && { 150: start }), ...(sent !== undefined && { 231: sent, 232: received }) });
const createTotal = (bytes: number, start = START_SECONDS, endpoints = OUTBOUND_KEY) =>
  createMessage({ 85: bytes, 86: bytes / 100, 150: start, 151: start + bytes / 100 }, endpoints);
const CREATE = 1;
const TEARDOWN = 2;
const UPDATE = 5;

test.each([
  ['an ASA creation and teardown', [createAsaEvent(CREATE), createAsaEvent(TEARDOWN, 70, 90)], 70, 90],
  ['ASA updates', [createAsaEvent(CREATE), createAsaEvent(UPDATE, 30, 40), createAsaEvent(UPDATE, 40, 50)], 70, 90],
  ['an ASA update and teardown', [createAsaEvent(UPDATE, 30, 40), createAsaEvent(TEARDOWN, 70, 90)], 70, 90],
  ['an ASA update after its teardown', [createAsaEvent(TEARDOWN, 70, 90), createAsaEvent(UPDATE, 30, 40)], 70, 90],
  [
    'ASA events without a start time',
    [createAsaEvent(UPDATE, 30, 40, 0), createAsaEvent(TEARDOWN, 70, 90, 0), createAsaEvent(TEARDOWN, 80, 10, 0)],
    150,
    100,
  ],
  [
    'two ASA connections on the same ports',
    [createAsaEvent(TEARDOWN, 70, 90), createAsaEvent(TEARDOWN, 5, 6, START_SECONDS + 60)],
    75,
    96,
  ],
  [
    'deltas with firewall events',
    [createMessage({ 233: UPDATE, 1: 30 }), createMessage({ 233: TEARDOWN, 1: 40 })],
    70,
    0,
  ],
  [
    'running totals each way',
    [
      createTotal(100),
      createTotal(500, START_SECONDS, INBOUND_KEY),
      createTotal(300),
      createTotal(900, START_SECONDS, INBOUND_KEY),
    ],
    300,
    900,
  ],
  ['totals that restart with each slice', [createTotal(300), createTotal(400, START_SECONDS + 60)], 700, 0],
])('the bytes of %s are counted once', (_, datagrams, src_bytes, dst_bytes) => {
  expect(decodeDatagrams(datagrams).flows).toMatchObject([{ src_bytes, dst_bytes }]);
});

test('running totals give the largest total, in any order and across a restart of the collector', async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 500 }), { minLength: 1 }), fc.nat(10), (totals, restartIndex) => {
      let pairing = new FlowPairer();
      let flows = createEmptyBatch(0);
      for (const [index, packetCount] of totals.entries()) {
        if (index === restartIndex) (pairing = new FlowPairer()).update(flows);
        flows = pairing.update(decodeDatagrams([createTotal(packetCount * 100)]).records);
      }
      expect(toRows(flows)).toMatchObject([{ packets: Math.max(...totals), bytes: Math.max(...totals) * 100 }]);
    }),
    { numRuns: 40 },
  );
});

test.each([
  ['1970', 5, START_US],
  ['its default of 2002', Date.UTC(2002, 2, 1) / 1000 + 5, START_US],
  ['a plausible earlier date', Date.UTC(2015, 5, 1) / 1000, Date.UTC(2015, 5, 1) * 1000],
])("with the exporter's clock at %s, flows are timed by the clock that is set", async (_, exportSeconds, expected) => {
  const datagram = createV9Message(templateSet, dataSet);
  datagram.writeUInt32BE(exportSeconds, 8);
  const { batches } = await readFlowFile(writeTempFile('a.pcap', encodePcap(toExportPackets([datagram]))));
  expect(batches.flatMap(toRows)).toMatchObject([{ start: expected - 8e6, duration: 7e6 }]);
});

test('a collector times the flows of an exporter without a clock by their arrival', () => {
  const datagram = createV9Message(templateSet, dataSet);
  datagram.writeUInt32BE(5, 8);
  const earliest = Date.now() * 1000 - 8e6;
  expect(decodeDatagrams([datagram]).flows[0].start).toBeGreaterThanOrEqual(earliest);
});

test('corrupt datagrams never throw, and every used record is returned', async () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(0, 1, 255), fc.nat(255))), { maxLength: 6 });
  await fc.assert(
    fc.property(fc.constantFrom(createV9Message(templateSet, dataSet), biflow), edits, (datagram, changes) => {
      const corrupted = Buffer.from(datagram);
      for (const [offset, byte] of changes) corrupted[offset % corrupted.length] = byte;
      const { records, flows, used } = decodeDatagrams([corrupted, datagram]);
      expect(records.length).toBe(used);
      expect(flows.length).toBeGreaterThan(0);
    }),
    { numRuns: 500 },
  );
});
