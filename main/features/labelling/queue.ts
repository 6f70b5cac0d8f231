import { buildQueue, type Suggestion } from '../../ml/active/queue.ts';
import type { StrategyName } from '../../ml/active/strategies.ts';
import type { ModelKind } from '../../ml/kinds.ts';
import { type LabelTask, MAX_DUPLICATES } from '../../shared/api/labels.ts';
import type { Database } from '../../storage/database.ts';
import { type FlowSnapshot, type LabelledExample, listExamples, readSnapshots } from '../labels/index.ts';
import { buildPoolDataset, findPoolRow, type FlowPool } from './pool.ts';
import { MIN_HOLDOUT_LABELS } from './promotion-checks.ts';
import { sampleUnderlabelledVerdicts } from './underlabelled-verdicts.ts';

export interface LabellingOptions {
  task: LabelTask;
  strategy?: StrategyName;
  /** The kind of model, where not the strategy's own. */
  kind?: ModelKind;
}

export interface QueueRequest extends LabellingOptions {
  size: number;
  /** Flows whose labels the candidate's promotion checks need. */
  spotChecks?: number[];
}

export interface QueueItem {
  flowId: number;
  reason: { type: Suggestion['reason']['type'] | 'audit' | 'spot-check' | 'revisit'; text: string };
  audit: boolean;
  /** Unlabelled flows that equal it in every feature. */
  duplicateIds: number[];
  /**
   * In descending order. Empty before there is a model, and for flows that test the model, to avoid biasing the
   * analyst.
   */
  probabilities: { class: string; probability: number }[];
  similar: { class: string; identical: boolean; flow: FlowSnapshot }[];
}

const MAX_SIMILAR = 4;
const SIMILAR_FIELDS =
  'src_ip src_port dst_ip dst_port proto app server_name bytes packets duration file record_number'.split(' ');

const REASON_TEXTS = {
  audit: 'It was drawn at random to measure the model, and is never trained on',
  'spot-check': 'A new model would change its verdict, and can be promoted only if such changes are right',
  revisit: 'You set it aside, and asked to see it again',
};

/** Every third answer goes to the holdout set until it has 30, and then every sixth. */
function getHoldoutTarget(answerCount: number, trainingLabelCount: number): number {
  const due = Math.floor(answerCount <= 90 ? answerCount / 3 : 15 + answerCount / 6);
  // Imported labels can train a model at once, and it needs a holdout set to be tested.
  return Math.max(due, trainingLabelCount >= 3 * MIN_HOLDOUT_LABELS ? MIN_HOLDOUT_LABELS : 0);
}

interface AnswerSummary {
  flowId: number | null;
  /** The number of its answers that have not been replaced. */
  activeCount: number;
  isFromQueue: number;
  isHoldout: number;
  isDeferred: number;
}

function summarizeAnswers(db: Database, task: LabelTask): AnswerSummary[] {
  return db
    .prepare<[LabelTask], AnswerSummary>(
      `SELECT (SELECT flow_id FROM labelled_flows WHERE id = copy_id) AS flowId, total(NOT replaced) AS activeCount,
         max(how IN ('queue', 'grid')) AS isFromQueue, max(audit) AS isHoldout, max(answer != 'label') AS isDeferred
       FROM labels WHERE task = ? AND id NOT IN lapsed_labels GROUP BY copy_id ORDER BY min(id)`,
    )
    .all(task);
}

function findUnansweredDuplicates(
  { pool: { firstDuplicate }, ids }: FlowPool,
  rows: number[],
  answered: Set<number>,
): number[][] {
  const groups = new Map(rows.map((row): [number, number[]] => [firstDuplicate[row], []]));
  const isSelected = new Uint8Array(ids.length);
  for (const first of groups.keys()) isSelected[first] = 1;
  for (let row = 0; row < ids.length; row++) {
    const group = isSelected[firstDuplicate[row]] ? groups.get(firstDuplicate[row]) : undefined;
    if (group && group.length <= MAX_DUPLICATES && !answered.has(row)) group.push(ids[row]);
  }
  return rows.map((row) =>
    (groups.get(firstDuplicate[row]) ?? []).filter((id) => id !== ids[row]).slice(0, MAX_DUPLICATES),
  );
}

function includeDuplicates({ pool: { firstDuplicate } }: FlowPool, rows: number[]): number[] {
  const isSelected = new Uint8Array(firstDuplicate.length);
  for (const row of rows) isSelected[firstDuplicate[row]] = 1;
  const all: number[] = [];
  for (let row = 0; row < firstDuplicate.length; row++) if (isSelected[firstDuplicate[row]]) all.push(row);
  return all;
}

function describeSuggestion(
  db: Database,
  { probabilities, similar }: Suggestion,
  training: LabelledExample[],
  classes: string[],
): Pick<QueueItem, 'probabilities' | 'similar'> {
  const nearest = similar.slice(0, MAX_SIMILAR);
  const snapshots = readSnapshots(
    db,
    nearest.map(({ labelledIndex }) => training[labelledIndex].snapshotId),
  );
  return {
    probabilities: (probabilities ?? [])
      .map((probability, index) => ({ class: classes[index], probability }))
      .sort((a, b) => b.probability - a.probability),
    similar: nearest.map(({ labelledIndex, distance }, index) => ({
      class: training[labelledIndex].class,
      identical: distance === 0,
      flow: Object.fromEntries(SIMILAR_FIELDS.map((field) => [field, snapshots[index][field]])),
    })),
  };
}

/** Retrains on the current labels, and returns the flows to label next, in order. */
export async function selectQueueItems(db: Database, flows: FlowPool, request: QueueRequest): Promise<QueueItem[]> {
  const { task, size, strategy = 'default', kind, spotChecks = [] } = request;
  const summaries = summarizeAnswers(db, task);
  const findRows = (predicate: (flow: AnswerSummary) => unknown): number[] =>
    summaries
      .filter(predicate)
      .map(({ flowId }) => findPoolRow(flows, flowId ?? -1))
      .filter((row) => row >= 0);
  const answered = new Set(findRows(({ activeCount }) => activeCount));
  const holdoutRows = new Set([...flows.holdoutRows, ...findRows(({ isHoldout }) => isHoldout)]);
  const revisited = findRows(({ activeCount, isDeferred }) => !activeCount && isDeferred);
  const training = listExamples(db, task).filter(({ isHoldout }) => !isHoldout);
  const classes = [...new Set(training.map((example) => example.class))];
  const excludedRows = [...answered, ...includeDuplicates(flows, [...holdoutRows])];
  const { suggestions } = await buildQueue(flows.pool, buildPoolDataset(flows, db, training, classes), {
    ...{ size, strategy, kind, excludedRows, seed: 1 },
    priorityChoices:
      task === 'traffic' && strategy === 'default'
        ? sampleUnderlabelledVerdicts(flows, [...answered], excludedRows)
        : [],
    priorScores: task === 'category' ? undefined : flows.scores,
  });

  const createPlainItem = (flowId: number, type: keyof typeof REASON_TEXTS, audit: boolean): QueueItem => ({
    ...{ flowId, audit, reason: { type, text: REASON_TEXTS[type] } },
    ...{ duplicateIds: [], probabilities: [], similar: [] },
  });
  const items = [
    ...spotChecks.map((flowId) => createPlainItem(flowId, 'spot-check', false)),
    ...revisited.map((row) => createPlainItem(flows.ids[row], 'revisit', holdoutRows.has(row))),
  ];
  const pendingHoldoutRows = flows.holdoutRows.filter((row) => !answered.has(row));
  const counted = summaries.filter(({ activeCount }) => activeCount);
  const answerCount = counted.filter(({ isFromQueue }) => isFromQueue).length;
  let holdoutAnswerCount = counted.filter(({ isHoldout }) => isHoldout).length;
  while (items.length < size && pendingHoldoutRows.length + suggestions.length > 0) {
    const isDue =
      pendingHoldoutRows.length > 0 &&
      holdoutAnswerCount < getHoldoutTarget(answerCount + items.length + 1, training.length);
    const suggestion = isDue ? undefined : suggestions.shift();
    if (!suggestion) holdoutAnswerCount++;
    items.push(
      suggestion
        ? {
            flowId: flows.ids[suggestion.row],
            reason: suggestion.reason,
            audit: false,
            duplicateIds: [],
            ...describeSuggestion(db, suggestion, training, classes),
          }
        : createPlainItem(flows.ids[pendingHoldoutRows.shift() as number], 'audit', true),
    );
  }
  return collapseDuplicates(flows, items, answered).slice(0, size);
}

/** Keeps the first item of each set of duplicates, and lists the others in its `duplicateIds`. */
function collapseDuplicates(flows: FlowPool, items: QueueItem[], answered: Set<number>): QueueItem[] {
  const rows = items.map(({ flowId }) => findPoolRow(flows, flowId));
  const duplicates = findUnansweredDuplicates(flows, rows, answered);
  const groupKeys = rows.map((row, index) => (row < 0 ? -items[index].flowId : flows.pool.firstDuplicate[row]));
  return items
    .map((item, index) => ({ ...item, duplicateIds: duplicates[index] }))
    .filter((_, index) => groupKeys.indexOf(groupKeys[index]) === index);
}
