import { expect, test } from 'vitest';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { writeTempFile } from '../../../support/temp-files.ts';
import {
  createTcpConnection,
  createUdpConversation,
  encodePcap,
  mergeByTime,
} from '../../../support/traffic/packets.ts';
import {
  alternateSides,
  createBrowserHello,
  createDnsQuery,
  createTorHello,
  HOST,
  sendOverTcp,
  sendOverUdp,
  SERVER,
  wireGuard,
} from '../../../support/traffic/payloads.ts';

const writeBrowsingCapture = () =>
  writeTempFile('web.pcap', encodePcap(sendOverTcp([createBrowserHello('a.example'), { reply: 900 }])));

function writeTunnelCapture() {
  const torConnections = [50_001, 50_002].map((port) =>
    createTcpConnection(['10.0.0.9', port], [SERVER, 9001], [createTorHello('www.k3jd7sn2m.com')]),
  );
  return writeTempFile(
    'tunnels.pcap',
    encodePcap(mergeByTime(sendOverUdp(alternateSides(...wireGuard.data(6))), ...torConnections)),
  );
}

test('groups the alerts of several files in a table, highest severity first, with ingest statistics on stderr', () => {
  const { stdout, stderr, status } = runNightjar(['scan', writeBrowsingCapture(), writeTunnelCapture()]);
  expect(status).toBe(0);
  expect(stdout.split('\n').filter((line) => /^\w/.test(line))).toEqual([
    expect.stringMatching(/^SEVERITY +VERDICT/),
    expect.stringMatching(/^high +Tor +Tor +10\.0\.0\.9 +198\.51\.100\.7:9001 +2 /),
    expect.stringMatching(/^medium +VPN +WireGuard +10\.0\.0\.5 /),
  ]);
  expect(stderr).toMatch(/web\.pcap: pcap, 8 packets read.*3 of 4 flows flagged, in 2 alerts/s);
});

test('writes flagged flows as JSON, and every flow with --all', () => {
  const files = [writeBrowsingCapture(), writeTunnelCapture()];
  const flagged = parseJsonLines(runNightjar(['scan', ...files, '--format', 'json']).stdout);
  expect(flagged.map((row) => row.verdict).sort()).toEqual(['tor', 'tor', 'vpn']);
  expect(flagged.find((row) => row.verdict === 'vpn')).toMatchObject({
    start: '2024-05-01T12:00:00.000000Z',
    src_ip: HOST[0],
    proto: 17,
    packets: 6,
    bytes: 672,
    community_id: expect.stringMatching(/^1:/),
    reasons: expect.arrayContaining([expect.stringContaining('WireGuard')]),
  });
  expect(
    runNightjar(['scan', ...files, '--format', 'csv', '--all'])
      .stdout.trim()
      .split('\n'),
  ).toHaveLength(5);
});

test("prints the source's visibility note when there are no alerts", () => {
  const { stdout, stderr } = runNightjar(['scan', writeBrowsingCapture()]);
  expect(stdout).toBe('No alerts.\n');
  expect(stderr).toMatch(/0 of 1 flow flagged, in 0 alerts\n\w.+/);
});

test('applies a relay list', () => {
  const relayListPath = writeTempFile('relays.json', JSON.stringify({ relays: [{ or_addresses: [`${SERVER}:443`] }] }));
  const capture = writeTempFile('a.pcap', encodePcap(sendOverTcp([300, { reply: 900 }])));
  expect(runNightjar(['scan', capture, '--relays', relayListPath]).stdout).toContain(
    "reached a Tor relay's address and port",
  );
});

test('escapes terminal control characters in captured names', () => {
  const capture = writeTempFile(
    'a.pcap',
    encodePcap(createUdpConversation(HOST, [SERVER, 53], [createDnsQuery('\x1b[2j.onion')])),
  );
  expect(runNightjar(['scan', capture]).stdout).toContain('\\u{1b}[2j.onion');
});

test("an unreadable file fails the scan, but the other files' results are still printed", () => {
  const { status, stdout, stderr } = runNightjar([
    'scan',
    writeTempFile('empty.pcap', ''),
    writeTunnelCapture(),
    '--format',
    'json',
  ]);
  expect([status, parseJsonLines(stdout).length]).toEqual([1, 3]);
  expect(stderr).toMatch(/\nnightjar: .*empty\.pcap: the file is empty\n$/);
});

test('a private server stays the host of an inbound tunnel when a public range is named as local', () => {
  const inbound = createTcpConnection([SERVER, 50_001], ['10.0.0.9', 9001], [createTorHello('www.k3jd7sn2m.com')]);
  const options = ['--local', '203.0.113.0/24', '--all', '--format', 'json'];
  const { stdout } = runNightjar(['scan', writeTempFile('a.pcap', encodePcap(inbound)), ...options]);
  expect(parseJsonLines(stdout)).toMatchObject([{ host: '10.0.0.9' }]);
});

test('exits 2 on a usage error, and 1 with a message on a failure', () => {
  expect(runNightjar(['scan', writeBrowsingCapture(), '--local', '10.0.0.0/99']).status).toBe(2);
  expect(runNightjar(['scan', writeBrowsingCapture(), '--time-zone', 'Mars/Olympus']).status).toBe(2);
  const { status, stderr } = runNightjar([
    'scan',
    writeBrowsingCapture(),
    '--relays',
    writeTempFile('list.txt', 'nothing'),
  ]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^nightjar: .*list\.txt: it is no Tor relay list.*\n$/)]);
});
