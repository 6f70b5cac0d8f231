import type { FlowBatch } from '../../shared/flows/batch.ts';
import { gatherRows, replaceRows, RowSelection, selectRows } from '../gather-rows.ts';
import type { ReadOptions, Source } from '../reader.ts';
import { groupConversations, readRecordKey, type RecordKey } from './conversations.ts';
import { mergeConversations } from './merge-conversations.ts';
import { findRowsByHash, HashIndex, hashRecords, type RecordKind } from './record-hashes.ts';
import { remeterConversations } from './remeter.ts';
import { SourceStartFinder } from './source-start.ts';

export interface SourceBatches {
  source: Source;
  kinds: RecordKind[];
  batches: FlowBatch[];
}

interface BatchRecord extends RecordKey {
  batchIndex: number;
  row: number;
}

function findConversations(sources: SourceBatches[]): BatchRecord[][] {
  const hashed = sources.map(({ kinds, batches }) => ({
    kinds,
    hashes: batches.map((batch) => (kinds.length > 0 ? hashRecords(batch) : new Float64Array())),
  }));
  const duplicates = new HashIndex(hashed).findDuplicates();
  const sourceStarts = sources.map(
    ({ batches }) =>
      batches.reduce((finder, batch) => finder.addBatch(batch), new SourceStartFinder()).start ?? Infinity,
  );
  const records = sources
    .flatMap(({ batches }, sourceId) =>
      batches.map((batch, index) => ({ batch, sourceId, hashes: hashed[sourceId].hashes[index] })),
    )
    .flatMap(({ batch, sourceId, hashes }, batchIndex) =>
      findRowsByHash(hashes, duplicates).map((row) => ({
        ...readRecordKey(batch, row, sourceId, sourceStarts[sourceId]),
        batchIndex,
        row,
      })),
    );
  return groupConversations(records).filter(({ length }) => length > 1);
}

/**
 * Reconciles sources that are held in memory. Returns their batches with one flow for each conversation, in the place
 * of its primary record.
 */
export async function reconcileBatches(sources: SourceBatches[], options: ReadOptions): Promise<FlowBatch[]> {
  const conversations = findConversations(sources);
  const batches = sources.flatMap((source) => source.batches);
  if (conversations.length === 0) return batches;
  const captures = new Map(sources.map(({ source }, sourceId) => [sourceId, source]));
  const selection = new RowSelection();
  const loaded = conversations.map((records) => {
    const rows = records.map(({ batchIndex, row }) => (selection.add(batchIndex, row), selection.rows.length - 1));
    return { records, rows, ownerRow: rows[0] };
  });
  const remetered = await remeterConversations(conversations, captures, options);
  const merged = mergeConversations(gatherRows(batches, selection), loaded, remetered);
  const primaries = Map.groupBy(conversations.keys(), (index) => conversations[index][0].batchIndex);
  const absorbed = Map.groupBy(
    conversations.flatMap((records) => records.slice(1)),
    ({ batchIndex }) => batchIndex,
  );
  return batches.flatMap((batch, batchIndex) => {
    if (!primaries.has(batchIndex) && !absorbed.has(batchIndex)) return batch;
    const indexes = primaries.get(batchIndex) ?? [];
    const targetRows = indexes.map((index) => conversations[index][0].row);
    const absorbedRows = new Set(absorbed.get(batchIndex)?.map(({ row }) => row));
    const keptRows = [...Array(batch.length).keys()].filter((row) => !absorbedRows.has(row));
    if (keptRows.length === 0) return [];
    return selectRows(
      indexes.length > 0 ? replaceRows(batch, selectRows(merged, indexes), targetRows) : batch,
      keptRows,
    );
  });
}
