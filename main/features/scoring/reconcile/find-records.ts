import { DEFAULT_IDLE_TIMEOUT_US } from '../../../ingest/capture/meter.ts';
import { readRecordKey, type RecordKey } from '../../../ingest/reconcile/conversations.ts';
import { findRowsByHash, HashIndex, hashRecords, listRecordKinds } from '../../../ingest/reconcile/record-hashes.ts';
import type { FlowBatch } from '../../../shared/flows/batch.ts';
import { formatCount } from '../../../shared/format/format.ts';
import type { Database } from '../../../storage/database.ts';
import { computeTimeRange } from '../../../storage/duckdb/segment-files.ts';
import { listSharedFlowIds, listStoredRecords, readSourceStarts } from '../../../storage/flow-records.ts';
import { findSegment, type FlowFiles, saveLastEnd, type Segment } from '../../../storage/segments.ts';
import { listSources } from '../../../storage/sources.ts';
import type { FlowFileReader, RowLocation } from './flow-file-reader.ts';
import type { StagedSource } from './request.ts';

/** Their keys are held in memory. */
const MAX_OVERLAPPING_RECORDS = 4_000_000;

/** A staged or stored flow, before the commit. */
export interface ExistingFlow {
  id: number;
  segment: Segment;
  state: 'staged' | 'stored' | 'removed';
  /** Including the records that the commit removes. */
  recordCount: number;
  /** True if its row no longer reflects all of its records. */
  isOutdated?: boolean;
}

export interface LocatedRecord extends RecordKey, RowLocation {
  flow: ExistingFlow;
}

export interface Scope {
  added: StagedSource[];
  /** Sorted by `firstId`. */
  stored: Segment[];
  removedSegments: Set<Segment>;
  removedSourceIds: number[];
  amendedFlowIds: number[];
}

function mayShareConversations(a: Segment, b: Segment): boolean {
  const startsInTime = (earlier: Segment, later: Segment): boolean =>
    (later.firstStart ?? -Infinity) <= (earlier.lastEnd ?? Infinity) + DEFAULT_IDLE_TIMEOUT_US;
  return startsInTime(a, b) && startsInTime(b, a);
}

/** The stored segments with the same kind of records as an added one, within the idle timeout of it. */
function listNearbySegments(db: Database, { added, stored, removedSegments }: Scope): Segment[] {
  if (added.every(({ kinds }) => kinds.length === 0)) return [];
  const kindsBySource = new Map(
    listSources(db).map(({ id, ingestStats }) => [id, listRecordKinds(ingestStats.format)]),
  );
  return stored.filter(
    (segment) =>
      !removedSegments.has(segment) &&
      added.some(
        ({ kinds, segments }) =>
          kinds.some((kind) => kindsBySource.get(segment.sourceId)?.includes(kind)) &&
          segments.some((staged) => mayShareConversations(staged, segment)),
      ),
  );
}

function assertWithinLimit(recordCount: number): void {
  if (recordCount > MAX_OVERLAPPING_RECORDS)
    throw new Error(
      `more than ${formatCount(MAX_OVERLAPPING_RECORDS)} records overlap with each other or with stored ones: import fewer files at a time`,
    );
}

/** Where the records of stored flows are, without those that the commit removes. */
function locateStoredRecords(
  db: Database,
  flows: ExistingFlow[],
  scope: Scope,
): (RowLocation & { flow: ExistingFlow })[] {
  const flowIds = flows.map(({ id }) => id);
  const recordsByFlow = Map.groupBy(listStoredRecords(db, flowIds), ({ flowId }) => flowId);
  return flows.flatMap((flow) => {
    const { id, segment, state } = flow;
    const records: RowLocation[] = recordsByFlow.get(id) ?? [];
    if (!records.some(({ file }) => file.sourceId === segment.sourceId))
      records.unshift({ file: segment, row: id - segment.firstId });
    flow.recordCount = records.length;
    const isRemoved = (sourceId: number): boolean =>
      scope.removedSourceIds.includes(sourceId) || (state === 'removed' && sourceId === segment.sourceId);
    return records.flatMap(({ file, row }) => (isRemoved(file.sourceId) ? [] : { file, row, flow }));
  });
}

/**
 * The records that may share a conversation with an added record or did with a removed one, stored ones first.
 * `sharedFlowIds` are the stored flows that lose a record.
 */
export async function findRecords(
  db: Database,
  reader: FlowFileReader,
  scope: Scope,
  signal?: AbortSignal,
): Promise<{ records: LocatedRecord[]; sharedFlowIds: Set<number> }> {
  const index = new HashIndex(scope.added);
  const sharedFlowIds = listSharedFlowIds(db, [...scope.removedSegments], scope.removedSourceIds);
  const amendedIds = new Set(scope.amendedFlowIds);
  const flowIds = sharedFlowIds.union(amendedIds);
  for (const segment of listNearbySegments(db, scope)) {
    signal?.throwIfAborted();
    const batch = await reader.readColumns(segment);
    if (segment.lastEnd === null) saveLastEnd(db, segment, computeTimeRange(batch).lastEnd ?? null);
    for (const row of findRowsByHash(hashRecords(batch), index)) flowIds.add(segment.firstId + row);
    assertWithinLimit(2 * (flowIds.size - sharedFlowIds.size));
  }
  const flows = [...flowIds].flatMap((id): ExistingFlow[] => {
    const segment = findSegment(scope.stored, id);
    return segment
      ? [
          {
            id,
            segment,
            state: scope.removedSegments.has(segment) ? 'removed' : 'stored',
            recordCount: 1,
            isOutdated: amendedIds.has(id),
          },
        ]
      : [];
  });

  const records: LocatedRecord[] = [];
  const sourceStarts = new Map([...readSourceStarts(db), ...scope.added.map(({ id, start }) => [id, start] as const)]);
  const readKey = (batch: FlowBatch, row: number, { sourceId }: FlowFiles): RecordKey =>
    readRecordKey(batch, row, sourceId, sourceStarts.get(sourceId) ?? Infinity);
  const sharedHashes = index.findDuplicates();
  assertWithinLimit(2 * sharedHashes.size);
  for (const [file, locations] of Map.groupBy(locateStoredRecords(db, flows, scope), (location) => location.file)) {
    const batch = await reader.readColumns(file);
    const hashes = hashRecords(batch);
    for (const location of locations) {
      sharedHashes.add(hashes[location.row]);
      records.push(Object.assign(readKey(batch, location.row, file), location));
    }
  }
  sharedHashes.delete(NaN);
  for (const { segments, hashes } of sharedHashes.size > 0 ? scope.added : []) {
    for (const [segmentIndex, segmentHashes] of hashes.entries()) {
      const segment = segments[segmentIndex];
      const rows = findRowsByHash(segmentHashes, sharedHashes);
      if (rows.length === 0) continue;
      const batch = await reader.readColumns(segment);
      for (const row of rows) {
        const flow: ExistingFlow = { id: segment.firstId + row, segment, state: 'staged', recordCount: 1 };
        records.push(Object.assign(readKey(batch, row, segment), { file: segment, row, flow }));
      }
    }
  }
  return { records, sharedFlowIds };
}
