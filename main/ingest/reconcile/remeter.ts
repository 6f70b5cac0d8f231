// Reads the packets of conversations that span several captures again, as one stream, so that each becomes exactly the
// flow that an uncut capture gives.
import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { Datagram } from '../capture/datagram.ts';
import { Meter } from '../capture/meter.ts';
import { createFlowMatcher, type FlowSpan } from '../capture/packet-export.ts';
import { readDatagrams } from '../capture/read-capture.ts';
import { describeDatagram } from '../capture/repeat-filter.ts';
import { gatherRows } from '../gather-rows.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { openInput } from '../input.ts';
import { normalizeBatch } from '../normalize/normalize.ts';
import type { ReadOptions, Source } from '../reader.ts';
import { formatEndpoints, readRecordKey, type RecordKey } from './conversations.ts';
import { computeNewFractions } from './coverage.ts';

export interface SourceSpan extends FlowSpan {
  sourceId: number;
  start: number;
  duration: number;
}

/** Consecutive time ranges that cover a conversation, each with the capture to read it from. Their ends may coincide. */
export function listSourceSpans(records: RecordKey[]): SourceSpan[] {
  let coveredUntil = -Infinity;
  return records.flatMap(({ sourceId, src_ip, src_port, dst_ip, dst_port, proto, start, end }) => {
    if (end <= coveredUntil && (start < coveredUntil || start === records[0].start)) return [];
    const spanStart = Math.max(start, coveredUntil);
    coveredUntil = end;
    return { sourceId, src_ip, src_port, dst_ip, dst_port, proto, start: spanStart, duration: end - spanStart };
  });
}

/**
 * Returns a filter for each capture in turn. It accepts the datagrams of `spans`, except those at a span's boundary
 * that an earlier capture had.
 */
function createSpanFilterFactory(): (spans: FlowSpan[]) => (datagram: Datagram) => boolean {
  const firstSeenIn = new Map<string, FlowSpan[]>();
  return (spans) => {
    const isInSpan = createFlowMatcher(spans);
    const boundaries = new Set(spans.flatMap(({ start, duration }) => [start, Number(start) + Number(duration)]));
    return (datagram) => {
      if (!isInSpan(datagram)) return false;
      if (!boundaries.has(datagram.time)) return true;
      const description = describeDatagram(datagram);
      if (!firstSeenIn.has(description)) firstSeenIn.set(description, spans);
      return firstSeenIn.get(description) === spans;
    };
  };
}

export interface RemeteredFlows {
  batch: FlowBatch;
  /** The row of each conversation that could be read again. */
  rows: Map<RecordKey[], number>;
}

async function meterSpans(
  spans: SourceSpan[],
  captures: Map<number, Source>,
  options: ReadOptions,
): Promise<FlowBatch> {
  const createFilter = createSpanFilterFactory();
  const meter = new Meter({ requiredColumns: options.requiredColumns });
  const sorted = spans.toSorted((a, b) => a.start - b.start);
  for (const [sourceId, sourceSpans] of Map.groupBy(sorted, (span) => span.sourceId)) {
    const { path, name } = captures.get(sourceId) as Source;
    options.onProgress?.({ stage: `Joining the flows that continue in ${name}` });
    const filter = createFilter(sourceSpans);
    const onDatagram = (datagram: Datagram): void => (filter(datagram) ? meter.addDatagram(datagram) : undefined);
    await readDatagrams(await openInput(path, name), new IngestCounters(), { signal: options.signal }, { onDatagram });
  }
  return normalizeBatch(gatherRows([...meter.flush()].filter(({ length }) => length > 0)));
}

function describeExtent(record: RecordKey, end: number): string {
  return `${formatEndpoints(record)} ${record.start} ${end}`;
}

/** True if records that overlap in time hold different directions, which consecutive spans cannot cover. */
function isSplitByDirection(records: RecordKey[]): boolean {
  const fractions = computeNewFractions(records);
  let coveredUntil = -Infinity;
  return records.some(({ start, end }, index) => {
    const { sent, received } = fractions[index];
    const overlaps = start < coveredUntil;
    coveredUntil = Math.max(coveredUntil, end);
    return overlaps && Math.max(sent, received) === 1;
  });
}

/** True for a conversation whose packets are in consecutive captures. */
export function spansCaptures(records: RecordKey[]): boolean {
  return records[0].kind === 'capture' && listSourceSpans(records).length > 1 && !isSplitByDirection(records);
}

/** Skips a conversation if one of its captures is not in `captures`, or if its packets do not form one whole flow. */
export async function remeterConversations(
  conversations: RecordKey[][],
  captures: Map<number, Source>,
  options: ReadOptions,
): Promise<RemeteredFlows> {
  const readable = conversations.filter(
    (records) => spansCaptures(records) && listSourceSpans(records).every(({ sourceId }) => captures.has(sourceId)),
  );
  const batch =
    readable.length > 0 ? await meterSpans(readable.flatMap(listSourceSpans), captures, options) : gatherRows([]);
  const flows = Array.from({ length: batch.length }, (_, row) => readRecordKey(batch, row, 0));
  const rowByExtent = new Map(flows.map((flow, row) => [describeExtent(flow, flow.end), row]));
  const rows = new Map<RecordKey[], number>();
  for (const records of readable) {
    const end = records.reduce((latest, record) => Math.max(latest, record.end), -Infinity);
    const row = rowByExtent.get(describeExtent(records[0], end));
    if (row !== undefined) rows.set(records, row);
  }
  return { batch, rows };
}
