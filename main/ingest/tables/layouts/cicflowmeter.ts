import type { FlowBatch } from '../../../shared/flows/batch.ts';
import { FEATURES } from '../../../shared/flows/features.ts';
import {
  createFieldMap,
  type Layout,
  type LayoutField,
  type RowReporter,
  SECOND_US,
  type TableProducer,
  toHeaderKey,
} from '../layout.ts';
import { parseNumber } from '../numbers.ts';
import type { TableHead } from '../raw-table.ts';
import { ENDPOINT_ALIASES } from './generic.ts';

/** The 2018 builds and the Python port shorten each word of a header. */
const ABBREVIATIONS: Record<string, string> = {
  Total: 'Tot',
  Packet: 'Pkt',
  Packets: 'Pkts',
  Length: 'Len',
  Bytes: 'Byts',
  Count: 'Cnt',
  Variance: 'Var',
};

/** Headers of CIC-IDS2017 and CSE-CIC-IDS2018 that are not regular abbreviations. */
const HEADER_ALIASES: Record<string, string> = {
  fwd_packets: 'Total Fwd Packets|Tot Fwd Pkts',
  bwd_packets: 'Total Backward Packets|Tot Bwd Pkts',
  fwd_payload: 'Total Length of Fwd Packets|TotLen Fwd Pkts|Fwd Packets Length Total',
  bwd_payload: 'Total Length of Bwd Packets|TotLen Bwd Pkts|Bwd Packets Length Total',
  len_min: 'Min Packet Length',
  len_max: 'Max Packet Length',
  cwr_count: 'CWE Flag Count',
  packet_size_mean: 'Pkt Size Avg|Avg Packet Size',
  fwd_segment_mean: 'Avg Fwd Segment Size|Fwd Seg Size Avg',
  bwd_segment_mean: 'Avg Bwd Segment Size|Bwd Seg Size Avg',
  fwd_bulk_bytes: 'Fwd Avg Bytes/Bulk|Fwd Byts/b Avg',
  fwd_bulk_packets: 'Fwd Avg Packets/Bulk|Fwd Pkts/b Avg',
  fwd_bulk_rate: 'Fwd Avg Bulk Rate|Fwd Blk Rate Avg',
  bwd_bulk_bytes: 'Bwd Avg Bytes/Bulk|Bwd Byts/b Avg',
  bwd_bulk_packets: 'Bwd Avg Packets/Bulk|Bwd Pkts/b Avg',
  bwd_bulk_rate: 'Bwd Avg Bulk Rate|Bwd Blk Rate Avg',
  fwd_init_window: 'Init_Win_bytes_forward|Init Fwd Win Byts|Init Fwd Win Bytes',
  bwd_init_window: 'Init_Win_bytes_backward|Init Bwd Win Byts|Init Bwd Win Bytes',
  fwd_data_packets: 'act_data_pkt_fwd|Fwd Act Data Packets',
  fwd_header_min: 'min_seg_size_forward',
};

/** The statistics that a flow's own duration and counts are copied from. */
const IDENTITY_COLUMN_BY_STATISTIC: Record<string, string> = {
  flow_duration: 'duration',
  fwd_packets: 'src_packets',
  bwd_packets: 'dst_packets',
  fwd_payload: 'src_bytes',
  bwd_payload: 'dst_bytes',
};

const STATISTIC_FIELDS = createFieldMap(
  Object.fromEntries(
    FEATURES.map(({ name, header }) => {
      const abbreviated = header.replace(/\w+/g, (word) => ABBREVIATIONS[word] ?? word);
      return [
        [name, header, abbreviated, HEADER_ALIASES[name] ?? name].join('|'),
        { key: name, isRequired: name in IDENTITY_COLUMN_BY_STATISTIC },
      ];
    }),
  ),
);
const IDENTITY_FIELDS = createFieldMap({ ...ENDPOINT_ALIASES, 'Flow ID': 'record_id' });

/** Three years. A larger idle time is an epoch timestamp. */
const MAX_IDLE_US = 1e14;
const IDLE_AND_ACTIVE_FEATURES = FEATURES.map(({ name }) => name).filter((name) => /^(idle|active)_/.test(name));

export const STATISTICS_VISIBILITY_NOTE =
  'Flow statistics hold no payload: no handshake, server name or cell size. Tunnels show only by a relay list, ' +
  'a port, their shape or a trained model; no alerts does not mean no tunnels.';

export function copyIdentityColumns({ numbers }: FlowBatch): void {
  for (const [statistic, name] of Object.entries(IDENTITY_COLUMN_BY_STATISTIC)) {
    if (numbers[statistic]) numbers[name] = numbers[statistic].slice();
  }
}

/** Some producers write -1 for a missing value. */
export function replaceMinusOneWithNaN({ numbers }: FlowBatch, names: string[]): void {
  for (const name of names) numbers[name]?.forEach((value, row, column) => value === -1 && (column[row] = NaN));
}

/** CICFlowMeter reads the start of an ARP frame as the addresses 8.6.0.1 and 8.0.6.4. */
function clearArpAddresses(
  { length, texts: { src_ip: source, dst_ip: destination } }: FlowBatch,
  reporter: RowReporter,
): void {
  const sourceCode = source?.values.indexOf('8.6.0.1') ?? -1;
  const destinationCode = destination?.values.indexOf('8.0.6.4') ?? -1;
  if (!source || !destination || sourceCode < 0 || destinationCode < 0) return;
  for (let row = 0; row < length; row++) {
    if (source.codes[row] !== sourceCode || destination.codes[row] !== destinationCode) continue;
    source.codes[row] = destination.codes[row] = -1;
    reporter.warn('Rows from 8.6.0.1 to 8.0.6.4 are ARP that CICFlowMeter misread; they are kept without addresses.');
  }
}

function findTimestampIdleRows({ length, numbers }: FlowBatch): number[] {
  const idle = numbers.idle_max ?? numbers.idle_mean ?? numbers.idle_std ?? numbers.idle_min;
  const rows: number[] = [];
  for (let row = 0; idle && row < length; row++) if (idle[row] > MAX_IDLE_US) rows.push(row);
  return rows;
}

function createJavaLayout(): Layout {
  let isFaultyBuild = false;
  return {
    format: 'CICFlowMeter',
    visibilityNote: STATISTICS_VISIBILITY_NOTE,
    fields: new Map([...IDENTITY_FIELDS, ...STATISTIC_FIELDS]),
    byteBasis: 'payload',
    dateOrder: 'day-first',
    postprocess(batch, reporter) {
      copyIdentityColumns(batch);
      replaceMinusOneWithNaN(batch, ['fwd_init_window', 'bwd_init_window']);
      clearArpAddresses(batch, reporter);
      const timestampRows = findTimestampIdleRows(batch);
      // In a table from a faulty build, the other rows' values are wrong as well. A few rows may be from another table.
      isFaultyBuild ||= timestampRows.length > batch.length / 100;
      if (!isFaultyBuild && timestampRows.length === 0) return;
      for (const column of IDLE_AND_ACTIVE_FEATURES.flatMap((name) => batch.numbers[name] ?? [])) {
        if (isFaultyBuild) column.fill(NaN);
        else for (const row of timestampRows) column[row] = NaN;
      }
      reporter.warn('Idle holds dates, a fault of some CICFlowMeter builds, so Idle and Active are left out.');
    },
  };
}

function getSampleValues({ headers, sample }: TableHead, name: string): number[] {
  const column = headers.findIndex((header) => STATISTIC_FIELDS.get(toHeaderKey(header))?.key === name);
  return sample.map((cells) => parseNumber(cells[column] ?? '') ?? NaN);
}

/** The Python port measures whole frames, so it never has a short packet; nor does it write a Flow ID. */
function isPythonPort(keys: Set<string>, tableHead: TableHead): boolean {
  const minLengths = getSampleValues(tableHead, 'len_min').filter((length) => !Number.isNaN(length));
  const measuresFrames = minLengths.length > 0 && minLengths.every((length) => length >= 28);
  return measuresFrames && keys.has('srcip') && keys.has('flowbytss') && !keys.has('flowid');
}

/** Versions of the Python port write seconds or microseconds. A row's packet rate shows which. */
function inferPythonTimeScale(tableHead: TableHead): number {
  const [durations, rates, packets] = ['flow_duration', 'fwd_packet_rate', 'fwd_packets'].map((name) =>
    getSampleValues(tableHead, name),
  );
  const ticksPerSecond = durations.map((duration, row) => (duration * rates[row]) / packets[row]);
  return ticksPerSecond.some((ticks) => ticks > 0.5 && ticks < 2) ? SECOND_US : 1;
}

/** The Python port writes 0 for the statistics of a single inter-arrival time. */
function clearSingleGapStatistics({ length, numbers }: FlowBatch): void {
  const { fwd_packets: forward, bwd_packets: backward } = numbers;
  for (const [name, column] of Object.entries(numbers)) {
    if (!column || !forward || !backward || !/^([fb]wd_)?iat_[a-z]+$/.test(name)) continue;
    for (let row = 0; row < length; row++) {
      const packetCount = (name[0] === 'b' ? 0 : forward[row]) + (name[0] === 'f' ? 0 : backward[row]);
      if (packetCount === 2 && column[row] === 0) column[row] = NaN;
    }
  }
}

/**
 * Only the Python port's counts and times match CICFlowMeter's. Its sizes, flags and deviations keep their own headers.
 */
function createPythonLayout(tableHead: TableHead): Layout {
  const scale = inferPythonTimeScale(tableHead);
  const compatibleFields = [...STATISTIC_FIELDS].flatMap(([header, field]): [string, LayoutField][] => {
    if (/^flow_duration$|iat_(mean|max|min|total)$/.test(field.key)) return [[header, { ...field, scale }]];
    return /^[fb]wd_packets$|packet_rate$/.test(field.key) ? [[header, field]] : [];
  });
  const frameFields = createFieldMap({ totlen_fwd_pkts: 'src_bytes', totlen_bwd_pkts: 'dst_bytes' });
  return {
    format: 'Python cicflowmeter',
    visibilityNote: STATISTICS_VISIBILITY_NOTE,
    fields: new Map([...IDENTITY_FIELDS, ...compatibleFields, ...frameFields]),
    byteBasis: 'frame',
    postprocess(batch) {
      copyIdentityColumns(batch);
      clearSingleGapStatistics(batch);
    },
  };
}

export const cicflowmeterProducer: TableProducer = {
  detectLayout(keys, tableHead) {
    const statistics = [...keys].filter((key) => STATISTIC_FIELDS.has(key));
    if (statistics.length < 3) return undefined;
    return isPythonPort(keys, tableHead) ? createPythonLayout(tableHead) : createJavaLayout();
  },
};
