// Groups records from different files into conversations, by the rules that the meter and the sensors apply within one.
import { type FlowBatch, getNumber, getText } from '../../shared/flows/batch.ts';
import { DEFAULT_IDLE_TIMEOUT_US } from '../capture/meter.ts';
import { CLOSED_TIMEOUT_US } from '../capture/open-flows.ts';
import type { FlowSpan } from '../capture/packet-export.ts';
import { getRecordKind, type RecordKind } from './record-hashes.ts';

export const FLAG_COUNT_COLUMNS = ['syn_count', 'fin_count', 'rst_count'];

/** The columns that `readRecordKey` and `hashRecords` read. */
export const KEY_COLUMNS: ReadonlySet<string> = new Set([
  ...['src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto', 'sensor', 'record_id', 'start', 'duration'],
  ...['src_packets', 'dst_packets', 'packets', 'bytes', ...FLAG_COUNT_COLUMNS],
]);

/** What decides whether one file's record of a flow repeats or continues another's. */
export interface RecordKey extends Omit<FlowSpan, 'start' | 'duration'> {
  sourceId: number;
  /** The time of its source's first packet or row. */
  sourceStart: number;
  kind: RecordKind | null;
  sensor: string | null;
  /** The sensor's id for the connection. Null for a capture. */
  connectionId: string | null;
  start: number;
  end: number;
  /** -1 for a log's event without a connection record. */
  packets: number;
  sentPackets: number;
  hasSyn: boolean;
  /** True if it got further than a TCP handshake. */
  isEstablished: boolean;
  isClosed: boolean;
}

export function readRecordKey(batch: FlowBatch, row: number, sourceId: number, sourceStart = Infinity): RecordKey {
  const readNumber = (name: string): number | null => getNumber(batch.numbers[name], row);
  const kind = getRecordKind(batch, row);
  const start = readNumber('start') ?? NaN;
  const finCount = readNumber('fin_count') ?? 0;
  const isReset = (readNumber('rst_count') ?? 0) > 0;
  return {
    sourceId,
    sourceStart,
    kind,
    sensor: getText(batch.texts.sensor, row),
    connectionId: kind === 'log' ? getText(batch.texts.record_id, row) : null,
    src_ip: getText(batch.texts.src_ip, row) ?? '',
    src_port: readNumber('src_port'),
    dst_ip: getText(batch.texts.dst_ip, row) ?? '',
    dst_port: readNumber('dst_port'),
    proto: readNumber('proto') ?? NaN,
    start,
    end: start + Math.max(0, readNumber('duration') ?? 0),
    packets: readNumber('packets') ?? -1,
    sentPackets: readNumber('src_packets') ?? 0,
    hasSyn: (readNumber('syn_count') ?? 0) > 0,
    isEstablished: (readNumber('bytes') ?? 0) > 0 || finCount > 0 || isReset,
    isClosed: isReset || finCount >= 2,
  };
}

/** Equal for both directions of a connection. */
export function formatEndpoints({ proto, src_ip, src_port, dst_ip, dst_port, connectionId }: RecordKey): string {
  // A log's event may not state the protocol, and its id identifies the connection without it.
  return `${connectionId ?? proto} ${[`${src_ip} ${src_port}`, `${dst_ip} ${dst_port}`].sort().join(' ')}`;
}

export function isReversed(record: RecordKey, reference: RecordKey): boolean {
  return record.src_ip !== reference.src_ip || record.src_port !== reference.src_port;
}

/** How far two captures' times for the same packet may differ. */
const CLOCK_TOLERANCE_US = 1e6;
/** Unrelated captures can interleave conversations with equal endpoints. This many are candidates for a record. */
const MAX_OPEN_CONVERSATIONS = 8;

interface OpenConversation<Key> {
  records: Key[];
  /** The record that ends last. */
  latest: Key;
  sourceIds: Set<number>;
  isEstablished: boolean;
}

function belongsTo<Key extends RecordKey>(record: Key, conversation: OpenConversation<Key>): boolean {
  const { records, latest, sourceIds, isEstablished } = conversation;
  const { start } = records[0];
  // A capture that was running when the conversation began, and missed that, is of other traffic, as in a sandbox.
  const missedStart = record.sourceStart < start && record.start > start + CLOCK_TOLERANCE_US;
  if (record.kind === 'capture' && missedStart && !sourceIds.has(record.sourceId)) return false;
  const idleUs = record.start - latest.end;
  if (idleUs <= 0) return true;
  if (record.kind === 'log') return Math.min(record.packets, latest.packets) < 0 && idleUs <= DEFAULT_IDLE_TIMEOUT_US;
  if (sourceIds.has(record.sourceId) || (record.hasSyn && isEstablished)) return false;
  return idleUs <= (latest.isClosed ? CLOSED_TIMEOUT_US : DEFAULT_IDLE_TIMEOUT_US);
}

/** True if one capture has concurrent flows with these endpoints, such as ICMP messages of two types. */
function hasConcurrentFlows(sorted: RecordKey[]): boolean {
  const endBySource = new Map<number, number>();
  return sorted.some(({ kind, sourceId, start, end }) => {
    const previousEnd = endBySource.get(sourceId) ?? -Infinity;
    endBySource.set(sourceId, end);
    return kind === 'capture' && start <= previousEnd;
  });
}

/** Pairs the nth record of each source that starts at a given time. */
function groupByStart<Key extends RecordKey>(records: Key[]): Key[][] {
  const counts = new Map<string, number>();
  const groups = Map.groupBy(records, ({ sourceId, start }) => {
    const ordinal = counts.get(`${sourceId} ${start}`) ?? 0;
    counts.set(`${sourceId} ${start}`, ordinal + 1);
    return `${start} ${ordinal}`;
  });
  return [...groups.values()];
}

function splitIntoConversations<Key extends RecordKey>(records: Key[]): Key[][] {
  records.sort((a, b) => a.start - b.start || b.end - a.end || b.packets - a.packets);
  if (hasConcurrentFlows(records)) return groupByStart(records);
  const conversations: OpenConversation<Key>[] = [];
  for (const record of records) {
    let current = conversations.slice(-MAX_OPEN_CONVERSATIONS).findLast((open) => belongsTo(record, open));
    if (!current)
      conversations.push((current = { records: [], latest: record, sourceIds: new Set(), isEstablished: false }));
    current.records.push(record);
    current.sourceIds.add(record.sourceId);
    current.isEstablished ||= record.isEstablished;
    if (record.end > current.latest.end) current.latest = record;
  }
  // A log's counts are cumulative, so its record with the most packets is the final one.
  return conversations.map(({ records: members }) =>
    members[0].kind === 'log' ? members.sort((a, b) => b.packets - a.packets) : members,
  );
}

/**
 * Every record is in exactly one conversation. A conversation starts with its primary record: a capture's earliest, or
 * a log's final one. Among equal records, the order of `records` is kept.
 */
export function groupConversations<Key extends RecordKey>(records: Key[]): Key[][] {
  const buckets = Map.groupBy(records, (record) => `${record.kind} ${formatEndpoints(record)} ${record.sensor}`);
  return [...buckets.values()].flatMap(splitIntoConversations);
}
