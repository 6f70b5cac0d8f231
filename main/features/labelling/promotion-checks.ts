import type { LabelTask } from '../../shared/api/labels.ts';
import type { Database } from '../../storage/database.ts';
import { listExamples } from '../labels/index.ts';
import { getExpectedOutcomes, NO_OUTCOME } from './outcomes.ts';
import type { Candidate, PredictionChange } from './stored-candidate.ts';

export const MIN_HOLDOUT_LABELS = 20;
/** One label in this many of each class is held out, so a class needs as many to be learnt. */
export const TEST_INTERVAL = 4;
/** The fraction of sampled changes that may be regressions. */
const MAX_REGRESSED_FRACTION = 0.1;

export interface PromotionCheck {
  title: string;
  detail: string;
  /** Null while it waits for the analyst. */
  passed: boolean | null;
}

export interface PromotionStatus {
  state: 'offered' | 'checking' | 'withheld';
  checks: PromotionCheck[];
  /** The flows that the analyst must label before it can be offered. */
  pendingFlowIds: number[];
}

type LabelledChange = PredictionChange & { truth: string };

function countCorrect(flows: LabelledChange[]): { before: number; after: number } {
  const count = (when: keyof PredictionChange): number => flows.filter((flow) => flow[when] === flow.truth).length;
  return { before: count('before'), after: count('after') };
}

function checkNoRegression(title: string, flows: LabelledChange[], minCount: number): PromotionCheck {
  const { before, after } = countCorrect(flows);
  const detail = `${after} of ${flows.length} right, against ${before} now`;
  if (flows.length < minCount)
    return { title, detail: `${flows.length} labels, of the ${minCount} needed`, passed: false };
  return { title, detail, passed: after >= before };
}

function runHoldoutChecks(db: Database, task: LabelTask, { tested }: Candidate): PromotionCheck[] {
  const expectedOutcomes = getExpectedOutcomes(db, task);
  const changes = new Map(tested.map((change) => [change.snapshotId, change]));
  const flows = listExamples(db, task).flatMap(({ snapshotId, isHoldout, class: name }) => {
    const change = changes.get(snapshotId);
    const expected = expectedOutcomes.get(name);
    return change && expected ? { ...change, audit: isHoldout, truth: expected.outcome, title: expected.title } : [];
  });
  const positives = flows.filter(({ truth }) => truth !== NO_OUTCOME);
  return [
    checkNoRegression(
      'Holdout set',
      flows.filter(({ audit }) => audit),
      MIN_HOLDOUT_LABELS,
    ),
    ...[...Map.groupBy(positives, ({ title }) => title)].map(([title, known]) =>
      checkNoRegression(`Known ${title}`, known, 1),
    ),
  ];
}

/** The holdout set is too small to detect a 1% false positive rate, so a sample of the changed flows is checked too. */
function runSpotCheck(
  db: Database,
  task: LabelTask,
  { spotChecks }: Candidate,
): { check: PromotionCheck; pendingFlowIds: number[] } {
  const title = 'Changed verdicts';
  const expectedOutcomes = getExpectedOutcomes(db, task);
  const selectAnswers = db.prepare<[number, LabelTask], string | null>(
    'SELECT DISTINCT class FROM standing_labels JOIN labelled_flows ON labelled_flows.id = copy_id WHERE flow_id = ? AND task = ?',
  );
  const answered = spotChecks.map((change) => ({ ...change, answers: selectAnswers.pluck().all(change.flowId, task) }));
  const pendingFlowIds = answered.filter(({ answers }) => answers.length === 0).map(({ flowId }) => flowId);
  const labelled = answered.flatMap(({ answers, ...change }) => {
    const truth = answers.length === 1 ? expectedOutcomes.get(answers[0] ?? '')?.outcome : undefined;
    return truth === undefined ? [] : { ...change, truth };
  });
  const { before: regressedCount, after: fixedCount } = countCorrect(labelled);
  const losesFlag =
    task !== 'category' && labelled.some(({ before, truth }) => before === truth && truth !== NO_OUTCOME);
  const createResult = (passed: boolean | null, detail: string): ReturnType<typeof runSpotCheck> => ({
    check: { title, detail, passed },
    pendingFlowIds: passed === null ? pendingFlowIds : [],
  });
  const summary = `Of ${labelled.length} checked, it fixes ${fixedCount} and breaks ${regressedCount}`;
  if (spotChecks.length === 0) return createResult(false, 'It would change none that you have not labelled');
  if (losesFlag || regressedCount > MAX_REGRESSED_FRACTION * spotChecks.length) return createResult(false, summary);
  if (pendingFlowIds.length > 0)
    return createResult(null, `${pendingFlowIds.length} of a sample of ${spotChecks.length} wait for a label`);
  if (labelled.length < 0.75 * spotChecks.length)
    return createResult(false, `Only ${labelled.length} of ${spotChecks.length} could be labelled`);
  return createResult(fixedCount > regressedCount, summary);
}

/** Evaluates the candidate against the current labels. */
export function evaluatePromotionChecks(db: Database, task: LabelTask, candidate: Candidate): PromotionStatus {
  const { check, pendingFlowIds } = runSpotCheck(db, task, candidate);
  const checks = [...runHoldoutChecks(db, task, candidate), check];
  if (candidate.displacedCount > 0) {
    const detail = `It would replace the promoted model, and undo ${candidate.displacedCount} of that model's findings`;
    checks.push({ title: 'Other findings', detail, passed: false });
  }
  if (checks.some(({ passed }) => passed === false)) {
    return { state: 'withheld', checks: checks.filter(({ passed }) => passed !== null), pendingFlowIds: [] };
  }
  return { state: pendingFlowIds.length > 0 ? 'checking' : 'offered', checks, pendingFlowIds };
}
