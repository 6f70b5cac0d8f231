// Makes the stored flows what they would be if the remaining sources had been one file.
import { addsTraffic, computeNewFractions, isEstimate } from '../../../ingest/reconcile/coverage.ts';
import { remeterConversations, type RemeteredFlows } from '../../../ingest/reconcile/remeter.ts';
import type { JobContext } from '../../../platform/job-context.ts';
import type { OverlapCounts } from '../../../shared/flows/ingest-stats.ts';
import type { Database } from '../../../storage/database.ts';
import {
  replaceStoredRecords,
  saveAbsorbedFlows,
  saveSourceStarts,
  type StoredRecord,
} from '../../../storage/flow-records.ts';
import { deleteSegments, findSegment, type FlowFiles, listSegments, type Segment } from '../../../storage/segments.ts';
import { getSource } from '../../../storage/sources.ts';
import type { Staging } from '../../../storage/staging.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { selectContextSegments } from '../context-segments.ts';
import { loadScoringConfig } from '../scoring-config.ts';
import { type ExistingFlow, findRecords, type LocatedRecord, type Scope } from './find-records.ts';
import { FlowFileReader } from './flow-file-reader.ts';
import { locateCaptures } from './locate-captures.ts';
import { moveFlowReferences } from './move-flows.ts';
import { type Change, type Plan, planChanges } from './plan-changes.ts';
import type { ReconcileRequest } from './request.ts';
import { type SegmentEdit, SegmentRewriter } from './segment-rewriter.ts';

const MAX_SEGMENT_FLOWS = 1 << 15;

export interface SourceOverlap extends OverlapCounts {
  /** How many of the flows that it continues or completes are flagged. */
  flagged: number;
  /** How many of them it overlaps in part, where the packets could not be read again. */
  estimated: number;
}

export interface Reconciliation {
  /** The added and the rewritten segments, sorted by `firstId`. */
  segments: Segment[];
  recordFiles: FlowFiles[];
  /** By added source. Absent if all of its flows are new. */
  overlaps: Map<number, SourceOverlap>;
  /** The id of the flow that a staged row has become. */
  resolveStagedId(id: number): number;
  /** False if another job has changed what this was computed from. Call it inside the transaction. */
  isCurrent(): boolean;
  /** Call it inside the transaction, after the added sources are saved and before any is deleted. */
  apply(): void;
}

function readSourcesRevision(db: Database): unknown {
  return db.prepare("SELECT count(*) || ' ' || total(id) FROM sources").pluck().get();
}

function listSegmentEdits({ changes, absorbed }: Plan): SegmentEdit[] {
  const edits = new Map<Segment, SegmentEdit>();
  const getEdit = ({ segment, state }: ExistingFlow): SegmentEdit => {
    const edit = edits.get(segment) ?? {
      segment,
      isStaged: state === 'staged',
      changes: new Map(),
      deletedRows: new Set(),
    };
    edits.set(segment, edit);
    return edit;
  };
  for (const flow of absorbed.keys())
    if (flow.state !== 'removed') getEdit(flow).deletedRows.add(flow.id - flow.segment.firstId);
  for (const change of changes) {
    const { target } = change;
    if (target) getEdit(target).changes.set(target.id - target.segment.firstId, change);
  }
  return [...edits.values()]
    .filter((edit) => edit.deletedRows.size > 0 || [...edit.changes.values()].some(({ isRepeat }) => !isRepeat))
    .sort((a, b) => a.segment.firstId - b.segment.firstId);
}

/** Copies the records that are only a segment's rows to record files, before those rows are merged or deleted. */
async function stageRecords(
  staging: Staging,
  reader: FlowFileReader,
  changes: Change[],
  getFlowId: (change: Change) => number,
): Promise<{ records: StoredRecord[]; recordFiles: FlowFiles[] }> {
  const all = changes
    .filter(({ records }) => records.length > 1)
    .flatMap((change) => change.records.map((record) => ({ record, flowId: getFlowId(change) })));
  const isSegmentRow = ({ file, flow }: LocatedRecord): boolean => file === flow.segment;
  const records: StoredRecord[] = [];
  const recordFiles: FlowFiles[] = [];
  for (const [file, members] of Map.groupBy(all, ({ record }) => record.file)) {
    if (!isSegmentRow(members[0].record)) {
      for (const { record, flowId } of members) records.push({ flowId, file, row: record.row });
      continue;
    }
    const batch = await reader.readRows(members.map(({ record }) => record));
    const recordFile = await staging.addRecords(file.sourceId, batch, file.firstId);
    recordFiles.push(recordFile);
    members.forEach(({ flowId }, row) => records.push({ flowId, file: recordFile, row }));
  }
  return { records, recordFiles };
}

function countOverlaps(changes: Change[], flagged: Set<Change>, remetered: RemeteredFlows): Map<number, SourceOverlap> {
  const overlaps = new Map<number, SourceOverlap>();
  for (const change of changes) {
    const fractions = computeNewFractions(change.records);
    const isEstimated = fractions.some(isEstimate) && !remetered.rows.has(change.records);
    change.records.forEach(({ flow, sourceId }, index) => {
      if (flow.state !== 'staged' || flow === change.target) return;
      const overlap = overlaps.get(sourceId) ?? { repeated: 0, joined: 0, flagged: 0, estimated: 0 };
      overlaps.set(sourceId, overlap);
      if (!addsTraffic(fractions[index])) return void overlap.repeated++;
      overlap.joined++;
      overlap.flagged += Number(flagged.has(change) && change.owner.sourceId !== sourceId);
      overlap.estimated += Number(isEstimated);
    });
  }
  return overlaps;
}

function createScope(
  db: Database,
  { added = [], removedSourceIds = [], removedSegments = [], amendedFlowIds = [] }: ReconcileRequest,
): Scope {
  const stored = listSegments(db);
  const removedFiles = new Set(removedSegments.map(({ flowFile }) => flowFile));
  const removed = stored.filter(
    ({ sourceId, flowFile }) => removedSourceIds.includes(sourceId) || removedFiles.has(flowFile),
  );
  return { added, stored, amendedFlowIds, removedSourceIds, removedSegments: new Set(removed) };
}

/** Stages the files for a commit that adds and removes what `request` names. It changes nothing that is stored. */
export async function reconcileSources(
  workspace: Workspace,
  staging: Staging,
  request: ReconcileRequest,
  jobContext: JobContext = {},
): Promise<Reconciliation> {
  const { db } = workspace;
  const revision = readSourcesRevision(db);
  const scope = createScope(db, request);
  const staged = scope.added.flatMap(({ segments }) => segments);
  const reader = new FlowFileReader(staging.resolvePath);
  for (const { segments, onlyBatch } of scope.added) if (onlyBatch) reader.preload(segments[0], onlyBatch);
  const { records, sharedFlowIds } = await findRecords(db, reader, scope, jobContext.signal);
  const plan = planChanges(records);
  const { changes, absorbed } = plan;
  const isUnchanged = (segments: Segment[], current = listSegments(db)): boolean => {
    const scoreFiles = new Set(current.map(({ scoreFile }) => scoreFile));
    const expected = [...segments, ...(request.removedSegments ?? [])];
    return readSourcesRevision(db) === revision && expected.every(({ scoreFile }) => scoreFiles.has(scoreFile));
  };
  if (changes.length === 0) {
    const apply = (): void => {
      saveSourceStarts(db, scope.added);
      replaceStoredRecords(db, sharedFlowIds, []);
    };
    return {
      segments: staged,
      recordFiles: [],
      overlaps: new Map(),
      resolveStagedId: (id) => id,
      isCurrent: () => isUnchanged([]),
      apply,
    };
  }

  const rebuilt = changes.filter(({ isRepeat }) => !isRepeat);
  const captures = await locateCaptures(db, rebuilt, scope.added);
  const remetered = await remeterConversations(
    rebuilt.map((change) => change.records),
    captures,
    jobContext,
  );
  const rewriter = new SegmentRewriter(staging, reader, await loadScoringConfig(workspace), remetered);
  const edits = listSegmentEdits(plan);
  for (const [index, edit] of edits.entries()) {
    jobContext.signal?.throwIfAborted();
    jobContext.onProgress?.({ stage: 'Merging overlapping flows', fraction: index / edits.length });
    await rewriter.editSegment(edit);
  }
  const ownerless = changes.filter(({ target }) => !target);
  for (const [sourceId, sourceChanges] of Map.groupBy(ownerless, ({ owner }) => owner.sourceId))
    while (sourceChanges.length > 0) await rewriter.appendSegment(sourceId, sourceChanges.splice(0, MAX_SEGMENT_FLOWS));

  const edited = new Set(edits.map(({ segment }) => segment));
  const involvedIds = new Set(rebuilt.flatMap((change) => change.records.map(({ sourceId }) => sourceId)));
  const isContext = (segment: Segment): boolean =>
    involvedIds.has(segment.sourceId) && !edited.has(segment) && !scope.removedSegments.has(segment);
  const context = [
    ...staged.filter(isContext),
    ...selectContextSegments([...staged, ...rewriter.writtenSegments], scope.stored.filter(isContext)),
  ];
  const addedNames = new Map(scope.added.map(({ id, name }) => [id, name]));
  const rewritten = await rewriter.finalize(context, (id) => addedNames.get(id) ?? getSource(db, id).name);
  const getFlowId = (change: Change): number => rewriter.flowIds.get(change) ?? Number(change.target?.id);
  const { records: storedRecords, recordFiles } = await stageRecords(staging, reader, changes, getFlowId);

  const replaced = edits.flatMap(({ segment, isStaged }) => (isStaged ? [] : segment));
  const changedIds = changes.flatMap((change) =>
    change.records.flatMap(({ flow }) => (flow.state === 'staged' ? [] : flow.id)),
  );
  const allMoves = [
    ...Array.from(absorbed, ([{ id, segment, state }, change]) => ({
      oldId: id,
      id: getFlowId(change),
      sourceId: segment.sourceId,
      state,
    })),
    ...[...rewriter.renumberedIds].flatMap(([{ segment, isStaged }, ids]) =>
      Array.from(ids, ([oldId, id]) => ({
        oldId,
        id,
        sourceId: segment.sourceId,
        state: isStaged ? 'staged' : 'stored',
      })),
    ),
  ];
  const moves = allMoves.filter(({ state }) => state !== 'staged');
  const newIds = new Map(allMoves.map(({ oldId, id }) => [oldId, id]));
  return {
    segments: [...staged.filter((segment) => !edited.has(segment)), ...rewritten].sort((a, b) => a.firstId - b.firstId),
    recordFiles,
    overlaps: countOverlaps(changes, rewriter.flaggedChanges, remetered),
    resolveStagedId: (id) => newIds.get(id) ?? id,
    isCurrent() {
      const current = listSegments(db);
      return isUnchanged(replaced, current) && changedIds.every((id) => findSegment(current, id));
    },
    apply() {
      saveSourceStarts(db, scope.added);
      replaceStoredRecords(db, sharedFlowIds.union(new Set(changedIds)), storedRecords);
      moveFlowReferences(db, moves);
      saveAbsorbedFlows(
        db,
        moves.flatMap(({ oldId, sourceId, state }) => (state === 'stored' ? { flowId: oldId, sourceId } : [])),
      );
      deleteSegments(db, replaced);
    },
  };
}
