import { expect, test } from 'vitest';
import { readFlowFile } from '../../support/flow-rows.ts';
import { createRecordBatch, scoreRows } from '../../support/scan.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { createIkeMessage } from '../../support/traffic/exchanges.ts';
import { createEveFlow, createZeekConn, formatJsonLog } from '../../support/traffic/logs.ts';
import { createUdpConversation, encodePcap, mergeByTime } from '../../support/traffic/packets.ts';
import {
  alternateSides,
  concatBytes,
  createArray,
  createRandomBytes,
  HOST,
  scanPackets,
  sendOverTcp,
  sendOverUdp,
  SERVER,
} from '../../support/traffic/payloads.ts';

const INBOUND = { src_ip: SERVER, dst_ip: HOST[0], proto: 17, src_port: 4500, dst_port: 4500, byte_basis: 'payload' };
const ONE_WAY = { ...INBOUND, src_packets: 40, dst_packets: 0, src_bytes: 30_000, dst_bytes: 0 };
const TUNNELS = [
  { app: 'ipsec' },
  { app: 'openvpn' },
  { app: 'wireguard' },
  { app: 'l2tp' },
  { proto: 50 },
  { proto: 47 },
];

async function getVerdicts(records: Parameters<typeof createRecordBatch>[0]) {
  return (await scoreRows([createRecordBatch(records)])).map(({ verdict }) => verdict);
}

test('reflected IKE responses are a hint about their target', async () => {
  const reflections = createArray(4, (index) =>
    createUdpConversation(HOST, [`203.0.113.${index}`, 500], [{ reply: createIkeMessage('20') }]),
  );
  expect(await scanPackets(mergeByTime(...reflections))).toMatchObject(
    createArray(4, () => ({ verdict: 'benign', host: HOST[0], reasons: [{ kind: 'unsolicited' }] })),
  );
});

test.each(TUNNELS)('a flood of %o from several peers flags no flow', async (tunnel) => {
  const flood = createArray(5, (index) => ({ ...ONE_WAY, ...tunnel, src_ip: `203.0.113.${index}` }));
  expect(await getVerdicts(flood)).toEqual(createArray(5, () => 'benign'));
});

test.each(TUNNELS)('a long inbound flow of %o is flagged only if the source cannot see replies', async (tunnel) => {
  expect(await getVerdicts([{ ...ONE_WAY, ...tunnel }])).toEqual(['vpn']);
  expect(await getVerdicts([{ ...ONE_WAY, ...tunnel }, { src_ip: '10.0.0.6' }])).toEqual(['benign', 'benign']);
});

test('a host whose replies are in a separate record is a participant', async () => {
  const inbound = { ...ONE_WAY, proto: 50 };
  const outbound = { ...inbound, src_ip: HOST[0], dst_ip: SERVER };
  expect(await getVerdicts([inbound, outbound, {}])).toEqual(['vpn', 'vpn', 'benign']);
});

test('a host that only acknowledges a TCP probe is not a participant', async () => {
  const probe = { ...ONE_WAY, proto: 6, app: 'pptp', packets: 7, src_packets: 4, dst_packets: 3 };
  expect(await getVerdicts([probe])).toEqual(['benign']);
  expect(await getVerdicts([{ ...probe, dst_bytes: 156 }])).toEqual(['vpn']);
});

test("an OpenVPN server's key exchange proves participation, and its repeated resets do not", async () => {
  const scanServerMessages = (opcodes: string[]) => {
    const replies = opcodes.map((opcode) => ({
      reply: concatBytes(opcode, '0102030405060708', createRandomBytes(opcode === '40' ? 17 : 300)),
    }));
    return scanPackets(sendOverUdp(replies, 1194));
  };
  expect(await scanServerMessages(['40', '28', ...createArray(6, () => '20')])).toMatchObject([{ verdict: 'vpn' }]);
  expect(await scanServerMessages(createArray(30, () => '40'))).toMatchObject([{ verdict: 'benign' }]);
});

test('an attack on a silent host stays flagged', async () => {
  const attack = { ...ONE_WAY, app: 'ipsec', sensor_alert: 'ET EXPLOIT IKE overflow' };
  expect(await getVerdicts([attack, {}])).toEqual(['attack', 'benign']);
});

test.each([true, false])('a source states whether it saw only one direction (%s)', async (isOneWay) => {
  const packets = sendOverTcp(alternateSides(...createArray(24, () => createRandomBytes(400))));
  const isOutbound = ({ ip }: (typeof packets)[number]) => ip[12] === 10;
  const sent = { packets: 30, bytes: 9000 };
  const received = isOneWay ? { packets: 0, bytes: 0 } : sent;
  const connection = {
    start: 1.7e9,
    duration: 5,
    src: HOST[0],
    sport: HOST[1],
    dst: SERVER,
    dport: 443,
    sent,
    received,
  };
  const capture = encodePcap(isOneWay ? packets.filter(isOutbound) : packets);
  for (const content of [
    capture,
    formatJsonLog([createZeekConn(connection)]),
    formatJsonLog([createEveFlow(connection)]),
  ]) {
    const { visibilityNote, warnings } = (await readFlowFile(writeTempFile('source', content))).ingestStats;
    expect(visibilityNote.includes('only one direction')).toBe(isOneWay);
    expect(warnings).toHaveLength(Number(isOneWay));
    if (isOneWay) expect(visibilityNote).not.toContain('every kind of evidence');
  }
});
