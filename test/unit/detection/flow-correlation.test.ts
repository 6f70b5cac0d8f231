import { describe, expect, test } from 'vitest';
import {
  createTcpConnection,
  createUdpConversation,
  mergeByTime,
  START_US,
  type TimedPacket,
} from '../../support/traffic/packets.ts';
import {
  alternateSides,
  createArray,
  createBrowserHello,
  createDnsQuery,
  createDtlsRecord,
  createEncryptedRecord,
  createRandomBytes,
  createSizedMessages,
  createTorHello,
  encodeLatin1,
  HOST,
  MIDSTREAM,
  scanPackets,
  sendOverTcp,
  SERVER,
  STUN_REQUEST,
} from '../../support/traffic/payloads.ts';

describe("correlation with a host's other flows", () => {
  const createHostEndpoint = (port: number): [string, number] => [HOST[0], port];
  const delayedStart = { start: START_US + 5e6 };
  const scanServices = async (packets: TimedPacket[], gateways: string[] = []) =>
    (await scanPackets(packets, { gateways })).map((flow) => flow.service ?? flow.verdict);

  test('identifies an opaque flow to a confirmed tunnel server, unless the host is a gateway', async () => {
    const opaqueFlow = createTcpConnection(
      createHostEndpoint(50_200),
      [SERVER, 443],
      alternateSides(...createArray(4, () => createEncryptedRecord(1200))),
      {
        ...delayedStart,
        ...MIDSTREAM,
      },
    );
    const packets = mergeByTime(sendOverTcp([createTorHello('www.k3jd7sn2m.com')]), opaqueFlow);
    expect(await scanServices(packets)).toEqual(['Tor', 'Tor']);
    expect(await scanServices(packets, [HOST[0]])).toEqual(['Tor', 'benign']);
  });

  test('identifies the UDP flow that a tinc server opens back to its client', async () => {
    const metaConnection = createTcpConnection(
      ['203.0.113.5', 50_123],
      [SERVER, 55_655],
      alternateSides(encodeLatin1('0 north 17\n'), encodeLatin1('0 hub 17\n')),
    );
    const dataFlow = createUdpConversation(
      [SERVER, 55_655],
      ['203.0.113.5', 55_655],
      alternateSides(...createArray(6, () => createRandomBytes(300))),
      delayedStart,
    );
    expect(await scanServices(mergeByTime(metaConnection, dataFlow))).toEqual(['tinc', 'tinc']);
  });

  test('detects I2P by the same handshake with several peers', async () => {
    const createPeerConnections = (peerCount: number) =>
      mergeByTime(
        ...createArray(peerCount, (index) =>
          createTcpConnection(
            createHostEndpoint(50_200 + index),
            [`203.0.113.${index}`, 20_000],
            alternateSides(...[200, 150, 710].map(createRandomBytes)),
          ),
        ),
      );
    expect((await scanPackets(createPeerConnections(3))).map((flow) => [flow.verdict, flow.reasons[0].kind])).toEqual(
      createArray(3, () => ['i2p', 'i2p-peers']),
    );
    expect(
      (await scanPackets(createPeerConnections(2))).flatMap((flow) => flow.reasons).map(({ kind }) => kind),
    ).not.toContain('i2p-peers');
  });

  test('detects I2P mid-stream by its tunnel messages to several peers', async () => {
    const createI2pLink = (peer: number) =>
      createTcpConnection(
        createHostEndpoint(50_000 + peer),
        [`203.0.113.${peer}`, 23_456],
        createSizedMessages([1061, -1070, 1066, -930, 1063, -1088]),
        MIDSTREAM,
      );
    expect(await scanServices(mergeByTime(...[1, 2, 3].map(createI2pLink)))).toEqual(['I2P', 'I2P', 'I2P']);
    expect(await scanServices(mergeByTime(...[1, 2].map(createI2pLink)))).toEqual(['benign', 'benign']);
  });

  test('identifies random datagrams to another port of a VPN server', async () => {
    const login = sendOverTcp([encodeLatin1('POST /vpnsvc/connect.cgi HTTP/1.1\r\n\r\n')]);
    const packets = createUdpConversation(
      createHostEndpoint(50_200),
      [SERVER, 40_000],
      alternateSides(...createArray(12, () => createRandomBytes(200))),
      delayedStart,
    );
    expect(await scanServices(mergeByTime(login, packets))).toEqual(['SoftEther', 'SoftEther']);
  });

  test('detects an SSL VPN by TLS and DTLS to one port', async () => {
    const tunnel = createUdpConversation(
      createHostEndpoint(50_200),
      [SERVER, 443],
      alternateSides(...createArray(12, () => createDtlsRecord('17', createRandomBytes(80)))),
      delayedStart,
    );
    expect(await scanServices(mergeByTime(sendOverTcp([createBrowserHello('gate.example')]), tunnel))).toEqual([
      'SSL VPN',
      'SSL VPN',
    ]);
  });

  test('distinguishes Snowflake from other data channels by its STUN servers', async () => {
    const channel = createUdpConversation(
      HOST,
      [SERVER, 40_000],
      alternateSides(
        STUN_REQUEST,
        STUN_REQUEST,
        ...createArray(12, () => createDtlsRecord('17', createRandomBytes(600))),
      ),
      delayedStart,
    );
    const lookUps = ['antisip.com', 'epygi.com', 'voipgate.com'].map((domain, index) =>
      createUdpConversation(createHostEndpoint(50_200 + index), ['10.0.0.1', 53], [createDnsQuery(`stun.${domain}`)]),
    );
    expect(await scanServices(mergeByTime(...lookUps, channel))).toEqual(['benign', 'benign', 'benign', 'Snowflake']);
    expect(await scanServices(mergeByTime(lookUps[0], channel))).toEqual(['benign', 'benign']);
  });
});
