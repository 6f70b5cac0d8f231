import type { JobContext } from '../../platform/job-context.ts';
import { fitClassifier, predictProbabilities } from '../classifier.ts';
import { gatherValues, selectMatrixRows } from '../dataset.ts';
import type { ModelKind } from '../kinds.ts';
import type { Dataset, Settings } from '../learner.ts';
import { Random } from '../random.ts';
import { fitRatioTrees, ratioTrees } from '../ratio-trees.ts';
import { getRow } from '../simd/dense.ts';
import { ALWAYS_SAMPLED_WEIGHT, type Candidates, drawPrioritySample, findCandidateRows } from './candidates.ts';
import { createUnweightedSearch, type Pool, projectRows } from './pool.ts';
import type { Predict, QueryChoice, QueryRound } from './round.ts';
import { STRATEGIES, type StrategyName } from './strategies.ts';
import { estimateUncertainties } from './uncertainty-estimate.ts';

export interface QueueOptions extends Pick<JobContext, 'signal'> {
  /** The number of rows to suggest. */
  size: number;
  seed: number;
  strategy?: StrategyName;
  /** Overrides the strategy's model kind. */
  kind?: ModelKind;
  /** Classifier hyperparameters. Active-Darknet uses `{ balance: 'smote' }`. */
  settings?: Settings;
  /** Pool rows that must not be suggested: labelled, skipped or in the holdout set. */
  excludedRows?: Iterable<number>;
  /** Another detector's score for each pool row, from 0 to 1. Used until the queue has a model. */
  priorScores?: Float32Array;
  /** Rows to suggest before the strategy's. Each must be the first of its duplicates. */
  priorityChoices?: QueryChoice[];
}

export interface Suggestion extends QueryChoice {
  /** The number of other candidate rows that equal it in every feature. */
  duplicateCount: number;
  /** The model's probability for each class; null before there is a model. */
  probabilities: number[] | null;
  /** The nearest labelled rows, as indexes into the labelled dataset. */
  similar: { labelledIndex: number; distance: number }[];
}

export interface Queue {
  suggestions: Suggestion[];
  /** The model fitted to the current labels. Absent until two classes have labels. */
  predict?: Predict;
}

const SIMILAR_ROW_COUNT = 5;
/** The sampling weight of a row with uncertainty 0. Uncertainty, from 0 to 1, is added to it. */
const BASE_SAMPLING_WEIGHT = 0.03;

async function fitPredictor(pool: Pool, labelled: Dataset, options: QueueOptions): Promise<Predict> {
  const { seed, signal, settings, strategy = 'default', kind = STRATEGIES[strategy].kind } = options;
  if (kind === 'ratio-trees' && !settings) {
    const trees = await fitRatioTrees(labelled, { seed, signal }, pool.ratios);
    return (x) => ratioTrees.predict(trees, x);
  }
  const classifier = await fitClassifier(labelled, { kind, seed, signal, settings });
  return (x) => predictProbabilities(classifier, x);
}

/** The full model is too slow for a large pool, so rows are sampled by a small forest's uncertainty. */
async function sampleCandidates(round: QueryRound, limit: number, { seed, signal }: QueueOptions): Promise<Candidates> {
  const { pool, labelled, candidates, predict, random } = round;
  const uncertainties =
    predict && candidates.rows.length > limit
      ? await estimateUncertainties(pool, labelled, seed, signal)
      : round.priorScores;
  const samplingWeights = new Float32Array(candidates.rows.length);
  for (let index = 0; index < samplingWeights.length; index++) {
    const row = candidates.rows[index];
    samplingWeights[index] = pool.isOutlier[row]
      ? ALWAYS_SAMPLED_WEIGHT
      : candidates.counts[index] * (BASE_SAMPLING_WEIGHT + (uncertainties?.[row] || 0));
  }
  const { indexes, inverseProbabilities } = drawPrioritySample(samplingWeights, limit, random);
  return {
    rows: gatherValues(candidates.rows, indexes),
    counts: inverseProbabilities.map(
      (inverseProbability, index) => inverseProbability * candidates.counts[indexes[index]],
    ),
  };
}

async function buildSuggestions(
  { pool, labelled, candidates, predict }: QueryRound,
  choices: QueryChoice[],
): Promise<Suggestion[]> {
  const x = selectMatrixRows(
    pool.x,
    choices.map(({ row }) => row),
  );
  const predictions = predict && {
    rowCount: x.rowCount,
    columnCount: labelled.classes.length,
    values: await predict(x),
  };
  const points = projectRows(pool, x);
  const search =
    labelled.x.rowCount > 0 ? createUnweightedSearch(projectRows(pool, labelled.x), SIMILAR_ROW_COUNT) : undefined;
  return choices.map((choice, index) => {
    const { rows, distances } = search?.(getRow(points, index)) ?? { rows: [], distances: [] };
    return {
      ...choice,
      duplicateCount: candidates.counts[candidates.rows.indexOf(choice.row)] - 1,
      probabilities: predictions ? [...getRow(predictions, index)] : null,
      similar: Array.from(rows, (row, rank) => ({ labelledIndex: row, distance: distances[rank] })),
    };
  });
}

/**
 * Retrains on `labelled`, and returns the rows to query next, best first. `labelled` has the pool's features, may be
 * empty, and may hold rows from outside the pool.
 */
export async function buildQueue(pool: Pool, labelled: Dataset, options: QueueOptions): Promise<Queue> {
  const { size, seed, strategy = 'default', excludedRows = [], priorityChoices = [] } = options;
  const round: QueryRound = {
    pool,
    labelled,
    candidates: findCandidateRows(pool, excludedRows, size),
    size,
    priorScores: options.priorScores,
    random: new Random(seed, labelled.x.rowCount),
    predict: new Set(labelled.y).size > 1 ? await fitPredictor(pool, labelled, options) : undefined,
    fitPredictor: (data) => fitPredictor(pool, data, options),
    sampleCandidates: (limit) => sampleCandidates(round, limit, options),
  };
  const selected = size > 0 && round.candidates.rows.length > 0 ? await STRATEGIES[strategy].choose(round) : [];
  const isNew = ({ row }: QueryChoice): boolean => priorityChoices.every((other) => other.row !== row);
  const choices = [...priorityChoices, ...selected.filter(isNew)].slice(0, size);
  return { suggestions: await buildSuggestions(round, choices), predict: round.predict };
}
