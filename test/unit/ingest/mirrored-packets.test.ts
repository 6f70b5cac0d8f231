import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { meterFile } from '../../../main/ingest/capture/capture-reader.ts';
import { openInput } from '../../../main/ingest/input.ts';
import { parseFlows } from '../../support/read-flows.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import {
  createIpPacket,
  createTcpConnection,
  createTcpPacket,
  createUdpConversation,
  createUdpPacket,
  decodeHex,
  encodePcap,
  type Endpoint,
  LINKS,
  mergeByTime,
  START_US,
  type TimedPacket,
} from '../../support/traffic/packets.ts';

const SKIP_REASON = 'mirrored copy of another packet';
const IPV4_ENDPOINTS: Endpoint[] = [
  ['10.0.0.1', 50_000],
  ['192.0.2.1', 443],
];
const IPV6_ENDPOINTS: Endpoint[] = [
  ['2001:db8::1', 50_000],
  ['2001:db8:1::2', 443],
];
const SENDERS = [
  { name: 'increasing IP IDs', endpoints: IPV4_ENDPOINTS, getIpId: (index: number) => 700 + index },
  { name: 'IP ID 0', endpoints: IPV4_ENDPOINTS, getIpId: () => 0 },
  { name: 'IPv6', endpoints: IPV6_ENDPOINTS, getIpId: undefined },
];

/** Returns the frame as a router forwards it: other MAC addresses, a VLAN tag, a lower TTL and a new checksum. */
function forwardFrame(frame: Buffer) {
  const packet = Buffer.from(frame.subarray(14));
  if (packet[0] >> 4 === 6) packet[7]--;
  else packet.set([packet[8] - 1, packet[9], 0x12, 0x34], 8);
  return Buffer.concat([decodeHex('020000000004 020000000003 8100 0014'), frame.subarray(12, 14), packet]);
}

function encodeCapture(
  packets: TimedPacket[],
  { copyCount = 0, delayUs = 5, isRouted = false, snapLength = 9000 } = {},
) {
  const frames = packets.flatMap(({ time, ip }) => {
    const frame = LINKS.ethernet.frame(ip);
    const copy = { time: time + delayUs, ip: isRouted ? forwardFrame(frame) : frame };
    return [{ time, ip: frame }, ...Array.from({ length: copyCount }, () => copy)];
  });
  return encodePcap(mergeByTime(frames), { link: { type: 1, frame: (frame) => frame }, snapLength });
}

async function readFlowsWithoutFrameNumbers(capture: Buffer) {
  const { flows, ingestStats } = await parseFlows(capture);
  return { flows: flows.map((flow) => ({ ...flow, record_number: 0 })), ingestStats };
}

describe.each(SENDERS)('with $name', ({ endpoints: [client, server], getIpId }) => {
  const connection = createTcpConnection(client, server, [100, { reply: 4000 }]);
  const duplicateAck = () => createTcpPacket(client, server, { seq: 1101, acked: 6461 });
  const repeatPacket = (createPacket: () => Buffer, ...offsetsUs: number[]) =>
    offsetsUs.map((offsetUs) => ({ time: START_US + offsetUs, ip: createPacket() }));
  const packets = mergeByTime(
    connection,
    repeatPacket(duplicateAck, 5100, 5120, 5140, 5160),
    // A fast retransmission and a timeout retransmission.
    repeatPacket(() => Buffer.from(connection[5].ip), 5400, 205_000),
    repeatPacket(() => createUdpPacket(client, [server[0], 53], 40), 0, 3000, 1e6),
    repeatPacket(() => createIpPacket(client[0], server[0], getIpId ? 1 : 58, 64), 0, 2000),
    // Datagrams that differ only in their last byte.
    [...'abc'].map((suffix, index) => ({
      time: START_US + index * 20,
      ip: createUdpPacket(client, [server[0], 514], `${'.'.repeat(400)}${suffix}`),
    })),
  );
  if (getIpId) packets.forEach(({ ip }, index) => ip.writeUInt16BE(getIpId(index), 4));

  test('retransmissions, duplicate ACKs and repeated queries all count', async () => {
    const { ingestStats } = await parseFlows(encodeCapture(packets));
    expect(ingestStats).toMatchObject({ used: packets.length, skipped: [] });
  });

  test('a mirrored capture gives the flows of the original, and its copies are counted', async () => {
    const expected = await readFlowsWithoutFrameNumbers(encodeCapture(packets));
    const mirrors = fc.record({
      copyCount: fc.integer({ min: 1, max: 3 }),
      delayUs: fc.nat(15),
      isRouted: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(mirrors, async (mirror) => {
        const { flows, ingestStats } = await readFlowsWithoutFrameNumbers(encodeCapture(packets, mirror));
        expect(flows).toEqual(expected.flows);
        expect(ingestStats.skipped).toMatchObject([{ reason: SKIP_REASON, count: packets.length * mirror.copyCount }]);
      }),
      { seed: 1, numRuns: 12 },
    );
  });
});

const [client, server] = IPV4_ENDPOINTS;
const datagrams = createUdpConversation(client, server, [300, { reply: 500 }, 301]);

test('a routed copy is dropped when it is delayed and the snap length truncates it differently', async () => {
  const { flows } = await parseFlows(
    encodeCapture(datagrams, { copyCount: 1, delayUs: 4000, isRouted: true, snapLength: 96 }),
  );
  expect(flows).toMatchObject([{ packets: 3, bytes: 1101 }]);
});

test('mirrored fragments give one datagram', async () => {
  const payload = createUdpPacket(client, server, 1000).subarray(20);
  const fragments = [0, 504].map((start) => {
    const ip = createIpPacket(client[0], server[0], 17, payload.subarray(start, start + 504));
    ip.writeUInt16BE(start === 0 ? 0x2000 : start / 8, 6);
    return { time: START_US + start, ip };
  });
  const { flows } = await parseFlows(encodeCapture(fragments, { copyCount: 1 }));
  expect(flows).toMatchObject([{ packets: 2, bytes: 1000 }]);
});

test('identical packets count if the capture has no timestamps', async () => {
  const untimed = datagrams.map(({ ip }) => ({ time: 0, ip }));
  expect((await parseFlows(encodePcap([...untimed, ...untimed]))).ingestStats.used).toBe(6);
});

test('a flood of identical packets loses at most three', async () => {
  const flood = createUdpConversation(client, server, Array(500).fill(64), { gap: 10 });
  expect((await parseFlows(encodeCapture(flood))).ingestStats.used).toBeGreaterThanOrEqual(497);
});

test('threads drop the same copies as one thread', async () => {
  const connections = Array.from({ length: 400 }, (_, index) =>
    createTcpConnection([client[0], 20_000 + index], server, [100, { reply: 3000 }], { start: START_US + index * 50 }),
  ).flat();
  const input = await openInput(writeTempFile('span.pcap', encodeCapture(connections, { copyCount: 1 })));
  const singleThreaded = await meterFile(input, () => {}, { threadCount: 1 });
  expect(singleThreaded).toMatchObject({ used: connections.length, flows: 400 });
  expect(await meterFile(input, () => {}, { threadCount: 2 })).toEqual(singleThreaded);
});

test.each([
  { stepBackUs: 86_400e6, expectedPackets: [3, 3] },
  { stepBackUs: 2e6, expectedPackets: [6] },
])(
  'time that steps back by $stepBackUs µs gives flows of $expectedPackets packets',
  async ({ stepBackUs, expectedPackets }) => {
    const earlier = datagrams.map(({ time, ip }) => ({ time: time - stepBackUs, ip }));
    const { flows } = await parseFlows(encodePcap([...datagrams, ...earlier]));
    expect(flows.map(({ packets }) => packets)).toEqual(expectedPackets);
  },
);
