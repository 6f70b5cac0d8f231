import { readFlows } from '../../main/ingest/read-flows.ts';
import type { ReadOptions, Source } from '../../main/ingest/reader.ts';
import { type FlowBatch, getList, getNumber, getText } from '../../main/shared/flows/batch.ts';

export type Row = ReturnType<typeof JSON.parse>;

/** Converts a batch to one object per row, with null for missing values. */
export function toRows({ length, numbers, texts, lists }: FlowBatch) {
  return Array.from({ length }, (_, row) => {
    const cells: Row = {};
    for (const name in numbers) cells[name] = getNumber(numbers[name], row);
    for (const name in texts) cells[name] = getText(texts[name], row);
    for (const name in lists) cells[name] = [...(getList(lists[name], row) ?? [])];
    return cells;
  });
}

export async function readFlowFile(file: string | Source, options?: ReadOptions) {
  const batches: FlowBatch[] = [];
  const ingestStats = await readFlows(file, (batch) => void batches.push(batch), options);
  return { flows: batches.flatMap(toRows), batches, ingestStats };
}
