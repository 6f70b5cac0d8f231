import { createIndexRange, gatherValues } from '../../ml/dataset.ts';
import type { FlowBatch, TextColumn, WindowCut } from '../../shared/flows/batch.ts';
import { FEATURE_NAMES } from '../../shared/flows/features.ts';

/** The features that supply a window's duration and counts, as in a CICFlowMeter table. */
const COUNT_FEATURES = {
  duration: 'flow_duration',
  src_packets: 'fwd_packets',
  dst_packets: 'bwd_packets',
  src_bytes: 'fwd_payload',
  dst_bytes: 'bwd_payload',
};

/** The columns to request from a reader, so that `splitIntoWindowRows` returns `keys`. */
export function listColumnsForCut(keys: string[], cut: WindowCut | null): string[] {
  return cut ? [cut, ...keys, ...Object.values(COUNT_FEATURES)] : keys;
}

/** Each window's address: from `own`, or from `other` if the window is reversed. */
function selectWindowAddresses(
  own: TextColumn,
  other: TextColumn,
  flows: Int32Array,
  reversed: ArrayLike<number>,
): TextColumn {
  const codes = flows.map((flow, row) => (reversed[row] ? own.values.length + other.codes[flow] : own.codes[flow]));
  return { codes, values: [...own.values, ...other.values] };
}

/**
 * Returns the batch's windows for `cut` as rows, with each row's flow. Only captures have windows; other batches are
 * returned unchanged.
 */
export function splitIntoWindowRows(batch: FlowBatch, cut: WindowCut | null): { rows: FlowBatch; flows: Int32Array } {
  const windows = cut && batch.windows?.[cut];
  if (!windows) return { rows: batch, flows: createIndexRange(batch.length) };
  const flows = new Int32Array(windows.numbers.flow_row ?? []);
  const { reversed = [] } = windows.numbers;
  const rows: FlowBatch = { length: windows.length, numbers: { ...windows.numbers }, texts: {}, lists: {} };
  for (const [name, statistic] of Object.entries(COUNT_FEATURES)) rows.numbers[name] = windows.numbers[statistic];
  for (const [name, column] of Object.entries(batch.numbers)) {
    if (column && !FEATURE_NAMES.has(name)) rows.numbers[name] ??= gatherValues(column, flows);
  }
  for (const [name, column] of Object.entries(batch.texts)) {
    rows.texts[name] = column && { ...column, codes: gatherValues(column.codes, flows) };
  }
  for (const [own, other] of [
    ['src', 'dst'],
    ['dst', 'src'],
  ]) {
    const address = batch.texts[`${own}_ip`];
    const otherAddress = batch.texts[`${other}_ip`];
    rows.texts[`${own}_ip`] = address && otherAddress && selectWindowAddresses(address, otherAddress, flows, reversed);
    // CICFlowMeter writes port 0 where a protocol has none.
    const getPort = (flow: number, row: number): number =>
      batch.numbers[`${reversed[row] ? other : own}_port`]?.[flow] || 0;
    rows.numbers[`${own}_port`] = Float64Array.from(flows, getPort);
  }
  return { rows, flows };
}
