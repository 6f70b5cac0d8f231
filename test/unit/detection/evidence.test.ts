import { describe, expect, test } from 'vitest';
import {
  createIpPacket,
  createUdpConversation,
  decodeHex,
  encodeU16,
  encodeU32,
  START_US,
  type TimedPacket,
} from '../../support/traffic/packets.ts';
import {
  alternateSides,
  concatBytes,
  createArray,
  createBrowserHello,
  createClientHello,
  createDnsQuery,
  createDtlsRecord,
  createEncryptedRecord,
  createRandomBytes,
  createSizedMessages,
  createSniExtension,
  createTlsRecord,
  createTorHello,
  encodeLatin1,
  HOST,
  MIDSTREAM,
  scanPackets,
  sendOverTcp,
  sendOverUdp,
  SERVER,
  SERVER_HELLO_13,
  STUN_REQUEST,
  wireGuard,
} from '../../support/traffic/payloads.ts';

const openVpnHandshake = [0x38, 0x40, 0x28, 0x20, 0x20, 0x28, 0x28, 0x20].map((opcodeByte, index) =>
  concatBytes(
    Buffer.of(opcodeByte),
    index % 2 ? '0102030405060708' : 'a1a2a3a4a5a6a7a8',
    createRandomBytes(index < 2 ? 45 : 200),
  ),
);
const openVpnData = createArray(12, (index) =>
  concatBytes('48 000003', encodeU32(900 + (index >> 1)), createRandomBytes(60 + index)),
);
const addLengthPrefixes = (messages: Buffer[]) =>
  messages.map((message) => concatBytes(encodeU16(message.length), message));
const applyXorMask = (message: Buffer) =>
  Buffer.from(message.map((byte, index) => byte ^ [0x91, 0x17, 0x5c][index % 3]));
const ikeMessage = concatBytes(
  createRandomBytes(8),
  Buffer.alloc(8),
  '21 20 22 08 00000000',
  encodeU32(128),
  createRandomBytes(100),
);
const espPackets = createArray(12, (index) =>
  concatBytes(index % 2 ? 'c0ffee01' : 'badc0de2', encodeU32(70 + (index >> 1)), createRandomBytes(96)),
);
const torCellRecords = [531, 531, 1045, 531, 531, 1559, 531, 531].map(createEncryptedRecord);
const plainHello = createTlsRecord(22, createClientHello([0x1302, 0xc02f, 0xff], []));
const outerTls = [createBrowserHello('cover.example'), concatBytes(SERVER_HELLO_13, createEncryptedRecord(2000))];

describe.each<[string, string, string, () => TimedPacket[]]>([
  [
    "Tor's ClientHello",
    'tor',
    'Tor',
    () => sendOverTcp(alternateSides(createTorHello('www.k3jd7sn2m.com'), SERVER_HELLO_13)),
  ],
  ["Tor's cells in mid-stream", 'tor', 'Tor', () => sendOverTcp(alternateSides(...torCellRecords), 443, MIDSTREAM)],
  [
    "Tor's long writes in the middle of a download",
    'tor',
    'Tor',
    () =>
      sendOverTcp(
        createSizedMessages(
          [-4065, -4065, -1173, 531, -4065, -81, -4065, -4065, -4065, -209, 531],
          createEncryptedRecord,
        ),
        443,
        MIDSTREAM,
      ),
  ],
  [
    "a request to Tor's directory",
    'tor',
    'Tor',
    () => sendOverTcp([encodeLatin1('GET /tor/status-vote/current/consensus.z HTTP/1.0\r\n\r\n')], 80),
  ],
  ['an .onion look-up', 'tor', '.onion look-up', () => sendOverUdp([createDnsQuery('expyuzz4wqqyqhjn.onion')], 53)],
  ['an .i2p look-up', 'i2p', '.i2p look-up', () => sendOverUdp([createDnsQuery('stats.i2p')], 53)],
  [
    'an .onion name sent to SOCKS',
    'tor',
    'Tor',
    () =>
      sendOverTcp(
        alternateSides(
          decodeHex('050100'),
          decodeHex('0500'),
          concatBytes('05010003 07', encodeLatin1('a.onion'), '0050'),
        ),
      ),
  ],
  ['obfs4', 'tor', 'Tor (obfs4)', () => sendOverTcp(alternateSides(...[5000, 3000, 900, 2000].map(createRandomBytes)))],
  ['OpenVPN over UDP', 'vpn', 'OpenVPN', () => sendOverUdp(alternateSides(...openVpnHandshake), 53)],
  [
    'OpenVPN over TCP in tiny segments',
    'vpn',
    'OpenVPN',
    () => sendOverTcp(alternateSides(...addLengthPrefixes(openVpnHandshake)), 443, { segmentSize: 7 }),
  ],
  [
    'OpenVPN under an XOR mask',
    'vpn',
    'OpenVPN',
    () => sendOverUdp(alternateSides(...openVpnHandshake.map(applyXorMask))),
  ],
  ['OpenVPN over UDP in mid-stream', 'vpn', 'OpenVPN', () => sendOverUdp(alternateSides(...openVpnData), 443)],
  [
    'OpenVPN over TCP in mid-stream',
    'vpn',
    'OpenVPN',
    () =>
      sendOverTcp(
        alternateSides(createRandomBytes(90), createRandomBytes(70), ...addLengthPrefixes(openVpnData)),
        443,
        MIDSTREAM,
      ),
  ],
  [
    'OpenVPN inside TLS',
    'vpn',
    'OpenVPN',
    () =>
      sendOverTcp([
        ...alternateSides(plainHello, SERVER_HELLO_13),
        ...createSizedMessages([69, 33, -282, -45, 361, -1241, 45], createEncryptedRecord),
      ]),
  ],
  [
    'IP packets under an unknown cipher',
    'vpn',
    'Unidentified VPN',
    () => sendOverUdp(createSizedMessages([100, -116, 90, -90, 82, 419, -82, -1338, -1107, 82])),
  ],
  [
    'a WireGuard handshake',
    'vpn',
    'WireGuard',
    () => sendOverUdp(alternateSides(wireGuard.initiation(), wireGuard.response()), 123),
  ],
  ['WireGuard in mid-stream', 'vpn', 'WireGuard', () => sendOverUdp(alternateSides(...wireGuard.data(4)), 53)],
  [
    'WireGuard after STUN',
    'vpn',
    'WireGuard',
    () => sendOverUdp(alternateSides(STUN_REQUEST, STUN_REQUEST, ...wireGuard.data(4))),
  ],
  [
    'AmneziaWG',
    'vpn',
    'WireGuard',
    () =>
      sendOverUdp(
        alternateSides(
          createRandomBytes(70),
          createRandomBytes(50),
          concatBytes(createRandomBytes(31), wireGuard.initiation('5a1b2c3d')),
          wireGuard.response('77665544'),
          ...wireGuard.data(8, '9f8e7d6c'),
        ),
      ),
  ],
  [
    'WARP',
    'vpn',
    'Cloudflare WARP',
    () => createUdpConversation(HOST, ['162.159.193.5', 2408], alternateSides(...wireGuard.data(10, '04a1b2c3'))),
  ],
  ['Tailscale', 'vpn', 'Tailscale', () => sendOverUdp([concatBytes(Buffer.from('TS💬'), createRandomBytes(90))])],
  [
    'IKEv2',
    'vpn',
    'IPsec',
    () => sendOverUdp(alternateSides(concatBytes('00000000', ikeMessage), concatBytes('00000000', ikeMessage))),
  ],
  ['ESP in UDP', 'vpn', 'IPsec', () => sendOverUdp(alternateSides(...espPackets))],
  ['ESP', 'vpn', 'IPsec', () => [{ time: START_US, ip: createIpPacket(HOST[0], SERVER, 50, espPackets[0]) }]],
  [
    'GRE',
    'vpn',
    'GRE',
    () => [
      {
        time: START_US,
        ip: createIpPacket(HOST[0], SERVER, 47, concatBytes('0000 0800', createIpPacket(HOST[0], '10.9.9.9', 1, 16))),
      },
    ],
  ],
  ['L2TP', 'vpn', 'L2TP', () => sendOverUdp([decodeHex('c802 0014 0000 0000 0000 0000 8008 0000 0000 0001')])],
  ['PPTP', 'vpn', 'PPTP', () => sendOverTcp([concatBytes('009c 0001 1a2b3c4d 0001', Buffer.alloc(146))])],
  [
    'tinc',
    'vpn',
    'tinc',
    () => sendOverTcp(alternateSides(encodeLatin1('0 north 17\n'), encodeLatin1('0 hub 17.7\n'))),
  ],
  [
    'SoftEther',
    'vpn',
    'SoftEther',
    () => sendOverUdp(alternateSides(encodeLatin1('B'), encodeLatin1('IP=203.0.113.9,PORT=50123')), 5004),
  ],
  [
    'SoftEther disguised as DNS',
    'vpn',
    'SoftEther',
    () =>
      sendOverUdp(
        [
          concatBytes(
            '5d21 0100 0001 0000 0000 0001 08',
            encodeLatin1('b021f6e3'),
            '00 0030 0001 00 0029 1000 00008000 0027',
            createRandomBytes(39),
          ),
        ],
        53,
      ),
  ],
  [
    'Nebula',
    'vpn',
    'Nebula',
    () =>
      sendOverUdp(
        alternateSides(
          ...createArray(8, (index) =>
            concatBytes(
              '11000000',
              encodeU32(77 + (index % 2)),
              '00000000',
              encodeU32(3 + index),
              createRandomBytes(60),
            ),
          ),
        ),
      ),
  ],
  [
    'ZeroTier',
    'vpn',
    'ZeroTier',
    () =>
      sendOverUdp(
        alternateSides(
          ...createArray(8, (index) =>
            concatBytes(
              createRandomBytes(8),
              index % 2 ? '1122334455 a1b2c3d4e5' : 'a1b2c3d4e5 1122334455',
              createRandomBytes(40),
            ),
          ),
        ),
      ),
  ],
  [
    'AnyConnect',
    'vpn',
    'AnyConnect',
    () =>
      sendOverUdp(alternateSides(...createArray(4, () => createDtlsRecord('17', createRandomBytes(80), '0100'))), 443),
  ],
  ["a provider's tunnel server", 'vpn', 'NordVPN', () => sendOverTcp([createBrowserHello('de1042.nordvpn.com')])],
  [
    'a ClientHello with random cipher suites',
    'vpn',
    'Disguised TLS',
    () => sendOverTcp([createTlsRecord(22, createClientHello([0x5cc5, 0x1116, 0x6f96, 0xe559], []))]),
  ],
  ['SOCKS 5', 'proxy', 'SOCKS', () => sendOverTcp(alternateSides(decodeHex('05 02 00 02'), decodeHex('0500')))],
  [
    'SOCKS 4',
    'proxy',
    'SOCKS',
    () => sendOverTcp(alternateSides(decodeHex('04 01 0050 c0000201 00'), decodeHex('00 5a 0000 00000000'))),
  ],
  [
    'HTTP CONNECT',
    'proxy',
    'HTTP proxy',
    () =>
      sendOverTcp(
        alternateSides(encodeLatin1('CONNECT a.example:443 HTTP/1.1\r\n\r\n'), encodeLatin1('HTTP/1.1 200 OK\r\n\r\n')),
        80,
      ),
  ],
  [
    'a proxied GET',
    'proxy',
    'HTTP proxy',
    () =>
      sendOverTcp(
        alternateSides(encodeLatin1('GET http://a.example/ HTTP/1.1\r\n\r\n'), encodeLatin1('HTTP/1.1 200 OK\r\n\r\n')),
        3128,
      ),
  ],
  [
    'TLS inside Shadowsocks',
    'proxy',
    'Encrypted proxy',
    () => sendOverTcp(alternateSides(...[640, 4800, 114, 620, 420, 5200, 65, 2700].map(createRandomBytes))),
  ],
  [
    'TLS to a self-signed server inside Shadowsocks',
    'proxy',
    'Encrypted proxy',
    () => sendOverTcp(createSizedMessages([624, -1320, 114, 140, -590, -9000, 58])),
  ],
  [
    'TLS inside TLS',
    'proxy',
    'TLS proxy',
    () =>
      sendOverTcp(
        alternateSides(
          ...outerTls,
          concatBytes(createEncryptedRecord(53), createEncryptedRecord(602)),
          createEncryptedRecord(4500),
          concatBytes(createEncryptedRecord(97), createEncryptedRecord(420)),
          createEncryptedRecord(610),
        ),
      ),
  ],
])('%s', (_, verdict, service, createPackets) => {
  test(`is identified as ${service}, with an observation as its reason`, async () => {
    const [flow, ...others] = await scanPackets(createPackets());
    expect(others).toEqual([]);
    expect(flow).toMatchObject({ verdict, service, host: HOST[0] });
    expect(flow.reasons.map(({ basis }) => basis)).toContain('observation');
  });
});

test.each<[string, () => TimedPacket[]]>([
  [
    "a browser's visit to a random-looking name",
    () => sendOverTcp(alternateSides(createBrowserHello('www.qzkxcdn.com'), SERVER_HELLO_13)),
  ],
  [
    'a plain client with a random-looking name and no ALPN',
    () =>
      sendOverTcp(
        alternateSides(
          createTlsRecord(22, createClientHello([0x1302, 0xc02f, 0xff], [createSniExtension('www.x7k2mq4zp3vw.com')])),
          SERVER_HELLO_13,
        ),
        9001,
      ),
  ],
  ["a VPN provider's web site", () => sendOverTcp([createBrowserHello('www.nordvpn.com')])],
  ["a look-up of a provider's tunnel server", () => sendOverUdp([createDnsQuery('de1042.nordvpn.com')], 53)],
  [
    'a heartbeat that happens to be the size of a cell',
    () => sendOverTcp(alternateSides(...createArray(12, (index) => createEncryptedRecord(index % 2 ? 120 : 531)))),
  ],
  [
    'a request and a page over TLS',
    () =>
      sendOverTcp(
        alternateSides(
          ...outerTls,
          concatBytes(createEncryptedRecord(53), createEncryptedRecord(602)),
          createEncryptedRecord(4500),
          createEncryptedRecord(610),
        ),
      ),
  ],
  [
    'DTLS to port 443 with no TLS beside it',
    () => sendOverUdp(alternateSides(...createArray(12, () => createDtlsRecord('17', createRandomBytes(80)))), 443),
  ],
  [
    'a whole URL sent to its own web server',
    () =>
      sendOverTcp(
        alternateSides(
          encodeLatin1('POST http://a.example/ HTTP/1.1\r\n\r\n'),
          encodeLatin1('HTTP/1.1 200 OK\r\n\r\n'),
        ),
        80,
      ),
  ],
  ["Telegram's handshake", () => sendOverTcp(alternateSides(...[64 + 409, 3052, 105].map(createRandomBytes)))],
  [
    'SSH in mid-stream',
    () =>
      sendOverTcp(alternateSides(...[640, 4800, 114, 620, 420, 5200, 65, 2700].map(createRandomBytes)), 22, MIDSTREAM),
  ],
  [
    'card payments in ISO 8583',
    () =>
      sendOverTcp(
        alternateSides(
          ...addLengthPrefixes(createArray(12, (index) => encodeLatin1(`02${index % 2}0${'7'.repeat(90 + index)}`))),
        ),
      ),
  ],
  [
    'a database that answers like a SOCKS request',
    () => sendOverTcp([decodeHex('04 01 0011 00350100 fd 0000 0000 00000000')], 50_000, MIDSTREAM),
  ],
  [
    "uploads and downloads in TCP's default segments, which are a cell's size",
    () =>
      sendOverTcp(createSizedMessages([9000, -9000, 700], createEncryptedRecord), 443, {
        ...MIDSTREAM,
        segmentSize: 536,
      }),
  ],
  ['an outside probe for IKE', () => createUdpConversation([SERVER, 40_000], [HOST[0], 500], [ikeMessage])],
  [
    "plain text on OpenVPN's port",
    () =>
      sendOverUdp(
        alternateSides(...createArray(12, () => encodeLatin1('status: all is well, nothing to report'))),
        1194,
      ),
  ],
])('%s raises no alert', async (_, createPackets) => {
  expect(await scanPackets(createPackets())).toMatchObject([{ verdict: 'benign', severity: null }]);
});

test("a DNS query with WireGuard's prefix and length is DNS", async () => {
  const query = createDnsQuery(`${'a'.repeat(60)}.${'b'.repeat(61)}.example`, 0x0100, '0000');
  expect([query.length, query.toString('hex', 0, 4)]).toEqual([148, '01000000']);
  expect(await scanPackets(sendOverUdp([query], 53))).toMatchObject([{ app: 'dns', verdict: 'benign' }]);
});

test("detects Tor's cells in a capture truncated to headers", async () => {
  expect(await scanPackets(sendOverTcp(alternateSides(...torCellRecords), 443, MIDSTREAM), {}, 54)).toMatchObject([
    { verdict: 'tor' },
  ]);
});

test('a short tunnel or a pure ciphertext flow scores far above a clean flow', async () => {
  const [[cleanFlow], ...uncertainResults] = await Promise.all(
    [
      [createBrowserHello('a.example')],
      alternateSides(...torCellRecords.slice(0, 2)),
      alternateSides(...createArray(12, () => createRandomBytes(900))),
    ].map((messages) => scanPackets(sendOverTcp(messages, 443, MIDSTREAM))),
  );
  expect(cleanFlow.reasons).toEqual([]);
  for (const [flow] of uncertainResults) {
    expect(flow.score).toBeGreaterThan(100 * cleanFlow.score);
    expect(flow.reasons).not.toEqual([]);
  }
});
