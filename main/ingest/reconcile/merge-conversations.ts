import { createTextColumn, type FlowBatch, getText, type WindowCut } from '../../shared/flows/batch.ts';
import { mergeEvents } from '../../shared/flows/events.ts';
import { gatherRows, RowSelection, selectRows } from '../gather-rows.ts';
import { FLAG_COUNT_COLUMNS, isReversed, type RecordKey } from './conversations.ts';
import { addsTraffic, computeNewFractions } from './coverage.ts';
import { getEventColumns, mergeSensorRecords } from './merge-sensor-records.ts';
import type { RemeteredFlows } from './remeter.ts';

/** A conversation's records, and their rows in one batch. */
export interface LoadedConversation {
  records: RecordKey[];
  rows: number[];
  /** The row of the record whose source the flow is listed under. */
  ownerRow: number;
}

/** Merges each group's rows in pairs, until one row remains for each. */
function mergeLogRows(batch: FlowBatch, groups: number[][]): FlowBatch {
  if (groups.every(({ length }) => length === 1)) return selectRows(batch, groups.flat());
  const earlierRows: number[] = [];
  const laterRows: number[] = [];
  const selection = new RowSelection();
  const nextGroups = groups.map((rows) => {
    const nextRows: number[] = [];
    for (let index = 0; index < rows.length; index += 2) {
      nextRows.push(selection.rows.length);
      if (index + 1 === rows.length) selection.add(0, rows[index]);
      else {
        selection.add(1, earlierRows.length);
        earlierRows.push(rows[index]);
        laterRows.push(rows[index + 1]);
      }
    }
    return nextRows;
  });
  const pairs = mergeSensorRecords(selectRows(batch, earlierRows), selectRows(batch, laterRows));
  return mergeLogRows(gatherRows([batch, pairs], selection), nextGroups);
}

/** Sets `merged`'s row to the sum of the conversation's counts, without those that repeat an earlier record's. */
function sumCounts(
  merged: FlowBatch,
  mergedRow: number,
  batch: FlowBatch,
  { records, rows }: LoadedConversation,
): void {
  const totals = new Map<string, number>();
  const addCount = (name: string, sourceName: string, row: number, fraction: number): void =>
    void totals.set(name, (totals.get(name) ?? 0) + Math.round((batch.numbers[sourceName]?.[row] ?? NaN) * fraction));
  computeNewFractions(records).forEach((fraction, index) => {
    const [sender, receiver] = isReversed(records[index], records[0]) ? ['dst', 'src'] : ['src', 'dst'];
    for (const unit of ['packets', 'bytes']) {
      for (const name of [`${sender}_${unit}`, unit]) addCount(name, `src_${unit}`, rows[index], fraction.sent);
      for (const name of [`${receiver}_${unit}`, unit]) addCount(name, `dst_${unit}`, rows[index], fraction.received);
    }
    for (const name of FLAG_COUNT_COLUMNS)
      addCount(name, name, rows[index], Math.max(fraction.sent, fraction.received));
  });
  totals.set('duration', records.reduce((end, record) => Math.max(end, record.end), -Infinity) - records[0].start);
  for (const [name, total] of totals) merged.numbers[name]?.fill(total, mergedRow, mergedRow + 1);
}

/** Sets each flow's events and final state from the rows in `groups`, which are in time order. */
function mergeObservedColumns(merged: FlowBatch, batch: FlowBatch, groups: number[][]): void {
  if (batch.texts.events) {
    const columns = groups.map((rows) => rows.map((row) => getEventColumns(batch, row)).reduce(mergeEvents));
    merged.texts.events = createTextColumn(columns.map(({ events }) => events));
    merged.numbers.events_dropped = Float64Array.from(columns, ({ events_dropped: count }) => count ?? NaN);
  }
  if (!batch.texts.conn_state) return;
  const states = groups.map((rows, mergedRow) => {
    const recordStates = rows.map((row) => getText(batch.texts.conn_state, row));
    const isAnswered = rows.length > 1 && merged.numbers.dst_packets?.[mergedRow] !== 0;
    return isAnswered ? recordStates.findLast((state) => state !== null && state !== 'unanswered') : recordStates[0];
  });
  merged.texts.conn_state = createTextColumn(states);
}

/**
 * Adds up captures' records without their packets. The flow has the windows and events of all of them, and the first one's
 * handshake and packet statistics.
 */
function mergeCaptureRows(batch: FlowBatch, conversations: LoadedConversation[]): FlowBatch {
  const merged = selectRows(
    batch,
    conversations.map(({ rows }) => rows[0]),
  );
  const contributingRows: number[][] = [];
  const contributors = conversations.flatMap((conversation, mergedRow) => {
    const { records, rows } = conversation;
    const fractions = computeNewFractions(records);
    if (fractions.slice(1).some(addsTraffic)) sumCounts(merged, mergedRow, batch, conversation);
    contributingRows.push(rows.filter((_, index) => index === 0 || addsTraffic(fractions[index])));
    return rows
      .filter((_, index) => index === 0 || (addsTraffic(fractions[index]) && !isReversed(records[index], records[0])))
      .map((row) => ({ row, mergedRow }));
  });
  mergeObservedColumns(merged, batch, contributingRows);
  const { windows = {} } = selectRows(
    batch,
    contributors.map(({ row }) => row),
  );
  for (const [cut, cutWindows] of Object.entries(windows)) {
    cutWindows.numbers.flow_row = cutWindows.numbers.flow_row?.map((index) => contributors[index].mergedRow);
    (merged.windows ??= {})[cut as WindowCut] = cutWindows;
  }
  return merged;
}

/** Returns one flow for each conversation, in order. */
export function mergeConversations(
  batch: FlowBatch,
  conversations: LoadedConversation[],
  remetered: RemeteredFlows,
): FlowBatch {
  const logs: LoadedConversation[] = [];
  const captures: LoadedConversation[] = [];
  const selection = new RowSelection();
  for (const conversation of conversations) {
    const remeteredRow = remetered.rows.get(conversation.records);
    if (remeteredRow !== undefined) selection.add(0, remeteredRow);
    else if (conversation.records[0].kind === 'log') selection.add(1, logs.push(conversation) - 1);
    else selection.add(2, captures.push(conversation) - 1);
  }
  const logRows = logs.map(({ rows }) => rows);
  const merged = gatherRows(
    [remetered.batch, mergeLogRows(batch, logRows), mergeCaptureRows(batch, captures)],
    selection,
  );
  if (batch.texts.resolved_name) {
    const names = conversations.map(({ rows }) =>
      rows.map((row) => getText(batch.texts.resolved_name, row)).find(Boolean),
    );
    merged.texts.resolved_name = createTextColumn(names);
  }
  // These columns refer to the source that the flow is listed under.
  merged.numbers.record_number = Float64Array.from(
    conversations,
    ({ ownerRow }) => batch.numbers.record_number?.[ownerRow] ?? NaN,
  );
  for (const name of ['record_id', 'sensor'].filter((column) => batch.texts[column]))
    merged.texts[name] = createTextColumn(conversations.map(({ ownerRow }) => getText(batch.texts[name], ownerRow)));
  return merged;
}
