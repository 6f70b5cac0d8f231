import type { TableColumn } from '../../ingest/tables/column-plan.ts';
import { hasDistinctValues } from '../../ml/classifier.ts';
import type { FlowBatch, NumberColumn, TextColumn } from '../../shared/flows/batch.ts';
import { IDENTITY_COLUMNS, SCORE_COLUMNS } from '../../shared/flows/columns.ts';
import { CONNECTION_STATES } from '../../shared/flows/events.ts';
import { FEATURES } from '../../shared/flows/features.ts';
import type { EncodedLabels } from './labelled-table.ts';

export interface FeatureExclusion {
  reason: string;
  columns: string[];
}

const REASONS = {
  identifier: 'identifies a row or a connection',
  address: 'an address names a machine, not what it does',
  sourcePort: 'a source port names a connection, not what it does',
  clock: 'a clock time tells when a class was recorded',
  pauses: 'early CICFlowMeter builds wrote the date of the capture here',
  order: 'follows the order of the rows',
  machine: 'tells which machine or path made the traffic',
  build: 'differs from one CICFlowMeter build to the next',
  label: 'another label, or a verdict',
  mirror: 'mirrors the target, so it is taken for another label',
  recording: 'says which recording a row came from',
  events: 'names what a connection carried, and only some formats have it',
  constant: 'holds one value, or none',
};

/** A column that identifies the capture. It is the default group column. */
export const CAPTURE_COLUMN_NAME = /^(capture|pcap|recording|trace|scenario|file|source_file)(_?(name|id|file))?$/;
export const LABEL_COLUMN_NAME =
  /^(?!.*flow_label)(.*_)?(labels?|class|(sub_?)?category|target|verdict|prediction|ground_truth)(_(\d+|name|id|encoded|binary|source))?$|^(is_)?(attack|malicious|benign|threat|tor|vpn|darknet)(_(cat|type|name|family))?$|^(traffic_)?(sub_?)?type$|^application$/;

const NAME_RULES: [RegExp, string][] = [
  [/^(id|uid|uuid|index|idx|no|row|seq|pk_seq_id|unnamed(_\d+)?|record_number|[sd]tcpb)$|_id$/, REASONS.identifier],
  [
    /^(src|dst|source|dest|destination|client|server)_?(ip|addr|address|mac|host)|^[sd]addr$|^(ip|mac)$/,
    REASONS.address,
  ],
  [/^(src|source|client)_?port$|^sport$/, REASONS.sourcePort],
  [
    /^(start|end|ts|time|[sl]time|date|datetime|hour|day)$|timestamp|^(start|end)_time|(first|last)_seen/,
    REASONS.clock,
  ],
  [/(^|_)[sd]?ttl(_|$)|_init_window$|^fwd_header_min$|^sensor$|vlan/, REASONS.machine],
  [/^[fb]wd_(subflow|bulk)_/, REASONS.build],
  [CAPTURE_COLUMN_NAME, REASONS.recording],
  [LABEL_COLUMN_NAME, REASONS.label],
];

const MEASURED = new Set([...FEATURES.map(({ name }) => name), ...Object.keys(IDENTITY_COLUMNS), 'app', 'proto_name']);
const ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|[\da-f]{0,4}([:-][\da-f]{0,4}){5,7}|[\da-f:]*::[\da-f:]*)$/i;
const DATE = /^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b|^\d{1,2}:\d\d/;
/** Below these, a column could rise with the rows or match the target by chance, or be all that a table has to offer. */
const MIN_ROWS = 50;
const MIN_COLUMNS = 10;
const MAX_MIRROR_VALUES = 256;

/** `FlowID`, `Flow ID` and `flow.id` as `flow_id`. */
export function toSnakeCase(header: string): string {
  const words = header
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  return words?.join('_') ?? '';
}

/** From 2001 to 2040, in seconds or any finer unit. */
function isEpochTime(value: number): boolean {
  return [1, 1e3, 1e6, 1e9].some((unit) => value >= 1e9 * unit && value < 2.2e9 * unit);
}

function detectNumericLeak(values: NumberColumn): string | undefined {
  if (values.length < MIN_ROWS) return undefined;
  if (values.some(isEpochTime) && values.every((value) => !value || isEpochTime(value))) return REASONS.clock;
  let rises = 0;
  for (let row = 1; row < values.length; row++) {
    if (values[row] > values[row - 1] && Number.isInteger(values[row])) rises++;
    else if (row - rises > values.length / 50) return undefined;
  }
  return REASONS.order;
}

function detectTextLeak({ codes, values }: TextColumn): string | undefined {
  const sample = values.slice(0, 100);
  const matchesMajority = (pattern: RegExp): boolean =>
    sample.filter((value) => pattern.test(value)).length > sample.length / 2;
  if (matchesMajority(ADDRESS)) return REASONS.address;
  if (matchesMajority(DATE)) return REASONS.clock;
  return codes.length >= MIN_ROWS && values.length > codes.length / 2 ? REASONS.identifier : undefined;
}

/** True if `determinant` has few distinct values, and each determines the value of `dependent`. */
function isFunctionalDependency(
  determinant: ArrayLike<number>,
  dependent: ArrayLike<number>,
  labels: Int32Array,
): boolean {
  const seen = new Map<number, number>();
  for (let row = 0; row < labels.length; row++) {
    if (labels[row] < 0) continue;
    if (!seen.has(determinant[row])) seen.set(determinant[row], dependent[row]);
    if (
      !Object.is(seen.get(determinant[row]), dependent[row]) ||
      seen.size > Math.min(MAX_MIRROR_VALUES, labels.length / 10)
    )
      return false;
  }
  return true;
}

/** A table's own `conn_state` or `events` has other values than Nightjar's, and is an ordinary column. */
function isEventColumn({ texts }: FlowBatch, key: string): boolean {
  const values = texts[key]?.values;
  if (key === 'conn_state') return !!values?.every((value) => CONNECTION_STATES.some((state) => state === value));
  if (key === 'events') return !!values?.every((value) => value.startsWith('[{"type":'));
  return key === 'events_dropped' || key === 'resolved_name';
}

/** The reason that the column would leak the label, or undefined. */
export function detectLeak(
  batch: FlowBatch,
  { key }: TableColumn,
  target: EncodedLabels,
  columnCount: number,
): string | undefined {
  const name = toSnakeCase(key);
  const nameReason = NAME_RULES.find(([pattern]) => pattern.test(name))?.[1];
  if (nameReason) return nameReason;
  if (isEventColumn(batch, key)) return REASONS.events;
  if (name.replace(/_source$/, '') in SCORE_COLUMNS && name !== 'service_source' && name !== 'service')
    return REASONS.label;
  const numbers = batch.numbers[key];
  const texts = batch.texts[key];
  const values = numbers ?? texts?.codes ?? [];
  if (/^(idle|active)_/.test(name) && numbers?.every((value) => Number.isNaN(value))) return REASONS.pauses;
  if (!hasDistinctValues(values)) return REASONS.constant;
  if (MEASURED.has(key)) return undefined;
  const leak = texts ? detectTextLeak(texts) : numbers && detectNumericLeak(numbers);
  if (leak || batch.length < MIN_ROWS || columnCount < MIN_COLUMNS) return leak;
  const { codes } = target;
  return isFunctionalDependency(values, codes, codes) || isFunctionalDependency(codes, values, codes)
    ? REASONS.mirror
    : undefined;
}
