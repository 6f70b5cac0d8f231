import type { LabelledTable } from '../../detection/training/labelled-table.ts';
import { type LabelTask, TASK_TITLES } from '../../shared/api/labels.ts';
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { getTrainingClassName, listLabelClasses } from './classes.ts';
import { appendContextFlows } from './host-context.ts';
import { COLUMN_SPECS, type FlowSnapshot, readSnapshots, snapshotsToBatch } from './snapshots.ts';
import { labelTriageDecisions } from './triage.ts';

/** The target column of `readLabelTable`. */
export const LABEL_COLUMN = 'nightjar_label';

/** A flow whose active labels all agree. */
export interface LabelledExample {
  snapshotId: number;
  flowId: number | null;
  class: string;
  /** Drawn at random to measure models, and never trained on. */
  isHoldout: boolean;
}

/** Oldest first. Duplicates are omitted, since they would put the same row on both sides of a split. */
export function listExamples(db: Database, task: LabelTask): LabelledExample[] {
  return db
    .prepare<[LabelTask], Omit<LabelledExample, 'isHoldout'> & { isHoldout: number }>(
      `SELECT copy_id AS snapshotId, (SELECT flow_id FROM labelled_flows WHERE id = copy_id) AS flowId, class, max(audit) AS isHoldout
       FROM standing_labels WHERE task = ? AND answer = 'label' GROUP BY copy_id
       HAVING count(DISTINCT class) = 1 AND count(twin_of) < count(*) ORDER BY min(id)`,
    )
    .all(task)
    .map((example) => ({ ...example, isHoldout: example.isHoldout === 1 }));
}

const TRAINABLE_COLUMNS = 'duration dst_port proto packets bytes src_packets dst_packets src_bytes dst_bytes'.split(
  ' ',
);

/** The leakage check may still exclude the column. */
export function isTrainableColumn(name: string): boolean {
  return (
    TRAINABLE_COLUMNS.includes(name) || !(name in COLUMN_SPECS || ['id', 'source', 'file', LABEL_COLUMN].includes(name))
  );
}

/** A column that few flows have would leak their source, and prevent the model from scoring the others. */
const MIN_COLUMN_COVERAGE = 0.9;

export function buildExampleTable(db: Database, task: LabelTask, examples: LabelledExample[]): LabelledTable {
  const names = new Map(
    listLabelClasses(db, task).map((labelClass) => [labelClass.name, getTrainingClassName(labelClass)]),
  );
  const flows = readSnapshots(
    db,
    examples.map(({ snapshotId }) => snapshotId),
  ).map((flow, index): FlowSnapshot => ({ ...flow, [LABEL_COLUMN]: names.get(examples[index].class) }));
  const batch = snapshotsToBatch(flows);
  const isCommon = (key: string): boolean =>
    flows.filter((flow) => key in flow).length >= MIN_COLUMN_COVERAGE * flows.length;
  const keys = Object.keys({ ...batch.numbers, ...batch.texts }).filter(
    (key) => isTrainableColumn(key) && isCommon(key),
  );
  const columns = [...keys.map((key) => ({ header: key, key })), { header: TASK_TITLES[task], key: LABEL_COLUMN }];
  return { name: `${flows.length} labels of this workspace`, batch, columns, cut: null };
}

/** The workspace's labels for `trainModel`, with `target: LABEL_COLUMN`. The holdout set is excluded. */
export async function readLabelTable(workspace: Workspace, task: LabelTask): Promise<LabelledTable> {
  await labelTriageDecisions(workspace);
  const examples = listExamples(workspace.db, task).filter(({ isHoldout }) => !isHoldout);
  if (examples.length === 0) throw new Error(`No flow has a label of ${TASK_TITLES[task].toLowerCase()} yet`);
  const table = buildExampleTable(workspace.db, task, examples);
  return { ...table, batch: await appendContextFlows(workspace, table.batch) };
}
