import type { FlowBatch } from '../shared/flows/batch.ts';

function addColumns(first: ArrayLike<number>, second: ArrayLike<number>, sign: 1 | -1): Float64Array {
  const result = new Float64Array(first.length);
  for (let row = 0; row < result.length; row++) result[row] = first[row] + sign * second[row];
  return result;
}

/** Derives missing totals, start and duration in place, sets out-of-range values to NaN, and numbers the records. */
export function deriveMissingCounts({ length, numbers }: FlowBatch, precedingRowCount: number): void {
  if (numbers.start && numbers.end) numbers.duration ??= addColumns(numbers.end, numbers.start, -1);
  if (numbers.end && numbers.duration) numbers.start ??= addColumns(numbers.end, numbers.duration, -1);
  delete numbers.end;
  for (const unit of ['packets', 'bytes']) {
    const sent = numbers[`src_${unit}`];
    const received = numbers[`dst_${unit}`];
    if (sent && received) numbers[unit] ??= addColumns(sent, received, 1);
    const totals = numbers[unit];
    if (sent && totals && !received) numbers[`dst_${unit}`] = addColumns(totals, sent, -1);
  }
  for (const ports of [numbers.src_port, numbers.dst_port]) {
    for (let row = 0; ports && row < length; row++) if ((ports[row] & 0xffff) !== ports[row]) ports[row] = NaN;
  }
  for (const amounts of [numbers.duration, numbers.packets, numbers.bytes]) {
    for (let row = 0; amounts && row < length; row++) if (amounts[row] < 0) amounts[row] = NaN;
  }
  const recordNumbers = (numbers.record_number ??= new Float64Array(length));
  for (let row = 0; row < length; row++) recordNumbers[row] = precedingRowCount + row + 1;
}
