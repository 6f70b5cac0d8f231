import fs from 'node:fs';
import path from 'node:path';
import { loadModel, saveModel } from '../../detection/training/model-io.ts';
import type { Model } from '../../detection/training/model.ts';
import { trainModel } from '../../detection/training/train.ts';
import { STRATEGIES } from '../../ml/active/strategies.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { type LabelTask, TASK_TITLES } from '../../shared/api/labels.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { StoredModel } from '../../storage/model-registry.ts';
import type { Segment } from '../../storage/segments.ts';
import { ensureSubdirectory, withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { MATCH_FLAGGED } from '../alerts/index.ts';
import {
  appendContextFlows,
  buildExampleTable,
  LABEL_COLUMN,
  type LabelledExample,
  listExamples,
  readSnapshotBatch,
  usesHostContext,
} from '../labels/index.ts';
import { previewPromotion, registerTrainedModel } from '../models/index.ts';
import {
  computeScoringKey,
  createSourceDetector,
  listStaleSourceIds,
  type LoadedModel,
  loadScoringConfig,
  prepareModel,
} from '../scoring/index.ts';
import { getFlowOutcome, NO_OUTCOME } from './outcomes.ts';
import { getSampleKey } from './pool.ts';
import { TEST_INTERVAL } from './promotion-checks.ts';
import type { LabellingOptions } from './queue.ts';
import { type Candidate, type PredictionChange, readCandidate, saveCandidate } from './stored-candidate.ts';

const SPOT_CHECK_COUNT = 12;

/** Every fourth label of a class is held out, and so is all of a class that has too few to be tested. */
function splitExamples(examples: LabelledExample[]): {
  trainExamples: LabelledExample[];
  testExamples: LabelledExample[];
} {
  const byClass = Map.groupBy(
    examples.filter(({ isHoldout }) => !isHoldout),
    (example) => example.class,
  );
  const trainExamples = new Set(
    [...byClass.values()].flatMap((classExamples) =>
      classExamples.length < TEST_INTERVAL ? [] : classExamples.filter((_, index) => (index + 1) % TEST_INTERVAL),
    ),
  );
  if (new Set([...trainExamples].map((example) => example.class)).size < 2) {
    throw new Error(`A model needs two classes with ${TEST_INTERVAL} labels each, besides the holdout set`);
  }
  return { trainExamples: [...trainExamples], testExamples: examples.filter((example) => !trainExamples.has(example)) };
}

function getRowOutcome(task: LabelTask, { texts }: FlowBatch, row: number): string {
  const [verdict, service, category] = [texts.verdict, texts.service, texts.category].map((column) =>
    getText(column, row),
  );
  return getFlowOutcome(task, { verdict, service, category });
}

/** A uniform sample: the SPOT_CHECK_COUNT flows with the lowest random keys. */
class BottomKSample {
  readonly flows: (PredictionChange & { flowId: number; sampleKey: number })[] = [];
  readonly #seed: number;

  constructor(seed: number) {
    this.#seed = seed;
  }

  add(flowId: number, change: PredictionChange): void {
    const sampleKey = getSampleKey(flowId, this.#seed);
    if (sampleKey > (this.flows.at(SPOT_CHECK_COUNT - 1)?.sampleKey ?? 1)) return;
    this.flows.push({ ...change, flowId, sampleKey });
    this.flows.sort((a, b) => a.sampleKey - b.sampleKey).splice(SPOT_CHECK_COUNT);
  }
}

/** Scores labelled flows whose source was removed, from their snapshots. */
async function scoreSnapshots(
  workspace: Workspace,
  task: LabelTask,
  examples: LabelledExample[],
  candidate: LoadedModel,
): Promise<Candidate['tested']> {
  if (examples.length === 0) return [];
  const { db } = workspace;
  const current = await loadScoringConfig(workspace);
  const others = current.models.filter(({ role }) => role !== candidate.role);
  const batch = readSnapshotBatch(db, examples);
  const [before, after] = await Promise.all(
    [current, { ...current, models: [candidate, ...others] }].map(async (scoring) => {
      const detector = createSourceDetector(scoring, () => {});
      detector.processBatch(batch);
      return [...(await detector.finalize())][0];
    }),
  );
  return examples.map(({ snapshotId }, row) => ({
    snapshotId,
    before: getRowOutcome(task, before, row),
    after: getRowOutcome(task, after, row),
  }));
}

/** The outcome of each flagged flow, and whether it is another task's finding. */
async function readFlaggedOutcomes(
  { flows }: Workspace,
  task: LabelTask,
): Promise<Map<number, { outcome: string; isOtherTask: boolean }>> {
  const flagged = new Map<number, { outcome: string; isOtherTask: boolean }>();
  for await (const batch of flows.batches({ where: MATCH_FLAGGED, columns: ['verdict', 'service', 'category'] })) {
    batch.numbers.id?.forEach((id, row) => {
      const outcome = getRowOutcome(task, batch, row);
      flagged.set(id, { outcome, isOtherTask: task === 'attack' && outcome === NO_OUTCOME });
    });
  }
  return flagged;
}

/** Scores the whole workspace as it would be with the candidate promoted. */
async function evaluateCandidate(
  workspace: Workspace,
  task: LabelTask,
  { trainExamples, testExamples, model, name }: ReturnType<typeof splitExamples> & { model: Model; name: string },
  jobContext: JobContext,
): Promise<Pick<Candidate, 'tested' | 'spotChecks' | 'displacedCount' | 'preview'>> {
  const flagged = await readFlaggedOutcomes(workspace, task);
  const trainedOn = new Set(trainExamples.map(({ flowId }) => flowId));
  const snapshotIdsByFlow = new Map(testExamples.map(({ flowId, snapshotId }) => [flowId, snapshotId]));
  const tested: Candidate['tested'] = [];
  // Sampled separately, so that many new flags cannot hide a few lost ones.
  const newlyFlagged = new BottomKSample(trainExamples.length + 2);
  const altered = new BottomKSample(trainExamples.length + 2);
  let displacedCount = 0;
  const onScores = ({ firstId }: Segment, scores: FlowBatch): void => {
    for (let row = 0, id = firstId; row < scores.length; row++, id++) {
      const change = { before: flagged.get(id)?.outcome ?? NO_OUTCOME, after: getRowOutcome(task, scores, row) };
      const snapshotId = snapshotIdsByFlow.get(id);
      if (snapshotId !== undefined) tested.push({ ...change, snapshotId });
      if (change.before !== change.after && !trainedOn.has(id))
        (change.before === NO_OUTCOME ? newlyFlagged : altered).add(id, change);
      if (flagged.get(id)?.isOtherTask && getRowOutcome('traffic', scores, row) === NO_OUTCOME) displacedCount++;
    }
  };
  const preview = await previewPromotion(workspace, model, name, { ...jobContext, onScores });
  const found = new Set(tested.map(({ snapshotId }) => snapshotId));
  const removedExamples = testExamples.filter(({ snapshotId }) => !found.has(snapshotId));
  return {
    tested: [...tested, ...(await scoreSnapshots(workspace, task, removedExamples, await prepareModel(model, name)))],
    spotChecks: [...newlyFlagged.flows, ...altered.flows],
    displacedCount,
    preview,
  };
}

/** Trains a model on the labels, evaluates it, and stores it as the task's candidate. */
async function trainCandidate(workspace: Workspace, options: LabellingOptions, jobContext: JobContext): Promise<void> {
  const { db, directory } = workspace;
  const { task, strategy = 'default', kind = STRATEGIES[strategy].kind } = options;
  if (listStaleSourceIds(db).length > 0)
    throw new Error('Some flows are not yet rescored, so a model cannot be set against them');
  const key = computeScoringKey(db);
  const examples = listExamples(db, task);
  const parts = splitExamples(examples);
  const table = buildExampleTable(db, task, parts.trainExamples);
  const usesContext = usesHostContext(task);
  if (usesContext) table.batch = await appendContextFlows(workspace, table.batch);
  const model = await trainModel(table, {
    ...jobContext,
    target: LABEL_COLUMN,
    kind,
    seed: 1,
    context: usesContext,
    validate: false,
  });
  const labelCount = examples.filter(({ isHoldout }) => !isHoldout).length;
  const named = {
    name: `${TASK_TITLES[task]} from ${labelCount} labels`,
    file: `candidates/${task}-${Date.now()}.model`,
  };
  const candidateDirectory = ensureSubdirectory(workspace, 'candidates');
  await saveModel(path.join(directory, named.file), model);
  const evaluation = await evaluateCandidate(workspace, task, { ...parts, model, name: named.name }, jobContext);
  saveCandidate(db, task, { ...named, ...evaluation, labelCount, scoringKey: key });
  for (const file of fs.readdirSync(candidateDirectory)) {
    if (file.startsWith(task) && `candidates/${file}` !== readCandidate(db, task)?.file)
      fs.rmSync(path.join(candidateDirectory, file));
  }
}

export function runTrainCandidateJob(
  { workspace, ...options }: LabellingOptions & { workspace: string },
  jobContext: JobContext,
): Promise<void> {
  return withWorkspace(workspace, (opened) => trainCandidate(opened, options, jobContext));
}

/** Adds a candidate to the model registry. */
export function runAcceptCandidateJob({
  workspace,
  file,
  name,
}: {
  workspace: string;
  file: string;
  name: string;
}): Promise<StoredModel> {
  return withWorkspace(workspace, async (opened) =>
    registerTrainedModel(opened, await loadModel(path.join(opened.directory, file)), { name, origin: 'labelling' }),
  );
}
