// False positives on ordinary flow logs and tables, extrapolated to one day on a network of 2,000 hosts.
import path from 'node:path';
import { scoreFile } from '../lab/score-file.ts';
import { getRealDataPath } from '../support/real-data.ts';

const FILES = [
  'logs/argus/ctu_normal_2013-10-21.binetflow',
  'logs/argus/argus_2024-01-09.csv',
  'logs/zeek/conn_mac_columns.log',
  'logs/zeek/conn_fabricpath.log',
  'logs/zeek/mixed_sample.zeek.tsv',
  'dialects/cicflowmeter-unlabelled.csv',
  'dialects/cicids2017-with-addresses.csv',
  'dialects/cicids2017-no-addresses.csv',
  // Its "VPN" rows were recorded inside the tunnel, so every row is an ordinary flow.
  'flows/darknet.csv.gz',
];
const HOST_HOURS_PER_DAY = 2000 * 8;
/** An address with fewer peers in an hour is a server, or a host whose traffic was only partly captured. */
const MIN_PEERS = 5;
/** One-sided 95% upper confidence limits of a Poisson mean, for 0, 1, 2 and 3 events. */
const POISSON_UPPER_LIMITS = [3, 4.74, 6.3, 7.75];

async function countFalsePositives(file: string) {
  const flows = await scoreFile(getRealDataPath(file));
  const flagged = flows.filter(({ verdict }) => verdict !== 'benign');
  const attributedFlows = flows.filter(({ host, start }) => host !== null && start !== null);
  const flowsByHostHour = Map.groupBy(attributedFlows, ({ host, start }) => `${host} ${Math.floor(start / 3600e6)}`);
  return {
    flows: flows.length,
    flagged: flagged.length,
    hints: flows.filter(({ reasons }) => reasons.length > 0).length - flagged.length,
    groups: new Set(flagged.map(({ host, service, verdict }) => `${host} ${service} ${verdict}`)).size,
    hostHours: [...flowsByHostHour.values()].filter((hour) => new Set(hour.map(({ peer }) => peer)).size >= MIN_PEERS)
      .length,
  };
}

const results: Record<string, Awaited<ReturnType<typeof countFalsePositives>>> = {};
for (const file of FILES) results[path.basename(file)] = await countFalsePositives(file);
console.table(results);
const sumResults = (name: 'groups' | 'hostHours') =>
  Object.values(results).reduce((sum, result) => sum + result[name], 0);
const extrapolateToDay = (groupCount: number) =>
  Math.round((groupCount / sumResults('hostHours')) * HOST_HOURS_PER_DAY);
console.log(
  `${sumResults('groups')} false alert groups in ${sumResults('hostHours')} busy host-hours. For 2,000 hosts busy 8 hours a day: ` +
    `${extrapolateToDay(sumResults('groups'))} a day, and with 95% confidence under ${extrapolateToDay(POISSON_UPPER_LIMITS[sumResults('groups')] ?? Infinity)}`,
);
