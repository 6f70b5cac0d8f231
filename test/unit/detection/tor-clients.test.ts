import { expect, test } from 'vitest';
import { createRecordBatch, scanRows, scoreRows } from '../../support/scan.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { createEveEvent, createEveFlow, formatJsonLog } from '../../support/traffic/logs.ts';
import * as make from '../../support/traffic/payloads.ts';

const RUSTLS_CIPHERS = [0x1302, 0x1301, 0x1303, 0xc02c, 0xc02b, 0xcca9, 0xc030, 0xc02f, 0xcca8, 0xff];
const CELL_RECORDS = [531, -531, 1045, -531, 531, -1559];

function scanTls(serverName: string, recordSizes: number[]) {
  const hello = make.createTlsRecord(22, make.createClientHello(RUSTLS_CIPHERS, [make.createSniExtension(serverName)]));
  return make.scanPackets(
    make.sendOverTcp([
      ...make.alternateSides(hello, make.SERVER_HELLO_13),
      ...make.createSizedMessages(recordSizes, make.createEncryptedRecord),
    ]),
  );
}

test.each(['www.p0x-91kd8zq.org', 'www.w8f1m0c9a.net', 'cdn.example.com'])(
  'cells under the name %s are Tor',
  async (name) => {
    expect(await scanTls(name, CELL_RECORDS)).toMatchObject([{ verdict: 'tor' }]);
  },
);

test("three cell-sized records are Tor only under a name in Tor's or Arti's format", async () => {
  expect(await scanTls('www.p0x-91kd8zq.org', [531, -531, 531])).toMatchObject([{ verdict: 'tor' }]);
  expect(await scanTls('api.example.com', [531, -531, 531])).toMatchObject([{ verdict: 'benign' }]);
});

const ANDROID_JA4 = 't13d171200_5b57614c22b0_352634941f3a';

test.each([
  [
    "Tor's JA4 with another extension hash",
    'tor',
    443,
    2,
    { sni: 'www.abcd.com', ja4: 't13d181000_796efca44d18_0123456789ab' },
  ],
  ["Tor's ciphers with ALPN", 'benign', 443, 2, { sni: 'www.abcd.com', ja4: 't13d1812h2_796efca44d18_0123456789ab' }],
  ['ciphers shared with Android and an ordinary name', 'benign', 443, 2, { sni: 'www.google.com', ja4: ANDROID_JA4 }],
  ['ciphers shared with Android and a random name', 'tor', 443, 2, { sni: 'www.zq4xj7kvw2.com', ja4: ANDROID_JA4 }],
  ['a random name on a relay port', 'tor', 9001, 2, { sni: 'www.zq4xj7kvw2.com' }],
  ["Arti's name on a long connection", 'tor', 443, 300, { sni: 'www.z0q-x9j8kv1w.org' }],
  ['a random name on a short connection', 'benign', 443, 2, { sni: 'www.zq4xj7kvw2.com' }],
  [
    'a random name with ALPN in its JA4',
    'benign',
    443,
    300,
    { sni: 'www.zq4xj7kvw2.com', ja4: 't13d1516h2_8daaf6152771_0123456789ab' },
  ],
  ['a registered name with digits and hyphens', 'benign', 9001, 300, { sni: 'www.expo-2025-tickets.org' }],
])("in Suricata's default fields, %s is %s", async (_, verdict, dport, duration, tls) => {
  const counts = { packets: 15, bytes: 9000 };
  const connection = {
    start: 1.7e9,
    duration,
    src: '10.0.0.5',
    sport: 50_000,
    dst: '198.51.100.7',
    dport,
    sent: counts,
    received: counts,
  };
  const events = [
    { ...createEveEvent(connection, 0, 'tls'), tls: { version: 'TLS 1.3', ...tls } },
    createEveFlow(connection),
  ];
  expect(await scanRows(writeTempFile('eve.json', formatJsonLog(events)))).toMatchObject([{ verdict }]);
});

test("a browser's ClientHello without SNI to a high port is only a hint", async () => {
  const flows = await scoreRows([createRecordBatch([{ app: 'tls', signs: 'browser-hello', dst_port: 32_400 }])]);
  expect(flows).toMatchObject([{ verdict: 'benign', reasons: [{ kind: 'disguised-tls' }] }]);
});
