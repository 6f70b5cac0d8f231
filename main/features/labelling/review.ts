import { findSuspectLabels } from '../../ml/active/suspect-labels.ts';
import { createIndexRange, selectDatasetRows } from '../../ml/dataset.ts';
import type { Database } from '../../storage/database.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import {
  appendContextColumns,
  computeHostContext,
  type LabelledExample,
  listExamples,
  readSnapshotBatch,
  readSnapshots,
  usesHostContext,
} from '../labels/index.ts';
import { computeLearningCurve, type Curve, type PredictionCache } from './curve.ts';
import { getExpectedOutcomes, getFlowOutcome } from './outcomes.ts';
import { buildLabelDataset } from './pool.ts';
import type { LabellingOptions } from './queue.ts';

export interface LabelReview extends Curve {
  holdoutCount: number;
  /** Detection's accuracy on the holdout set, at the time of labelling. */
  detectionAccuracy: number | null;
  /** Probably mislabelled flows, the most probable first. */
  suspects: { snapshotId: number; class: string; predictedClass: string; probability: number }[];
}

const MIN_LABELS_FOR_SUSPECTS = 15;
const MAX_SUSPECTS = 100;

/** The job's process is kept alive, so a curve step is retrained only when its labels or the holdout set change. */
let predictionCache = new Map<string, Uint16Array>();

function computeDetectionAccuracy(db: Database, { task }: LabellingOptions, holdout: LabelledExample[]): number | null {
  const expectedOutcomes = getExpectedOutcomes(db, task);
  const hits = readSnapshots(
    db,
    holdout.map(({ snapshotId }) => snapshotId),
  ).flatMap((flow, index) =>
    flow.verdict ? [getFlowOutcome(task, flow) === expectedOutcomes.get(holdout[index].class)?.outcome] : [],
  );
  return hits.length > 0 ? hits.filter(Boolean).length / hits.length : null;
}

/** Labels that the analyst has already reviewed. */
function listEditedSnapshotIds(db: Database, { task }: LabellingOptions): Set<number> {
  const sql = "SELECT copy_id FROM standing_labels WHERE task = ? AND how = 'edit'";
  return new Set(db.prepare<[string], number>(sql).pluck().all(task));
}

async function buildLabelReview(workspace: Workspace, options: LabellingOptions): Promise<LabelReview> {
  const { db } = workspace;
  const all = listExamples(db, options.task);
  const [training, holdout] = [false, true].map((isHoldout) =>
    all.filter((example) => example.isHoldout === isHoldout),
  );
  const classes = [...new Set(all.map((example) => example.class))];
  const batch = readSnapshotBatch(db, [...training, ...holdout]);
  const flowDataset = buildLabelDataset(batch, [...training, ...holdout], classes);
  const data = usesHostContext(options.task)
    ? appendContextColumns(flowDataset, await computeHostContext(workspace, batch))
    : flowDataset;
  const rows = createIndexRange(all.length);
  const [trainingSet, holdoutSet] = [rows.slice(0, training.length), rows.slice(training.length)].map((part) =>
    selectDatasetRows(data, part),
  );
  const previousCache = predictionCache;
  predictionCache = new Map();
  const getPredictions: PredictionCache = async (size, predict) => {
    const key = JSON.stringify([options, classes, training.slice(0, size), holdout]);
    const predicted = previousCache.get(key) ?? (await predict());
    predictionCache.set(key, predicted);
    return predicted;
  };
  const canSuspect = training.length >= MIN_LABELS_FOR_SUSPECTS && data.features.length > 0 && classes.length > 1;
  const edited = listEditedSnapshotIds(db, options);
  const suspects = (canSuspect ? await findSuspectLabels(trainingSet, { seed: 1 }) : [])
    .map(({ labelledIndex, predictedClass, probability }) => ({
      ...training[labelledIndex],
      predictedClass: classes[predictedClass],
      probability,
    }))
    .filter(({ snapshotId }) => !edited.has(snapshotId));
  return {
    ...(await computeLearningCurve(trainingSet, holdoutSet, options, getPredictions)),
    holdoutCount: holdout.length,
    detectionAccuracy: computeDetectionAccuracy(db, options, holdout),
    suspects: suspects.slice(0, MAX_SUSPECTS),
  };
}

export function runReviewLabelsJob({
  workspace,
  ...options
}: LabellingOptions & { workspace: string }): Promise<LabelReview> {
  return withWorkspace(workspace, (opened) => buildLabelReview(opened, options));
}
