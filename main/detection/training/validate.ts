import { applyCalibration, type Calibration, fitCalibration } from '../../ml/calibration.ts';
import type { TrainingConfig } from '../../ml/classifier.ts';
import { gatherValues, partitionByGroup } from '../../ml/dataset.ts';
import { computeScores, computeStandardDeviation, type Scores } from '../../ml/evaluation/scores.ts';
import { createStratifiedFolds, createStratifiedSplit, type Fold } from '../../ml/folds.ts';
import { argmaxRows, scatterRows } from '../../ml/probabilities.ts';
import type { Progress } from '../../platform/job-context.ts';
import { computeMean } from '../../shared/sums.ts';
import { listFlaggedClasses } from './class-mappings.ts';
import { createGroupCvFolds } from './splits.ts';
import { type Examples, fitStage, predictStage, selectExampleRows } from './stage.ts';
import type { TrainingTarget } from './training-set.ts';

/** Scores on rows that were held out of training. */
export interface HoldoutScores extends Scores {
  /** The accuracy on each fold, and its standard deviation. */
  folds: number[];
  standardDeviation: number;
}

export interface GroupCvScores extends HoldoutScores {
  /** The mean of the groups' own accuracies, in which a large capture counts no more than a small one. */
  accuracyPerGroup: number;
  /** Without broadcast and multicast rows, which only carry their capture's label. Null where there are none. */
  unicastAccuracy: number | null;
}

const DEFAULT_FOLD_COUNT = 5;
const RANDOM_TEST_FRACTION = 0.3;

/**
 * Each test row's probabilities from a stage fitted on its fold's training rows. Host context does not cross the split.
 */
async function predictOutOfFold(
  examples: Examples,
  folds: Fold[],
  config: TrainingConfig,
  stage: string,
): Promise<Float32Array> {
  const probabilities = new Float32Array(examples.y.length * examples.classes.length);
  for (const [index, { train, test }] of folds.entries()) {
    config.signal?.throwIfAborted();
    const report = ({ epochMetrics }: Partial<Progress>): void =>
      config.onProgress?.({ stage, fraction: index / folds.length, epochMetrics });
    report({});
    const fitted = await fitStage(selectExampleRows(examples, train), { ...config, onProgress: report });
    scatterRows(probabilities, test, await predictStage(fitted, selectExampleRows(examples, test)));
  }
  return probabilities;
}

function createAccuracyScorer(
  { y, classes }: Examples,
  probabilities: Float32Array,
): (rows: Iterable<number>) => number {
  const predictions = argmaxRows(probabilities, classes.length);
  return (rows) => computeMean(Array.from(rows, (row) => Number(predictions[row] === y[row])));
}

function computeHoldoutScores(examples: Examples, folds: Fold[], probabilities: Float32Array): HoldoutScores {
  const { y, classes } = examples;
  const tested = folds.flatMap(({ test }) => [...test]);
  const cells = tested.flatMap((row) => classes.map((_, label) => row * classes.length + label));
  const accuracy = createAccuracyScorer(examples, probabilities);
  const accuracies = folds.map(({ test }) => accuracy(test));
  const scores = computeScores(
    gatherValues(probabilities, cells),
    gatherValues(y, tested),
    classes,
    listFlaggedClasses(classes),
  );
  return { ...scores, folds: accuracies, standardDeviation: computeStandardDeviation(accuracies) };
}

/** Group-wise cross-validation, which gives the headline scores. Null if the table has a single group. */
export async function validateByGroup(
  { header, examples, unicastRows }: TrainingTarget,
  config: TrainingConfig,
  foldCount = DEFAULT_FOLD_COUNT,
): Promise<{ scores: GroupCvScores; calibration: Calibration } | null> {
  const { groups, y, classes } = examples;
  const folds = createGroupCvFolds(examples, groups, foldCount, config.seed);
  if (folds.length === 0) return null;
  const raw = await predictOutOfFold(examples, folds, config, `Validating ${header} on unseen rows`);
  const calibration = fitCalibration(raw, y);
  const accuracy = createAccuracyScorer(examples, raw);
  const scores = {
    ...computeHoldoutScores(examples, folds, applyCalibration(raw, classes.length, calibration)),
    accuracyPerGroup: computeMean(partitionByGroup(groups).map(accuracy)),
    unicastAccuracy: unicastRows.length % y.length > 0 ? accuracy(unicastRows) : null,
  };
  return { scores, calibration };
}

/**
 * The papers' method: a random 70/30 split, or `foldCount` folds. Host context is not used, because it would be shared
 * with training rows. Null if there are too few rows.
 */
export async function validateByRandomSplit(
  { header, examples }: TrainingTarget,
  config: TrainingConfig,
  foldCount?: number,
): Promise<HoldoutScores | null> {
  const withoutContext = { ...examples, traffic: undefined, groups: undefined };
  const folds = foldCount
    ? createStratifiedFolds(withoutContext, foldCount, config.seed)
    : [createStratifiedSplit(withoutContext, RANDOM_TEST_FRACTION, config.seed)];
  if (!folds[0]?.test.length) return null;
  return computeHoldoutScores(
    withoutContext,
    folds,
    await predictOutOfFold(withoutContext, folds, config, `Validating ${header} on a random split`),
  );
}
