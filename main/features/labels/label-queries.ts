import type { Answer, LabelClass, LabelSource, LabelTask } from '../../shared/api/labels.ts';
import type { Database } from '../../storage/database.ts';
import { listLabelClasses } from './classes.ts';
import { type FlowSnapshot, readSnapshots } from './snapshots.ts';
import { listExamples } from './training.ts';

export interface LabelEntry {
  id: number;
  answer: Answer;
  class: string | null;
  how: LabelSource;
  analyst: string;
  at: number;
  /** False once it has been replaced, or its alert reopened. */
  isActive: boolean;
}

/** A flow with all its answers, newest first. */
export interface AnsweredFlow {
  snapshotId: number;
  flow: FlowSnapshot;
  audit: boolean;
  duplicateCount: number;
  entries: LabelEntry[];
}

const CONFLICTS = `SELECT copy_id FROM standing_labels WHERE task = :task GROUP BY copy_id HAVING count(DISTINCT class) > 1`;

export function readAnsweredFlows(db: Database, task: LabelTask, snapshotIds: number[]): AnsweredFlow[] {
  const selectEntries = db.prepare<
    [number, LabelTask],
    Omit<LabelEntry, 'isActive'> & { isActive: number; audit: number }
  >(
    `SELECT id, answer, class, how, analyst, at, audit, NOT replaced AND id NOT IN lapsed_labels AS isActive
     FROM labels WHERE copy_id = ? AND task = ? ORDER BY id DESC`,
  );
  const duplicateCounts = new Map(
    db
      .prepare<[LabelTask], [number, number]>(
        'SELECT twin_of, count(*) FROM standing_labels WHERE task = ? AND twin_of != copy_id GROUP BY 1',
      )
      .raw()
      .all(task),
  );
  return readSnapshots(db, snapshotIds).map((flow, index) => {
    const snapshotId = snapshotIds[index];
    const rows = selectEntries.all(snapshotId, task);
    const entries = rows.map((row) => ({ ...row, isActive: row.isActive === 1 }));
    return {
      snapshotId,
      flow,
      entries,
      audit: rows.some(({ audit }) => audit),
      duplicateCount: duplicateCounts.get(snapshotId) ?? 0,
    };
  });
}

export interface HistoryFilter {
  task: LabelTask;
  show: Answer | 'all' | 'conflicts';
  class?: string;
  offset?: number;
  limit: number;
}

/** The answered flows, newest first. Duplicates are listed under the flow that they were labelled with. */
export function listLabelHistory(db: Database, filter: HistoryFilter): { total: number; flows: AnsweredFlow[] } {
  const { task, show, offset = 0, limit } = filter;
  const snapshotIds = db
    .prepare<object, number>(
      `SELECT copy_id FROM standing_labels WHERE task = :task AND (:class IS NULL OR class = :class)
         AND iif(:show = 'conflicts', copy_id IN (${CONFLICTS}), :show IN ('all', answer) AND coalesce(twin_of, copy_id) = copy_id)
       GROUP BY copy_id ORDER BY max(id) DESC`,
    )
    .pluck()
    .all({ task, show, class: filter.class ?? null });
  return { total: snapshotIds.length, flows: readAnsweredFlows(db, task, snapshotIds.slice(offset, offset + limit)) };
}

/** Changes whenever the active answers change. */
export function getLabelRevision(db: Database, task: LabelTask): string {
  return String(
    db.prepare("SELECT count(*) || '.' || total(id) FROM standing_labels WHERE task = ?").pluck().get(task),
  );
}

export interface LabelSummary {
  classes: (LabelClass & { training: number })[];
  /** The number of labelled flows, including duplicates; then the numbers in the training and holdout sets. */
  labelled: number;
  training: number;
  holdoutCount: number;
  skipped: number;
  unsure: number;
  conflicts: number;
}

export function summarizeLabels(db: Database, task: LabelTask): LabelSummary {
  const countFlows = (where: string): number =>
    Number(
      db
        .prepare(`SELECT count(DISTINCT copy_id) FROM standing_labels WHERE task = :task AND ${where}`)
        .pluck()
        .get({ task }),
    );
  const examples = listExamples(db, task);
  const holdoutCount = examples.filter((example) => example.isHoldout).length;
  return {
    classes: listLabelClasses(db, task).map((labelClass) => ({
      ...labelClass,
      training: examples.filter((example) => !example.isHoldout && example.class === labelClass.name).length,
    })),
    labelled: countFlows("answer = 'label'"),
    training: examples.length - holdoutCount,
    holdoutCount,
    skipped: countFlows("answer = 'skip'"),
    unsure: countFlows("answer = 'unsure'"),
    conflicts: countFlows(`copy_id IN (${CONFLICTS})`),
  };
}
