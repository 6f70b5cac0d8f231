import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { readTable } from '../../main/ingest/tables/whole-table.ts';
import { FEATURES } from '../../main/shared/flows/features.ts';
import { readFlowFile } from '../support/flow-rows.ts';
import { getRealDataPath } from '../support/real-data.ts';

function readDataFile(name: string) {
  const bytes = fs.readFileSync(getRealDataPath(name));
  return name.endsWith('.gz') ? zlib.gunzipSync(bytes) : bytes;
}

/** Returns the number of lines that match an awk pattern, and the sum of `sumExpression` over them. */
function aggregateWithAwk(name: string, separator: string, pattern: string, sumExpression = '0') {
  const program = `${pattern} { lines++; sum += ${sumExpression} } END { printf "%d %.0f", lines, sum }`;
  return execFileSync('awk', ['-F', separator, program], { input: readDataFile(name), encoding: 'utf8' })
    .split(' ')
    .map(Number);
}

const sumValues = (values: Iterable<unknown>) =>
  [...values].reduce<number>((sum, value) => sum + (Number(value) || 0), 0);

test.each([
  ['dialects/cicflowmeter-unlabelled.csv', 76, 'NR > 1', '$9 + $10'],
  ['dialects/cicids2017-no-addresses.csv', 76, 'NR > 1', '$3 + $4'],
  ['dialects/cicids2017-with-addresses.csv', 76, 'NR > 1', '$9 + $10'],
  ['dialects/cse-cic-ids2018.csv', 76, 'NR > 1', '$5 + $6'],
  ['dialects/darknet2020-first-199-rows.csv', 76, 'NR > 1', '$9 + $10'],
  ['dialects/darknet2020-two-date-spellings.csv', 76, 'NR > 1', '$9 + $10'],
  ['dialects/python-cicflowmeter-two-broken-rows.csv', 17, 'NR > 1 && NF == 82', '$12 + $13'],
  ['dialects/python-cicflowmeter-with-mac.csv', 17, 'NR > 1', '$14 + $15'],
  ['dialects/iscxvpn2016-60s.arff', 23, '/^[0-9]/', '0'],
  ['dialects/unsw-nb15-raw-no-header.csv', 0, '', '$17 + $18'],
  ['flows/darknet.csv.gz', 76, 'NR > 1', '$9 + $10'],
  ['flows/tor-categories.csv.gz', 23, 'NR > 1', '0'],
  ['flows/tor-nontor.csv.gz', 23, 'NR > 1', '0'],
  ['flows/unsw-nb15.csv.gz', 0, 'NR > 1', '$6 + $7'],
])(
  '%s has %i of the catalogue’s features, and the rows and packets that awk counts',
  async (name, featureCount, pattern, packets) => {
    const { batch, ingestStats } = await readTable(getRealDataPath(name));
    expect([ingestStats.used, sumValues(batch.numbers.packets ?? [])]).toEqual(
      aggregateWithAwk(name, ',', pattern, packets),
    );
    expect(FEATURES.filter((feature) => batch.numbers[feature.name])).toHaveLength(featureCount);
    expect(ingestStats.warnings.join()).not.toContain('cannot be read');
  },
);

test.each([
  ['argus/argus_2024-01-09.csv', ',', 'NR > 1 && $4 != "arp" && $4 != "llc"', '$10 + $11'],
  ['argus/ctu_normal_2013-10-21.binetflow', ',', 'NR > 1 && $3 != "arp"', '$12'],
  ['aws-vpc/v2_no_header_ipv6_nodata.log', ' ', '/ OK/', '$9'],
  ['aws-vpc/v2_with_header.log', ' ', 'NR > 1', '$9'],
  ['aws-vpc/v3_custom_fields.log', ' ', 'NR > 1', '$16'],
  ['nfstream/live_capture.csv', ',', 'NR > 1', '$18'],
  ['nfstream/wifi.pcapng.csv', ',', 'NR > 1', '$18'],
  ['zeek/conn_fabricpath.log', '\t', '!/^#/', '$17 + $19'],
  ['zeek/conn_mac_columns.log', '\t', '!/^#/', '$17 + $19'],
  ['zeek/conn_openvpn_masked_times.log', '\t', '!/^#/', '$17 + $19'],
  ['zeek/conn_renamed_fields.log', '\t', '!/^#/', '$20 + $22'],
  ['zeek/ssl_basic.log', '\t', '!/^#/', '0'],
  ['zeek/ssl_tls13.log', '\t', '!/^#/', '0'],
  ['zeek/ssl_with_tor.log', '\t', '!/^#/', '0'],
])('%s has the records and packets that awk counts', async (name, separator, pattern, packets) => {
  const { flows, ingestStats } = await readFlowFile(getRealDataPath(`logs/${name}`));
  expect([ingestStats.used, sumValues(flows.map((flow) => flow.packets))]).toEqual(
    aggregateWithAwk(`logs/${name}`, separator, pattern, packets),
  );
});

test('a CloudWatch delivery has a flow for each of its events', async () => {
  const name = 'logs/aws-vpc/cloudwatch_subscription.json';
  expect((await readFlowFile(getRealDataPath(name))).flows).toHaveLength(
    JSON.parse(readDataFile(name).toString()).logEvents.length,
  );
});

test.each(fs.readdirSync(getRealDataPath('logs/suricata')))('%s has a flow for each flow_id', async (name) => {
  const file = path.join('logs/suricata', name);
  const events = readDataFile(file)
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { flows, ingestStats } = await readFlowFile(getRealDataPath(file));
  const ids = new Set(events.flatMap(({ flow_id }) => (flow_id ? [String(flow_id)] : [])));
  expect(flows.map(({ record_id }) => record_id).sort()).toEqual([...ids].sort());
  expect(ingestStats.read).toBe(events.length);
});

test.each(['csv', 'json'])('nfdump’s %s adds up to nfdump’s own summary', async (format) => {
  const summary = readDataFile('logs/nfdump/tor_full.nfdump.csv')
    .toString()
    .trim()
    .split('\n')
    .slice(-1)[0]
    .split(',')
    .map(Number);
  const { flows, ingestStats } = await readFlowFile(getRealDataPath(`logs/nfdump/tor_full.nfdump.${format}`));
  expect([
    ingestStats.used,
    sumValues(flows.map(({ bytes }) => bytes)),
    sumValues(flows.map(({ packets }) => packets)),
  ]).toEqual(summary.slice(0, 3));
});

test('Zeek’s TSV and JSON of one capture give the same flows, and the TCP conversations that tshark finds', async () => {
  const readSortedFlows = async (format: string) => {
    const { flows } = await readFlowFile(getRealDataPath(`logs/zeek/mixed_sample.zeek.${format}`));
    return flows
      .map((flow) => ({ ...flow, record_id: null, record_number: null }))
      .sort((a, b) => Number(a.start) - Number(b.start));
  };
  const flows = await readSortedFlows('tsv');
  expect(await readSortedFlows('ndjson')).toEqual(flows);
  const streams = execFileSync(
    'tshark',
    ['-r', getRealDataPath('logs/zeek/mixed_sample.pcap'), '-Y', 'tcp', '-T', 'fields', '-e', 'tcp.stream'],
    { encoding: 'utf8', stdio: 'pipe' },
  );
  expect(flows.filter(({ proto }) => proto === 6)).toHaveLength(new Set(streams.trim().split('\n')).size);
});
