import type { WindowCut } from '../shared/flows/batch.ts';
import type { Database } from './database.ts';

/** The immutable files of one batch of a source's flows. Paths are relative to the workspace. */
export interface FlowFiles {
  firstId: number;
  length: number;
  sourceId: number;
  flowFile: string;
  /** Null for a cut that produced no windows. */
  windowFiles: Partial<Record<WindowCut, string | null>>;
  scoreFile?: string;
}

/** Flows with consecutive ids. Rescoring replaces the score file; feeds and reconciliation replace whole segments. */
export interface Segment extends FlowFiles {
  scoreFile: string;
  /** Identifies the relay lists, settings and models that produced the scores. */
  scoredWith: string;
  /** Why the promoted model was not applied. */
  modelSkipped?: string | null;
  flagged: number;
  firstStart: number | null;
  lastStart: number | null;
  /** The latest `start` plus `duration`, if known. */
  lastEnd?: number | null;
}

/** Sorted by `firstId`, optionally for one source. */
export function listSegments(db: Database, sourceId: number | null = null): Segment[] {
  return db
    .prepare<object, Omit<Segment, 'windowFiles'> & { windowFiles: string }>(
      `SELECT first_id AS firstId, length, source_id AS sourceId, flow_file AS flowFile, window_files AS windowFiles,
         score_file AS scoreFile, scored_with AS scoredWith, flagged, first_start AS firstStart, last_start AS lastStart,
         model_skipped AS modelSkipped, last_end AS lastEnd
       FROM segments WHERE :sourceId IS NULL OR source_id = :sourceId ORDER BY first_id`,
    )
    .all({ sourceId })
    .map((row) => ({ ...row, windowFiles: JSON.parse(row.windowFiles) as Segment['windowFiles'] }));
}

/** Inserts segments, or updates the scores of existing ones. */
export function saveSegments(db: Database, segments: Segment[]): void {
  const save = db.prepare(
    `INSERT INTO segments VALUES
       (:firstId, :length, :sourceId, :flowFile, :windowFiles, :scoreFile, :scoredWith, :flagged, :firstStart, :lastStart,
        :modelSkipped, :lastEnd)
     ON CONFLICT DO UPDATE SET score_file = :scoreFile, scored_with = :scoredWith, flagged = :flagged,
       model_skipped = :modelSkipped`,
  );
  for (const segment of segments)
    save.run({ modelSkipped: null, lastEnd: null, ...segment, windowFiles: JSON.stringify(segment.windowFiles) });
}

/** For a segment that an earlier release wrote without it. */
export function saveLastEnd(db: Database, { flowFile }: Segment, lastEnd: number | null): void {
  db.prepare('UPDATE segments SET last_end = ? WHERE flow_file = ?').run(lastEnd, flowFile);
}

export function deleteSegments(db: Database, segments: Segment[]): void {
  const remove = db.prepare('DELETE FROM segments WHERE first_id = ?');
  for (const { firstId } of segments) remove.run(firstId);
}

/** `segments` must be sorted by `firstId`. */
export function findSegment(segments: Segment[], id: number): Segment | undefined {
  let low = 0;
  let high = segments.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (segments[middle].firstId <= id) low = middle + 1;
    else high = middle;
  }
  const segment = low > 0 ? segments[low - 1] : undefined;
  return segment && id < segment.firstId + segment.length ? segment : undefined;
}

export function listSegmentFiles({ flowFile, scoreFile, windowFiles }: FlowFiles): string[] {
  return [flowFile, scoreFile, ...Object.values(windowFiles)].flatMap((file) => file ?? []);
}

/** Returns the first of `count` new ids. Ids are never reused, even if the job that reserved them fails. */
export function reserveIds(db: Database, counter: 'flow' | 'source', count = 1): number {
  const reserve = db.prepare(
    'INSERT INTO counters VALUES (:counter, :count) ON CONFLICT DO UPDATE SET last = last + :count RETURNING last',
  );
  return Number(reserve.pluck().all({ counter, count })[0]) - count + 1;
}
