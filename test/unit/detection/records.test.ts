import { expect, test } from 'vitest';
import { createRecordBatch, scoreRows } from '../../support/scan.ts';

type Fields = Parameters<typeof createRecordBatch>[0][number];

const TLS_13 = { app: 'tls', tls_version: 'TLS 1.3', tls_cipher: 'TLS_AES_256_GCM_SHA384', tls_curve: 'secp256r1' };
const LONG_CONNECTION = { duration: 300e6, packets: 900, dst_packets: 500 };
const INBOUND = { src_ip: '198.51.100.7', dst_ip: '10.0.0.5' };
const TOR_EXIT_SIGNATURE = 'ET TOR Known Tor Exit Node Traffic group 12';

test.each<[string, string | null, Fields]>([
  ["a sensor's service name", 'WireGuard', { proto: 17, app: 'wireguard' }],
  [
    "a relay's certificate",
    'Tor',
    { app: 'tls', cert_subject: 'CN=www.glk3fwiz6.net', cert_issuer: 'CN=www.3pzqe4en5.com' },
  ],
  [
    'a self-signed www certificate',
    null,
    { app: 'tls', cert_subject: 'CN=www.mycompany.net', cert_issuer: 'CN=www.mycompany.net' },
  ],
  ["Tor's JA3 and SNI format", 'Tor', { ja3: '5e6627dc19afa982e6b46b97808cb718', server_name: 'www.abcd.com' }],
  [
    "a random SNI on a long connection with Tor's parameters",
    'Tor',
    { ...TLS_13, ...LONG_CONNECTION, server_name: 'www.qzkxcdn.com' },
  ],
  ['that name on a short connection', null, { ...TLS_13, server_name: 'www.qzkxcdn.com' }],
  [
    'that name over X25519',
    null,
    { ...TLS_13, ...LONG_CONNECTION, tls_curve: 'x25519', server_name: 'www.qzkxcdn.com' },
  ],
  [
    'that name on a resumed session',
    null,
    { ...TLS_13, ...LONG_CONNECTION, tls_history: 'CsiI+resumed', server_name: 'www.qzkxcdn.com' },
  ],
  [
    "that name with newer Tor's post-quantum key exchange",
    'Tor',
    { ...TLS_13, ...LONG_CONNECTION, tls_curve: 'X25519MLKEM768', server_name: 'www.qzkxcdn.com' },
  ],
  [
    'that name over X25519 after a second ClientHello',
    'Tor',
    { ...TLS_13, ...LONG_CONNECTION, tls_curve: 'x25519', tls_history: 'CjiICs', server_name: 'www.qzkxcdn.com' },
  ],
  ["an English name with Tor's parameters", null, { ...TLS_13, ...LONG_CONNECTION, server_name: 'www.microsoft.com' }],
  [
    "a FortiGate's own certificate",
    'FortiClient',
    { cert_subject: 'C=US, O=Fortinet, OU=FortiGate, CN=FGT60E0000000000' },
  ],
  [
    'a site that a FortiGate inspects',
    null,
    { cert_subject: 'CN=a.example', cert_issuer: 'CN=FGT60E0000000000,O=Fortinet' },
  ],
  [
    'a long connection to a VPN gateway',
    'GlobalProtect',
    { ...LONG_CONNECTION, app: 'tls', server_name: 'globalprotect.corp.example' },
  ],
  ["a short visit to a VPN gateway's portal", null, { app: 'tls', server_name: 'vpn.corp.example' }],
  ["a sensor's Tor alert", 'Tor', { sensor_alert: `SURICATA STREAM oddity; ${TOR_EXIT_SIGNATURE}` }],
  ["that alert on an exit's visit", null, { ...INBOUND, sensor_alert: TOR_EXIT_SIGNATURE }],
  ['bare ESP', 'IPsec', { proto: 50, src_port: null, dst_port: null }],
  ["a conversation on OpenVPN's port", 'OpenVPN', { proto: 17, dst_port: 1194 }],
  ["a scan of OpenVPN's port", null, { proto: 17, dst_port: 1194, dst_packets: 0 }],
  ["a client whose own port is WireGuard's", null, { proto: 17, src_port: 51_820 }],
  ['the same, logged in reverse', null, { proto: 17, src_port: 443, dst_port: 51_820 }],
  ["a web proxy's answer to a client whose port is SOCKS's", null, { src_port: 8080, dst_port: 1080 }],
  ['OSPFv3 signed with AH', null, { proto: 51, src_ip: 'fe80::2', dst_ip: 'ff02::5', src_port: null, dst_port: null }],
])('in a log, %s gives %s', async (_, service, fields) => {
  expect(await scoreRows([createRecordBatch([fields])])).toMatchObject([{ service }]);
});

test.each<[string, Fields]>([
  ['looked up', { app: 'dns', proto: 17, dst_port: 53, src_port: 40_000 }],
  ['used again', { ...TLS_13, ...LONG_CONNECTION, src_port: 40_000 }],
])('a random SNI that is also %s is not Tor', async (_, other) => {
  const records = [{ ...TLS_13, ...LONG_CONNECTION }, other].map((fields) => ({
    ...fields,
    server_name: 'www.qzkxcdn.com',
  }));
  expect(await scoreRows([createRecordBatch(records)])).toMatchObject([{ verdict: 'benign' }, { verdict: 'benign' }]);
});
