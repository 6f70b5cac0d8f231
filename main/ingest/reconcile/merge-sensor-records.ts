import { createTextColumn, type FlowBatch, getNumber, getText } from '../../shared/flows/batch.ts';
import { type EventColumns, mergeEvents } from '../../shared/flows/events.ts';
import { gatherRows, RowSelection } from '../gather-rows.ts';
import { mergeObservations } from '../logs/event-joiner.ts';
import type { Observations } from '../logs/logged-flow.ts';

export function getEventColumns({ numbers, texts }: FlowBatch, row: number): EventColumns {
  return { events: getText(texts.events, row), events_dropped: getNumber(numbers.events_dropped, row) };
}

/**
 * Merges two sensor log records of the same flows, row by row. The record with more packets is the primary one (the
 * connection record), and the other supplies its missing values.
 */
export function mergeSensorRecords(earlier: FlowBatch, later: FlowBatch): FlowBatch {
  const getPacketCount = ({ numbers }: FlowBatch, row: number): number => getNumber(numbers.packets, row) ?? -1;
  const isAlert = ({ texts }: FlowBatch, row: number): boolean => getText(texts.sensor_alert, row) !== null;
  const primaryPicks = new RowSelection();
  const secondaryPicks = new RowSelection();
  for (let row = 0; row < earlier.length; row++) {
    // Only an alert record may list the server as the source.
    const hasBetterEndpoints = isAlert(earlier, row) && !isAlert(later, row);
    const primaryIndex = Number(
      (getPacketCount(later, row) - getPacketCount(earlier, row) || Number(hasBetterEndpoints)) > 0,
    );
    primaryPicks.add(primaryIndex, row);
    secondaryPicks.add(1 - primaryIndex, row);
  }
  const [merged, secondary] = [primaryPicks, secondaryPicks].map((picks) => gatherRows([earlier, later], picks));
  merged.numbers.start = merged.numbers.start?.map((start, row) =>
    getPacketCount(merged, row) < 0 ? (getNumber(earlier.numbers.start, row) ?? start) : start,
  );
  const names = Object.keys(merged.texts).filter((name) => name !== 'events');
  const getRowTexts = ({ texts }: FlowBatch, row: number): Observations => {
    const observed: Observations = {};
    for (const name of names) observed[name] = getText(texts[name], row);
    return observed;
  };
  const rows = Array.from({ length: merged.length }, (_, row) => {
    const observed = getRowTexts(merged, row);
    mergeObservations(observed, getRowTexts(secondary, row));
    return observed;
  });
  for (const name of names) merged.texts[name] = createTextColumn(rows.map((observed) => observed[name]));
  if (merged.texts.events) {
    const columns = rows.map((_, row) => mergeEvents(getEventColumns(earlier, row), getEventColumns(later, row)));
    merged.texts.events = createTextColumn(columns.map(({ events }) => events));
    merged.numbers.events_dropped = Float64Array.from(columns, ({ events_dropped: count }) => count ?? NaN);
  }
  return merged;
}
