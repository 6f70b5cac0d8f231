// Detection on the lab's held-out run, from captures (compared with ndpiReader), flow records and Zeek logs.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { computeMean } from '../../main/shared/sums.ts';
import { LAB_DIRECTORY, type Recording, requireRunRecordings } from '../lab/manifest.ts';
import { reduceToFlowRecords, scoreFile } from '../lab/score-file.ts';
import { formatZeekLog } from '../lab/zeek-log.ts';
import type { Row } from '../support/flow-rows.ts';
import { CACHE_DIRECTORY } from './measure.ts';

const MIN_PACKETS = 10;
const NDPI_VERDICTS = {
  tor: /\bTor\b/,
  vpn: /VPN|WireGuard|IPsec|PPTP|SoftEther|tinc/i,
  proxy: /SOCKS|Proxy|HTTP_Connect/i,
};
const SCORE_BANDS = [0, 0.1, 0.3, 0.5, 0.7, 0.9];

const formatPercentage = (count: number, totalCount: number) =>
  `${((100 * count) / totalCount).toFixed(1)}% of ${totalCount}`;
const isFlagged = ({ verdict }: Row) => verdict !== 'benign';

/** ndpiReader lists only the flows that it identifies. */
function scanWithNdpi(file: string) {
  const csvPath = path.join(CACHE_DIRECTORY, 'ndpi.csv');
  fs.mkdirSync(CACHE_DIRECTORY, { recursive: true });
  execFileSync('ndpiReader', ['-q', '-i', file, '-C', csvPath]);
  const [header, ...lines] = fs
    .readFileSync(csvPath, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));
  return lines.map((cells) => {
    const getCell = (name: string) => cells[header.indexOf(name)];
    const [verdict] = Object.entries(NDPI_VERDICTS).find(([, pattern]) => pattern.test(getCell('ndpi_proto'))) ?? [
      'benign',
    ];
    return { verdict, packets: Number(getCell('c_to_s_pkts')) + Number(getCell('s_to_c_pkts')) };
  });
}

async function evaluateRecording(recording: Recording) {
  const flows = await scoreFile(recording.file);
  const records = await scoreFile(recording.file, reduceToFlowRecords);
  const ndpi = scanWithNdpi(recording.file);
  const log = path.join(CACHE_DIRECTORY, 'zeek.json');
  fs.writeFileSync(log, formatZeekLog(flows));
  return { ...recording, flows, records, ndpi, zeek: await scoreFile(log) };
}

type RecordingResult = Awaited<ReturnType<typeof evaluateRecording>>;
type InputKind = 'flows' | 'records' | 'ndpi' | 'zeek';

function summariseTunnelDetection(results: RecordingResult[]) {
  const isCorrect = ({ verdict }: Row) => verdict === results[0].verdict;
  const listLongFlows = (inputKind: InputKind) =>
    results.flatMap((result) => result[inputKind]).filter(({ packets }) => packets >= MIN_PACKETS);
  const formatFlowRecall = (inputKind: InputKind) =>
    formatPercentage(listLongFlows(inputKind).filter(isCorrect).length, listLongFlows('flows').length);
  const formatRecordingRecall = (inputKind: InputKind) =>
    formatPercentage(results.filter((result) => result[inputKind].some(isCorrect)).length, results.length);
  return {
    flows: formatFlowRecall('flows'),
    'flows, nDPI': formatFlowRecall('ndpi'),
    recordings: formatRecordingRecall('flows'),
    'recordings, nDPI': formatRecordingRecall('ndpi'),
    'from flow records': formatRecordingRecall('records'),
    'from Zeek': formatRecordingRecall('zeek'),
  };
}

function countFalsePositives(results: RecordingResult[]) {
  const countFlagged = (inputKind: InputKind) =>
    results.flatMap((result) => result[inputKind]).filter(isFlagged).length;
  return {
    flows: results.flatMap(({ flows }) => flows).length,
    Nightjar: countFlagged('flows'),
    nDPI: countFlagged('ndpi'),
    'flow records': countFlagged('records'),
    Zeek: countFlagged('zeek'),
  };
}

/** Evaluated on each recording's largest flow. */
function summariseCategories(results: RecordingResult[]) {
  const grades = results.map(({ flows, workload }) => {
    const { category } = flows.reduce((a, b) => (b.bytes > a.bytes ? b : a));
    return category === workload ? 'right' : (category ?? 'unknown') === 'unknown' ? 'unknown' : 'wrong';
  });
  return Object.fromEntries(
    ['right', 'unknown', 'wrong'].map((grade) => [grade, grades.filter((candidate) => candidate === grade).length]),
  );
}

/** For each score band, counts the tunnels and the flagged flows with the correct verdict. */
function computeCalibration(results: RecordingResult[], inputKind: 'flows' | 'records') {
  const flows = results.flatMap((result) => result[inputKind].map((flow): Row => ({ ...flow, truth: result.verdict })));
  const bands = Map.groupBy(flows, ({ score }) => SCORE_BANDS.findLast((minScore) => score >= minScore));
  return SCORE_BANDS.map((minScore) => {
    const band = bands.get(minScore) ?? [];
    return {
      from: minScore,
      flows: band.length,
      'mean score': band.length > 0 ? computeMean(band.map(({ score }) => score)).toFixed(2) : '',
      tunnels: band.filter(({ truth }) => truth !== 'benign').length,
      'flagged rightly': band.filter((flow) => isFlagged(flow) && flow.verdict === flow.truth).length,
    };
  });
}

function printGroupedTable(
  results: RecordingResult[],
  key: 'kind' | 'workload',
  summarise: (group: RecordingResult[]) => object,
) {
  console.table(
    Object.fromEntries(
      [...Map.groupBy(results, (result) => result[key])].map(([name, group]) => [name, summarise(group)]),
    ),
  );
}

if (!fs.existsSync(path.join(LAB_DIRECTORY, 'held-out'))) {
  const options = ['--held-out', '--seed', '24', '--seconds', '65', '--parallel', '20'];
  execFileSync(process.execPath, [path.join(import.meta.dirname, '../lab/run.ts'), ...options], { stdio: 'inherit' });
}
const results: RecordingResult[] = [];
for (const recording of requireRunRecordings('held-out')) results.push(await evaluateRecording(recording));
const tunnels = results.filter(({ verdict }) => verdict !== 'benign');
console.log(`Tunnels given the right verdict (flows of ${MIN_PACKETS} packets or more)`);
printGroupedTable(tunnels, 'kind', summariseTunnelDetection);
console.log('False alerts in ordinary flows');
printGroupedTable(
  results.filter(({ verdict }) => verdict === 'benign'),
  'kind',
  countFalsePositives,
);
console.log('The category of each tunnel recording');
printGroupedTable(tunnels, 'workload', summariseCategories);
for (const inputKind of ['flows', 'records'] as const) {
  console.log(`Scores against the truth, from ${inputKind === 'flows' ? 'captures' : 'flow records'}`);
  console.table(computeCalibration(results, inputKind));
}
