import { isDeepStrictEqual } from 'node:util';
import zlib from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { meterFile } from '../../../main/ingest/capture/capture-reader.ts';
import { Meter } from '../../../main/ingest/capture/meter.ts';
import { openInput } from '../../../main/ingest/input.ts';
import { readFlows } from '../../../main/ingest/read-flows.ts';
import { createNetworkMatcher } from '../../../main/shared/flows/addresses.ts';
import { readFlowFile, toRows } from '../../support/flow-rows.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import {
  createIpPacket,
  createTcpConnection,
  createTcpPacket,
  createUdpConversation,
  createUdpPacket,
  decodeHex,
  encodePcap,
  encodePcapng,
  encodeU16,
  type Endpoint,
  LINKS,
  mergeByTime,
  START_US,
  TCP_FLAGS,
} from '../../support/traffic/packets.ts';

const client: Endpoint = ['10.0.0.1', 50_000];
const server: Endpoint = ['192.0.2.1', 443];
const exchange = createTcpConnection(client, server, [100, { reply: 2000 }, 50]);
const dns = createUdpConversation(['2001:db8::1', 40_000], ['2001:db8:1::53', 53], [30, { reply: 90 }]);
const addTimestamps = (packets: Buffer[]) => packets.map((ip, index) => ({ time: START_US + index, ip }));
const readCapture = (bytes: Buffer) => readFlowFile(writeTempFile('capture', bytes));

const EXPECTED_FLOW = {
  src_ip: '10.0.0.1',
  src_port: 50_000,
  dst_ip: '192.0.2.1',
  dst_port: 443,
  proto: 6,
  start: START_US,
  duration: 9000,
  packets: 10,
  src_packets: 6,
  bytes: 2150,
  src_bytes: 150,
  packet_sizes: [100, -1460, -540, 50],
  packet_times: [3000, 4000, 5000, 6000],
};

describe('containers and links', () => {
  test.each(Object.entries(LINKS))('one TCP exchange is the same flow over %s', async (_, link) => {
    expect((await readCapture(encodePcap(exchange, { link }))).flows).toMatchObject([EXPECTED_FLOW]);
  });

  test('two IPv6 datagrams, one each way, are one flow in their network', async () => {
    const { flows } = await readCapture(encodePcap(dns));
    expect(flows).toMatchObject([{ src_ip: '2001:db8::1', dst_port: 53, packets: 2, bytes: 120 }]);
    expect(createNetworkMatcher(['2001:db8::/48'])(flows[0].src_ip)).toBe(true);
  });

  test('interfaces that differ in link type and snap length both give their flows', async () => {
    const file = encodePcapng({ packets: exchange, snapLength: 60 }, { packets: dns, link: LINKS.raw });
    const { flows, ingestStats } = await readCapture(zlib.gzipSync(file));
    expect(flows).toMatchObject([EXPECTED_FLOW, { proto: 17, bytes: 120 }]);
    expect(ingestStats.warnings).toEqual([expect.stringContaining('4 of 12 packets were captured only in part')]);
  });

  test('a link type that cannot be read is named, with its packets counted', async () => {
    const link = { type: 227, frame: (packet: Buffer) => packet };
    await expect(readCapture(encodePcap(exchange, { link }))).rejects.toThrow(
      /10 packets.*link type 227 \(SocketCAN\)/,
    );
  });

  test('a truncated capture keeps its flows, and the warning gives the offset', async () => {
    const { flows, ingestStats } = await readCapture(encodePcap([...exchange, ...dns]).subarray(0, -10));
    expect(flows.map(({ packets }) => packets)).toEqual([10, 1]);
    expect(ingestStats.warnings[0]).toContain(`byte ${encodePcap([...exchange, dns[0]]).length}`);
  });

  test('an oversized packet ends the read, and the warning gives its number and size', async () => {
    const file = encodePcap([...exchange, ...dns]);
    file.writeUInt32LE(2 ** 31, encodePcap(exchange).length + 8);
    const { flows, ingestStats } = await readCapture(file);
    expect(flows).toMatchObject([EXPECTED_FLOW]);
    expect(ingestStats.warnings[0]).toMatch(/after packet 10: a packet claims 2147483648 bytes/);
  });

  test('concatenated captures are read as one', async () => {
    const { flows } = await readCapture(Buffer.concat([encodePcap(exchange), encodePcap(dns, { link: LINKS.cooked })]));
    expect(flows.map(({ packets }) => packets)).toEqual([10, 2]);
  });
});

describe('connections', () => {
  test('the source is the initiator, even if the capture starts with the reply or mid-stream', async () => {
    const midStream = createTcpConnection(['10.0.0.2', 50_001], ['192.0.2.1', 20_000], [{ reply: 10 }, 20], {
      handshake: false,
    });
    const { flows } = await readCapture(encodePcap([...exchange.slice(1), ...midStream, dns[1]]));
    expect(flows.map(({ src_ip, packet_sizes }) => [src_ip, packet_sizes[0]])).toEqual([
      ['10.0.0.1', 100],
      ['10.0.0.2', -10],
      ['2001:db8::1', -90],
    ]);
  });

  test('port reuse starts a second flow, but a retransmitted SYN does not', async () => {
    const secondConnection = createTcpConnection(client, server, [1], { start: START_US + 1e6, firstSeq: 900_000 });
    const firstSyn = { ...exchange[0], time: START_US - 1e6 };
    expect(
      (await readCapture(encodePcap([firstSyn, ...exchange, ...secondConnection]))).flows.map(({ packets }) => packets),
    ).toEqual([11, 7]);
  });

  test('retransmissions are counted but left out of the first sizes, and late segments are kept', async () => {
    const segments = [
      [0, 10],
      [30, 5],
      [10, 20],
      [10, 20],
      [0, 10],
      [35, 7],
    ];
    const packets = segments.map(([offset, payload], index) => ({
      time: START_US + index * 200_000,
      ip: createTcpPacket(client, server, { seq: 2 ** 32 - 20 + offset, payload }),
    }));
    expect((await readCapture(encodePcap(packets))).flows).toMatchObject([{ bytes: 72, packet_sizes: [10, 5, 20, 7] }]);
  });

  test('a long connection is one flow, with windows of both types', async () => {
    const messages = Array.from({ length: 300 }, (_, index) => (index % 2 ? { reply: 200 } : 100));
    const { batches } = await readCapture(encodePcap(createUdpConversation(client, server, messages, { gap: 1e6 })));
    expect(toRows(batches[0])).toMatchObject([{ packets: 300, duration: 299e6, iat_mean: 1e6, bwd_len_mean: 200 }]);
    const windows = toRows(batches[0].windows['10s']);
    expect(windows.map(({ start }) => (start - START_US) / 1e6)).toEqual(
      Array.from({ length: 28 }, (_, index) => index * 11),
    );
    expect(windows[1]).toMatchObject({ fwd_payload: 500, bwd_payload: 1200 });
    // The server's packet at 121 s opens the second window, and counts as forward.
    expect(toRows(batches[0].windows.cicflowmeter)).toMatchObject([
      { fwd_packets: 61 },
      { fwd_packets: 61, fwd_len_max: 200, reversed: 0 },
      {},
    ]);
  });

  test('a caller that requires several windows gets none for a short flow', async () => {
    const slowConversation = createUdpConversation(client, server, [1, 2, 3, 4], { gap: 6e6 });
    const { batches } = await readFlowFile(writeTempFile('a.pcap', encodePcap([...exchange, ...slowConversation])), {
      requiredColumns: new Set(['10s:several', 'window:fwd_payload']),
    });
    expect(toRows(batches[0].windows['10s'])).toMatchObject([
      { flow_row: 1, fwd_payload: 3 },
      { flow_row: 1, fwd_payload: 7 },
    ]);
  });

  test('ESP, and GRE that carries PPP, are flows without ports', async () => {
    const packets = [
      createIpPacket(client[0], server[0], 50, 100),
      createIpPacket(server[0], client[0], 50, 60),
      createIpPacket(client[0], server[0], 47, Buffer.concat([decodeHex('3001 880b'), Buffer.alloc(40)])),
    ];
    expect((await readCapture(encodePcap(addTimestamps(packets)))).flows).toMatchObject([
      { proto: 50, src_port: null, packets: 2, bytes: 160 },
      { proto: 47 },
    ]);
  });

  test('fragments count toward their flow in any order, and an orphaned fragment is kept', async () => {
    const datagram = createUdpPacket(client, server, 3000).subarray(20);
    const createFragment = (id: number, startOffset: number, endOffset: number) => {
      const packet = createIpPacket(client[0], server[0], 17, datagram.subarray(startOffset, endOffset));
      packet.set(
        Buffer.concat([encodeU16(id), encodeU16(startOffset / 8 + (endOffset < datagram.length ? 0x2000 : 0))]),
        4,
      );
      return packet;
    };
    const { flows } = await readCapture(
      encodePcap(
        addTimestamps([
          createFragment(7, 2960, 3008),
          createFragment(7, 0, 1480),
          createFragment(8, 8, 16),
          createFragment(7, 1480, 2960),
        ]),
      ),
    );
    expect(flows).toMatchObject([
      { dst_port: 443, packets: 3, packet_sizes: [3000] },
      { dst_port: null, packets: 1, bytes: 8 },
    ]);
  });
});

describe('many flows', () => {
  const createSynPacket = (index: number) =>
    createTcpPacket([`10.1.${(index >> 8) & 255}.${index & 255}`, 1024 + (index >> 16)], server, {
      flags: TCP_FLAGS.syn,
    });
  const flood = addTimestamps(Array.from({ length: 70_000 }, (_, index) => createSynPacket(index)));
  const longConversation = createUdpConversation(client, server, [10, { reply: 10 }, { send: 10, after: 69_000 }], {
    gap: 10,
  });
  const capture = encodePcap(mergeByTime(flood, longConversation, dns));
  const requiredColumns = new Set(['10s', 'iat_mean']);

  test('SYN flood flows are evicted early, and an active conversation is not', () => {
    const meter = new Meter({ maxOpenFlows: 1600, requiredColumns });
    const earlyFlowCount = meter.push(capture).reduce((sum, { length }) => sum + length, 0);
    expect(earlyFlowCount).toBeGreaterThan(65_536 - 1600);
    expect([...meter.flush()].flatMap(toRows).filter(({ proto }) => proto === 17)).toMatchObject([
      { packets: 3 },
      { packets: 2 },
    ]);
    expect(meter.getStats()).toMatchObject({ read: 70_005, used: 70_005, flows: 70_002 });
  });

  test('threads give the same batches as one thread', async () => {
    const input = await openInput(writeTempFile('flood.pcap', capture), 'flood.pcap');
    const [singleThreaded, multiThreaded] = await Promise.all(
      [1, 3].map(async (threads) => {
        const batches: unknown[] = [];
        const ingestStats = await meterFile(input, (batch) => void batches.push(batch), {
          threadCount: threads,
          requiredColumns,
          maxOpenFlows: 16_000,
        });
        return { batches, ingestStats };
      }),
    );
    expect(singleThreaded.ingestStats.warnings[0]).toContain('More than 16000 flows were open at once');
    expect(isDeepStrictEqual(multiThreaded, singleThreaded)).toBe(true);
  }, 60_000);

  test('reading stops when it is cancelled halfway', async () => {
    const controller = new AbortController();
    const batches: unknown[] = [];
    const options = { signal: controller.signal, onProgress: () => controller.abort(), requiredColumns };
    await expect(
      readFlows(writeTempFile('flood.pcap', capture), (batch) => void batches.push(batch), options),
    ).rejects.toThrow(/abort/);
    expect(batches).toEqual([]);
  });
});

describe('a capture that arrives in chunks', () => {
  const meterChunks = (chunks: Buffer[]) => {
    const meter = new Meter();
    return {
      flows: [...chunks.flatMap((chunk) => meter.push(chunk)), ...meter.flush()].flatMap(toRows),
      ingestStats: meter.getStats(),
    };
  };
  const tunnelled = addTimestamps([
    createUdpPacket(
      client,
      [server[0], 4789],
      Buffer.concat([decodeHex('08000000 00000100'), LINKS.ethernet.frame(dns[0].ip)]),
    ),
    createIpPacket(client[0], server[0], 41, dns[1].ip),
  ]);
  const files = [
    encodePcap([...exchange, ...dns, ...tunnelled]),
    encodePcapng({ packets: tunnelled, link: LINKS.cooked2 }, { packets: exchange, snapLength: 70 }),
  ];

  test('gives the same flows for any chunk size', async () => {
    await fc.assert(
      fc.property(fc.constantFrom(...files), fc.integer({ min: 1, max: 300 }), (file, size) => {
        const chunks = Array.from({ length: Math.ceil(file.length / size) }, (_, index) =>
          file.subarray(index * size, (index + 1) * size),
        );
        expect(meterChunks(chunks)).toEqual(meterChunks([file]));
      }),
      { numRuns: 40 },
    );
  });

  test('reports snapshots of open flows, and ends them after the idle timeout', () => {
    const meter = new Meter({ idleTimeoutUs: 30e6 });
    const file = encodePcap(exchange);
    const splitOffset = encodePcap(exchange.slice(0, 4)).length;
    meter.push(file.subarray(0, splitOffset));
    expect(toRows(meter.snapshotOpenFlows(0))).toMatchObject([{ packets: 4, record_number: 1 }]);
    expect(meter.snapshotOpenFlows(4).length).toBe(0);
    meter.push(file.subarray(splitOffset));
    expect(meter.expireFlows(START_US + 29e6).length).toBe(0);
    expect(toRows(meter.expireFlows(START_US + 31e6))).toMatchObject([{ ...EXPECTED_FLOW, record_number: 1 }]);
  });

  test('accounts for every packet, whichever bytes are corrupt', async () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 40 });
    await fc.assert(
      fc.property(fc.constantFrom(...files), edits, (file, changes) => {
        const corrupted = Buffer.from(file);
        for (const [offset, byte] of changes) corrupted[12 + (offset % (file.length - 12))] = byte;
        const { flows, ingestStats } = meterChunks([corrupted]);
        expect(flows.reduce((sum, { packets }) => sum + packets, 0)).toBe(ingestStats.used);
      }),
      { numRuns: 400 },
    );
  });

  test('any bytes on any link type are one packet, used or skipped', async () => {
    const linkTypes = fc.constantFrom(0, 1, 9, 10, 101, 104, 105, 113, 117, 119, 127, 163, 192, 239, 276);
    const hexFragments = [
      '0800',
      '86dd',
      '8100',
      '8847',
      '8864',
      '45',
      '60',
      '2f',
      '2c',
      '11',
      '12b5',
      '0868',
      '9090',
      '00',
      'ff',
      'c000',
    ];
    const frames = fc.array(
      fc.oneof(fc.constantFrom(...hexFragments).map(decodeHex), fc.uint8Array({ maxLength: 12 })),
      {
        maxLength: 40,
        size: 'max',
      },
    );
    await fc.assert(
      fc.property(linkTypes, frames, (type, parts) => {
        const link = { type, frame: () => Buffer.concat(parts) };
        expect(meterChunks([encodePcap([exchange[0]], { link })]).ingestStats.read).toBe(1);
      }),
      { numRuns: 600 },
    );
  });
});
