import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { splitIntoFlights } from '../../../main/detection/evidence/flights.ts';
import { Random } from '../../../main/ml/random.ts';
import { scoreFile } from '../../lab/score-file.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import {
  createTcpConnection,
  createUdpConversation,
  decodeHex,
  encodePcap,
  mergeByTime,
  START_US,
  type TimedPacket,
} from '../../support/traffic/packets.ts';

const HOST = '10.0.0.5';
const random = new Random(7);
const createRandomBytes = (byteCount: number) => Uint8Array.from({ length: byteCount }, () => random.below(256));
const createMessages = (sizes: number[]) =>
  sizes.map((size) => (size > 0 ? { send: createRandomBytes(size) } : { reply: createRandomBytes(-size) }));
const repeatItems = <T>(repeatCount: number, items: T[]) => Array.from({ length: repeatCount }, () => items).flat();

const scanContent = (name: string, content: string | Buffer) => scoreFile(writeTempFile(name, content));
const scanPackets = (...flows: TimedPacket[][]) => scanContent('capture.pcap', encodePcap(mergeByTime(...flows)));
const createOpaqueConnection = (peer: number, sizes: number[], options = {}) =>
  createTcpConnection(
    [HOST, 40_000 + random.below(20_000)],
    [`203.0.113.${peer}`, 23_456],
    createMessages(sizes),
    options,
  );
const listReasonKinds = (flow: { reasons: { kind: string }[] }) => flow.reasons.map(({ kind }) => kind);
const listVerdicts = (flows: { verdict: string }[]) => flows.map(({ verdict }) => verdict);

describe('flows with random payload from the first byte', () => {
  const NTCP2_SIZES = [151, -203, 842, 1061, -1070, 1066, 2140, -1088, -1075, 1063, -990, 1071];
  const OBFS4_SIZES = [5200, -3900, 1100, -2700, 900, -1400, 1448, -2900, 1200, -8000];

  test('are I2P when the host starts the NTCP2 handshake with several peers', async () => {
    const flows = await scanPackets(...[1, 2, 3, 4].map((peer) => createOpaqueConnection(peer, NTCP2_SIZES)));
    expect(listVerdicts(flows)).toEqual(repeatItems(4, ['i2p']));
    expect(JSON.stringify(flows[0].reasons)).toContain('4 peers');
  });

  test('are not I2P when they all go to one peer', async () => {
    expect(
      listVerdicts(await scanPackets(...[1, 1, 1, 1].map((peer) => createOpaqueConnection(peer, NTCP2_SIZES)))),
    ).toEqual(repeatItems(4, ['benign']));
  });

  test('are Tor when they open with the padding of obfs4', async () => {
    const [flow] = await scanPackets(createOpaqueConnection(1, OBFS4_SIZES));
    expect(flow).toMatchObject({ verdict: 'tor', service: 'Tor (obfs4)' });
    expect(listReasonKinds(flow)).toContain('opaque-model');
  });

  test('are not scored by the model when the capture starts mid-stream', async () => {
    const [flow] = await scanPackets(createOpaqueConnection(1, OBFS4_SIZES, { handshake: false }));
    expect(listReasonKinds(flow)).not.toContain('opaque-model');
  });

  test.each([
    ['encrypted BitTorrent', [412, -233, 389, -301, 68, -68, 174, -175, 17, -16_397, 17, -16_397]],
    ['an Ethereum node', [493, -412, 192, -208, 144, -144, 64, -64, 96, -1200]],
    ['Telegram', [588, -3212, 105, -89, 329, -1132, 137, -20_012]],
    ['a Lightning node', [50, -50, 66, 60, -75, 44, -1300, 80, -80]],
  ])('are benign with the sizes of %s', async (_, sizes) => {
    expect(listVerdicts(await scanPackets(...[1, 2, 3, 4].map((peer) => createOpaqueConnection(peer, sizes))))).toEqual(
      repeatItems(4, ['benign']),
    );
  });
});

describe('a flow record of a download through a VPN on an unusual port', () => {
  const HEADER = 'StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,SrcPkts,DstPkts,SrcBytes,DstBytes';
  const formatRecord = (second: number, fields: string) =>
    `2024/05/01 12:00:${String(second).padStart(2, '0')}.000000,${fields}`;
  // Frame sizes: 42 bytes of headers, plus 32 bytes of WireGuard overhead, plus an ACK or a full packet.
  const TUNNEL_RECORD = formatRecord(
    0,
    `90,udp,${HOST},50111,<->,203.0.113.9,33445,4000,7600,${4000 * 140},${7600 * 1354}`,
  );
  const QUIC_RECORD = formatRecord(
    0,
    `90,udp,${HOST},50111,<->,203.0.113.9,33445,1500,7600,${1500 * 79 + 1},${7600 * 1291 + 3}`,
  );
  const browsingRecords = Array.from({ length: 12 }, (_, index) =>
    formatRecord(5 + index, `1,tcp,${HOST},5100${index % 10},->,198.51.100.${index},443,9,9,1500,7000`),
  );
  const scanLog = (...lines: string[]) => scanContent('flows.binetflow', [HEADER, ...lines, ''].join('\n'));

  test("is flagged when it is its host's only traffic", async () => {
    const [flow] = await scanLog(TUNNEL_RECORD);
    expect(flow.verdict).toBe('vpn');
    expect(flow.reasons).toMatchObject([{ kind: 'flow-record-model', basis: 'inference' }]);
  });

  test('is only a hint when its host also browses directly', async () => {
    const [flow] = await scanLog(TUNNEL_RECORD, ...browsingRecords);
    expect(flow.verdict).toBe('benign');
    expect(listReasonKinds(flow)).toEqual(['flow-record-model']);
  });

  test('is distinguished from the same download over QUIC', async () => {
    expect(await scanLog(QUIC_RECORD)).toMatchObject([{ verdict: 'benign', reasons: [] }]);
  });
});

describe('the category inside WireGuard', () => {
  // Every sender and receiver index is 1.
  const createHeader = (type: number) => decodeHex(`0${type}000000 01000000 0${type === 2 ? 1 : 0}000000 00000000`);
  const createWireGuardMessage = (type: number, bytes: number) =>
    Buffer.concat([createHeader(type), createRandomBytes(bytes - 16)]);
  const createCallTraffic = (seconds: number) =>
    repeatItems(seconds * 50, [
      { send: createWireGuardMessage(4, 208), after: 9000 },
      { reply: createWireGuardMessage(4, 208), after: 11_000 },
    ]);
  const createDownloadTraffic = (seconds: number) =>
    repeatItems(seconds * 120, [
      { reply: createWireGuardMessage(4, 1312), after: 4000 },
      { reply: createWireGuardMessage(4, 1312), after: 4200 },
      { send: createWireGuardMessage(4, 96), after: 130 },
    ]);
  async function scanTunnel(traffic: ReturnType<typeof createCallTraffic>) {
    const handshake = [{ send: createWireGuardMessage(1, 148) }, { reply: createWireGuardMessage(2, 92) }];
    const [flow] = await scanPackets(
      createUdpConversation([HOST, 50_000], ['203.0.113.9', 51_820], [...handshake, ...traffic], { start: START_US }),
    );
    return flow;
  }

  test('is voip for small bidirectional packets at 50 per second', async () => {
    expect(await scanTunnel(createCallTraffic(40))).toMatchObject({ verdict: 'vpn', category: 'voip' });
  });

  test('is reported as time spans when it changes', async () => {
    const { reasons } = await scanTunnel([...createCallTraffic(30), ...createDownloadTraffic(50)]);
    expect(JSON.stringify(reasons)).toContain('a call from 0:00, file transfer from 0:30');
  });

  test('is one span when a single window of another category interrupts it', async () => {
    const { reasons } = await scanTunnel([
      ...createCallTraffic(30),
      ...createDownloadTraffic(10),
      ...createCallTraffic(30),
      ...createDownloadTraffic(50),
    ]);
    expect(JSON.stringify(reasons)).toContain('a call from 0:00, file transfer from 1:10');
  });

  test('is unknown when the tunnel carries only keepalives', async () => {
    expect(await scanTunnel(repeatItems(20, [{ send: createWireGuardMessage(4, 32), after: 25e6 }]))).toMatchObject({
      verdict: 'vpn',
      category: 'unknown',
    });
  });
});

test('flights do not depend on TCP segmentation', async () => {
  const lengths = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 1, maxLength: 8 });
  await fc.assert(
    fc.property(lengths, fc.integer({ min: 500, max: 1460 }), (flights, segmentSize) => {
      const signedLengths = flights.map((bytes, flightIndex) => (flightIndex % 2 ? -bytes : bytes));
      const packets = signedLengths.flatMap((bytes) =>
        Array.from(
          { length: Math.ceil(Math.abs(bytes) / segmentSize) },
          (_, index) => Math.sign(bytes) * Math.min(segmentSize, Math.abs(bytes) - index * segmentSize),
        ),
      );
      expect(splitIntoFlights(Float32Array.from(packets), 8).map(({ bytes }) => bytes)).toEqual(signedLengths);
    }),
  );
});
