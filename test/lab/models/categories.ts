import { MIN_WINDOW_PROBABILITY } from '../../../main/detection/builtin/category.ts';
import type { ModelSpec } from '../../../main/detection/builtin/model.ts';
import {
  computeWindowFeatures,
  TOR_CATEGORY,
  TUNNEL_CATEGORY,
} from '../../../main/detection/builtin/window-features.ts';
import { findColumn, readTable } from '../../../main/ingest/tables/whole-table.ts';
import { type FlowBatch, getText } from '../../../main/shared/flows/batch.ts';
import type { Category } from '../../../main/shared/flows/verdicts.ts';
import { getRealDataPath } from '../../support/real-data.ts';
import type { Recording } from '../manifest.ts';
import {
  createExampleFactory,
  LAB_ORIGIN,
  type ModelDefinition,
  SYNTHETIC_ORIGIN,
  TOR_CREDIT,
  type TrainingExample,
} from './model-definition.ts';

const TOR_LABELS: Record<string, Category> = {
  AUDIO: 'audio-streaming',
  BROWSING: 'browsing',
  CHAT: 'chat',
  MAIL: 'email',
  'FILE-TRANSFER': 'file-transfer',
  P2P: 'p2p',
  VIDEO: 'video-streaming',
  VOIP: 'voip',
};

/** A Tor or I2P flow with a smaller fraction of the client's bytes is network maintenance, not workload. */
const MIN_WORKLOAD_FRACTION = 0.15;
const BULK_WORKLOADS = ['file-transfer', 'video-streaming', 'p2p'];

/**
 * Labels each window: the workload while it ran, `unknown` before it started, and null if the window spans its start.
 */
function labelWindows(recording: Recording, windows: FlowBatch) {
  const getValue = (name: string, row: number) => windows.numbers[name]?.[row] ?? NaN;
  const rows = Array.from({ length: windows.length }, (_, row) => row);
  const isDuringWorkload = (row: number) => getValue('start', row) >= recording.from;
  const sumPayloadBytes = (selectedRows: number[]) =>
    selectedRows.reduce((sum, row) => sum + getValue('fwd_payload', row) + getValue('bwd_payload', row), 0);
  const flows = Map.groupBy(rows.filter(isDuringWorkload), (row) => getValue('flow_row', row));
  const minBytes =
    recording.verdict === 'proxy' ? 0 : MIN_WORKLOAD_FRACTION * sumPayloadBytes(rows.filter(isDuringWorkload));
  return rows.map((row) => {
    if (!isDuringWorkload(row))
      return getValue('start', row) + getValue('flow_duration', row) < recording.from ? 'unknown' : null;
    return sumPayloadBytes(flows.get(getValue('flow_row', row)) ?? []) >= minBytes ? recording.workload : 'unknown';
  });
}

/** Simulates the same windows on a link that is `speedFactor` times faster than the lab's. */
function scaleLinkSpeed(windows: FlowBatch, speedFactor: number): FlowBatch {
  const getColumnFactor = (name: string) => {
    if (/(packets|payload|rate)$/.test(name)) return speedFactor;
    return name.endsWith('iat_mean') ? 1 / speedFactor : name.endsWith('iat_std') ? speedFactor ** -0.5 : 1;
  };
  const scaled = Object.entries(windows.numbers).map(([name, column]) => [
    name,
    column?.map((value) => value * getColumnFactor(name)),
  ]);
  return { ...windows, numbers: Object.fromEntries(scaled) };
}

function extractWindowExamples(modelSpec: ModelSpec, recording: Recording, flows: FlowBatch): TrainingExample[] {
  const windows = flows.windows?.['10s'] as FlowBatch;
  const labels = labelWindows(recording, windows);
  const buildExamples = (batch: FlowBatch, origin: string) =>
    labels.flatMap((label, row) => {
      const features = label && computeWindowFeatures(batch, row, modelSpec);
      return features ? [createExampleFactory(recording, label)(features, origin)] : [];
    });
  const fasterExamples = BULK_WORKLOADS.includes(recording.workload)
    ? [3, 10].flatMap((speedFactor) => buildExamples(scaleLinkSpeed(windows, speedFactor), SYNTHETIC_ORIGIN))
    : [];
  return [...buildExamples(windows, LAB_ORIGIN), ...fasterExamples.filter(({ label }) => label !== 'unknown')];
}

const COMMON_FIELDS = {
  settings: { rounds: 45, rate: 0.25, maxDepth: 5, featureShare: 0.4 },
  threshold: { probability: MIN_WINDOW_PROBABILITY, fallbackClass: 'unknown' },
};
const LIMITS = [
  'It is an estimate from packet timing, never a reading of content. It is not proof of what a person did.',
  'It has seen one activity at a time, and knows only these eight.',
];

export const torCategory: ModelDefinition = {
  ...COMMON_FIELDS,
  modelSpec: TOR_CATEGORY,
  purpose: 'Estimates what travels inside Tor, from the timing of a 10 s window.',
  data:
    `${TOR_CREDIT}, split by connection, and the lab’s Tor and obfs4. ` +
    'The variations are the lab’s other tunnels, and its bulk transfers at 3 and 10 times their speed.',
  limits: [
    ...LIMITS,
    'ISCXTor2016 holds the applications of 2016, and only two long connections each of file transfer, P2P and video. Split by connection, those three are often confused.',
  ],
  extractExamples(recording, flows) {
    const examples = recording.verdict === 'benign' ? [] : extractWindowExamples(TOR_CATEGORY, recording, flows);
    return recording.verdict === 'tor'
      ? examples
      : examples.map((example) => ({ ...example, origin: SYNTHETIC_ORIGIN }));
  },
  async loadExtraExamples() {
    const { batch, columns } = await readTable(getRealDataPath('flows/tor-categories.csv.gz'));
    const labels = batch.texts[findColumn(columns, 'label').key];
    return Array.from({ length: batch.length }, (_, row) => {
      const features = computeWindowFeatures(batch, row, TOR_CATEGORY);
      const ports = [batch.numbers.src_port?.[row], batch.numbers.dst_port?.[row]].sort().join();
      const label = TOR_LABELS[getText(labels, row) ?? ''];
      return features && label ? [{ features, label, group: ports, origin: 'ISCXTor2016' }] : [];
    }).flat();
  },
};

export const tunnelCategory: ModelDefinition = {
  ...COMMON_FIELDS,
  modelSpec: TUNNEL_CATEGORY,
  purpose: 'Estimates what travels inside a VPN, a proxy or I2P, from the timing and sizes of a 10 s window.',
  data: 'The lab’s VPNs, proxies and I2P. The variations are their bulk transfers at 3 and 10 times the speed.',
  limits: [
    ...LIMITS,
    'The lab’s workloads imitate applications. Expect lower scores on real ones, on which it has not been measured.',
  ],
  extractExamples: (recording, flows) =>
    ['vpn', 'proxy', 'i2p'].includes(recording.verdict) ? extractWindowExamples(TUNNEL_CATEGORY, recording, flows) : [],
};
