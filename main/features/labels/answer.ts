import type { Answer, LabelSource, LabelTask } from '../../shared/api/labels.ts';
import { pluralize } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { findClassByName, listLabelClasses } from './classes.ts';
import { saveSnapshots } from './snapshots.ts';

/** `class` is set only if `answer` is `label`. */
export interface LabelAnswer {
  task: LabelTask;
  answer: Answer;
  class?: string | null;
}

export interface NewLabel extends LabelAnswer {
  snapshotId: number;
  how: LabelSource;
  analyst: string;
  at: number;
  audit?: boolean;
  duplicateOf?: number;
  alertId?: number;
}

/** The active answers that a new one replaces. Any remaining label with a different class is a conflict. */
const IS_REPLACED_SQL = `:how = 'edit' OR answer != 'label'
  OR (:answer != 'skip' AND :how IN ('queue', 'grid') AND analyst = :analyst AND how NOT IN ('triage', 'import'))`;

export function insertLabels(db: Database, labels: NewLabel[]): void {
  const replace = db.prepare(
    `UPDATE labels SET replaced = 1 WHERE copy_id = :snapshotId AND task = :task AND NOT replaced AND (${IS_REPLACED_SQL})`,
  );
  // A flow that was ever in the holdout set stays in it.
  const insert = db.prepare(
    `INSERT INTO labels (copy_id, task, answer, class, how, analyst, at, audit, twin_of, alert_id)
     VALUES (:snapshotId, :task, :answer, :class, :how, :analyst, :at,
       :audit OR EXISTS (SELECT 1 FROM labels WHERE copy_id = :snapshotId AND task = :task AND audit), :duplicateOf, :alertId)`,
  );
  for (const label of labels) {
    const row = { class: null, duplicateOf: null, alertId: null, ...label, audit: Number(label.audit ?? false) };
    // Triage labels are written outside any action, so they must not modify rows that an undo checks.
    if (label.how !== 'triage') replace.run(row);
    insert.run(row);
  }
}

type LabelTarget = Pick<NewLabel, 'snapshotId' | 'how' | 'audit' | 'duplicateOf'>;

function summarizeAnswer(answer: Answer, className: string | null, flowCount: number, isEdit: boolean): string {
  const flows = flowCount === 1 ? 'a flow' : pluralize(flowCount, 'flow');
  if (className) return `${isEdit ? 'Relabelled' : 'Labelled'} ${flows} as ${className}`;
  return answer === 'skip' ? `Skipped ${flows}` : `Marked ${flows} as “cannot tell”`;
}

function recordAnswer(
  db: Database,
  { task, answer, class: className }: LabelAnswer,
  targets: LabelTarget[],
): ActionResult<number> {
  const name = answer === 'label' ? findClassByName(listLabelClasses(db, task), className ?? '')?.name : null;
  if (name === undefined) throw new Error(`There is no class “${className ?? ''}”`);
  const sharedFields = { task, answer, class: name, analyst: readSettings(db).analyst, at: getNowMicros() };
  const summary = summarizeAnswer(answer, name, targets.length, targets[0].how === 'edit');
  return runAuditedAction(db, { kind: `labels.${answer}`, summary, subjects: [`labels:${task}`] }, () => {
    insertLabels(
      db,
      targets.map((label) => ({ ...sharedFields, ...label })),
    );
    return targets.length;
  });
}

export interface AnswerTarget {
  flowId: number;
  audit?: boolean;
  duplicateIds?: number[];
}

/** Applies one answer to stored flows and their listed duplicates, as one action. */
export async function answerFlows(
  { db, flows }: Workspace,
  labelAnswer: LabelAnswer,
  requested: AnswerTarget[],
  how: 'queue' | 'grid' = 'queue',
): Promise<ActionResult<number>> {
  const found = await flows.byId(requested.flatMap(({ flowId, duplicateIds = [] }) => [flowId, ...duplicateIds]));
  const snapshotIds = new Map(saveSnapshots(db, found).map((snapshotId, index) => [found[index].id, snapshotId]));
  const targets = requested.flatMap(({ flowId, audit, duplicateIds = [] }): LabelTarget[] => {
    const snapshotId = snapshotIds.get(flowId);
    if (snapshotId === undefined) return [];
    const duplicates = duplicateIds
      .flatMap((id) => snapshotIds.get(id) ?? [])
      .filter((duplicateId) => duplicateId !== snapshotId);
    return [
      { snapshotId, how, audit },
      ...duplicates.map((duplicateId): LabelTarget => ({
        snapshotId: duplicateId,
        how: 'twin',
        duplicateOf: snapshotId,
      })),
    ];
  });
  if (targets.length === 0) throw new Error('That flow is no longer in the workspace');
  return recordAnswer(db, labelAnswer, targets);
}

/** Replaces every active answer for these flows, and for the duplicates that were labelled with them. */
export function editLabels(db: Database, labelAnswer: LabelAnswer, snapshotIds: number[]): ActionResult<number> {
  const selectDuplicates = db
    .prepare<[number, LabelTask], number>(
      'SELECT copy_id FROM standing_labels WHERE twin_of = ? AND task = ? AND copy_id != twin_of',
    )
    .pluck();
  const targets = snapshotIds.flatMap((snapshotId): LabelTarget[] => [
    { snapshotId, how: 'edit' },
    ...selectDuplicates
      .all(snapshotId, labelAnswer.task)
      .map((duplicateId): LabelTarget => ({ snapshotId: duplicateId, how: 'edit', duplicateOf: snapshotId })),
  ]);
  return recordAnswer(db, labelAnswer, targets);
}

/** Returns the flows that were skipped or marked unsure to the queue. */
export function requeueDeferredFlows(
  db: Database,
  task: LabelTask,
  answer: Exclude<Answer, 'label'>,
): ActionResult<number> {
  const reopen = db.prepare('UPDATE labels SET replaced = 1 WHERE task = ? AND answer = ? AND NOT replaced');
  return runAuditedAction(
    db,
    (count: number) => ({ kind: 'labels.revisit', summary: `Sent ${count} back to the labelling queue` }),
    () => reopen.run(task, answer).changes,
  );
}
