import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { readRelayList } from '../../main/detection/relays/read-relay-list.ts';
import { evaluateLabelledCaptures } from '../support/labelled-captures.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scanRows } from '../support/scan.ts';
import { writeTempFile } from '../support/temp-files.ts';

const filterFlagged = <Flow extends { verdict: string }>(flows: Flow[]) =>
  flows.filter((flow) => flow.verdict !== 'benign');

describe('the labelled captures', () => {
  let results: Awaited<ReturnType<typeof evaluateLabelledCaptures>>;
  beforeAll(async () => void (results = await evaluateLabelledCaptures(scanRows)));

  test.each(['tor', 'vpn', 'proxy'])('95%% of the %s tunnels get the correct verdict', (kind) => {
    const tunnels = results.tunnels(kind);
    expect(tunnels.filter((flow) => flow.verdict === kind).length / tunnels.length).toBeGreaterThanOrEqual(0.95);
  });

  test('at most 1 ordinary flow in 1,000 is flagged', () => {
    expect(results.ordinary.length).toBeGreaterThan(800);
    expect(filterFlagged(results.ordinary).length).toBeLessThanOrEqual(results.ordinary.length / 1000);
  });

  test("no call to a VPN provider's API is flagged", () => {
    expect(results.providers.length).toBeGreaterThan(10);
    expect(filterFlagged(results.providers)).toEqual([]);
  });
});

test.each([
  ['captures/parity/test.pcap', 1],
  ['logs/zeek/mixed_sample.zeek.tsv', 2],
  ['logs/argus/argus_2024-01-09.csv', 2],
  ['logs/argus/ctu_normal_2013-10-21.binetflow', 2],
])('ordinary traffic in %s gives at most %i alerts in 1,000 flows', async (file, maxPerThousand) => {
  const flows = await scanRows(getRealDataPath(file));
  expect(filterFlagged(flows).length).toBeLessThanOrEqual((maxPerThousand * flows.length) / 1000);
});

test.each([
  ['vpn/mercury_openvpn_tcp_single.pcap', 'that starts inside its key exchange', [], ['1-8'], 'OpenVPN'],
  ['vpn/corelight_ikev1-certs.pcap', 'cut to 68 bytes a packet', ['-s', '68'], [], 'IPsec'],
  ['vpn/openvpn_obfuscated.pcapng', 'with no payload', ['-s', '42'], [], 'OpenVPN'],
])('the tunnel in %s %s is detected', async (name, _, options, droppedPackets, service) => {
  const edited = execFileSync('editcap', [
    ...options,
    getRealDataPath(`captures/labelled/${name}`),
    '-',
    ...droppedPackets,
  ]);
  expect(await scanRows(writeTempFile('edited', edited))).toContainEqual(expect.objectContaining({ service }));
});

test("in Zeek's ssl.log, the flows flagged are those with a relay's certificate", async () => {
  const file = getRealDataPath('logs/zeek/ssl_with_tor.log');
  const rows = fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => line.split('\t'));
  const relays = rows.filter((row) => /^CN=www\.\w+\.net$/.test(row[16] ?? '')).map((row) => row[1]);
  expect(relays.length).toBeGreaterThan(50);
  expect(
    filterFlagged(await scanRows(file))
      .map((flow) => flow.record_id)
      .sort(),
  ).toEqual(relays.sort());
});

test.each([
  'benign/teams.pcap',
  'benign/reddit.pcap',
  'benign/zeek_quic_firefox.pcap',
  'benign/quic-28.pcap',
  'tor/tor.pcap',
])('server names and JA3 in %s agree with tshark', async (name) => {
  const file = getRealDataPath(`captures/labelled/${name}`);
  const fields = ['tls.handshake.extensions_server_name', 'tls.handshake.ja3'].flatMap((field) => ['-e', field]);
  const lines = execFileSync('tshark', ['-r', file, '-Y', 'tls.handshake.type==1', '-T', 'fields', ...fields], {
    stdio: 'pipe',
  });
  const actual = (await scanRows(file))
    .filter((flow) => flow.ja3)
    .map((flow) => `${flow.server_name ?? ''}\t${flow.ja3}`);
  expect(new Set(actual)).toEqual(new Set(lines.toString().split('\n').filter(Boolean)));
});

test.each([
  ['cached-microdesc-consensus_2022-08-06', '2022-08-06', /^r .* (\S+) \d+ \d+$/gm],
  ['consensus_2018-06-01_cropped', '2018-06-01', /^r .* (\S+) \d+ \d+$/gm],
  ['exit-addresses_2018-11-01', '2018-11-01', /^ExitAddress (\S+)/gm],
  ['onionoo_details_2026-08-22.json', '2026-08-22', /"([\d.]+):\d+"/g],
  ['torbulkexitlist_2022-08-17.txt', null, /^([\d.]+)$/gm],
])('every IPv4 address of %s is read, with its date', async (name, date, pattern) => {
  const file = getRealDataPath(`logs/tor/${name}`);
  const { relays, published } = await readRelayList(file);
  const addresses = [...fs.readFileSync(file, 'utf8').matchAll(pattern)].map((match) => match[1]);
  expect(new Set([...relays.keys()].filter((address) => !address.includes(':')))).toEqual(new Set(addresses));
  expect(published && new Date(published / 1000).toISOString().slice(0, 10)).toBe(date);
});
