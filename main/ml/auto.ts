import { createIndexRange, selectDatasetRows, selectMatrixRows } from './dataset.ts';
import { createGroupedFolds, createStratifiedFolds } from './folds.ts';
import type { Contributions, Dataset, FitOptions, Learner, Matrix } from './learner.ts';
import { CANDIDATE_NAMES, type CandidateName, evaluateCandidates, getCandidate } from './model-selection.ts';
import { appendRatioColumns, appendRatioFeatures, findRatios, type Ratio } from './preprocess/ratios.ts';
import { normalizeRows } from './probabilities.ts';
import { Random } from './random.ts';
import { runInParallel } from './threads/pool.ts';

interface Blend {
  ratios: Ratio[];
  members: { name: CandidateName; weight: number; state: unknown }[];
}

/**
 * From this many independent rows or groups, one fold suffices. With fewer, errors are noisy, so the tolerance is
 * wider.
 */
const LARGE_UNIT_COUNT = 10_000;
const LARGE_DATA_PLAN = { sampleSize: 12_000, foldCount: 1, tolerance: 0.03 };
const SMALL_DATA_PLAN = { sampleSize: 2400, foldCount: 3, tolerance: 0.2 };
/** Below this count, errors mostly reflect which groups were held out, and equal weights do better. */
const MIN_UNIT_COUNT = 500;
const MIN_WEIGHT = 0.1;

/** A candidate's weight decays exponentially with its held-out error, relative to the lowest error. */
async function computeBlendWeights(data: Dataset, { seed, signal }: FitOptions): Promise<number[]> {
  const unitCount = data.groups ? new Set(data.groups).size : data.x.rowCount;
  if (unitCount < MIN_UNIT_COUNT) return CANDIDATE_NAMES.map(() => 1 / CANDIDATE_NAMES.length);
  const plan = unitCount >= LARGE_UNIT_COUNT ? LARGE_DATA_PLAN : SMALL_DATA_PLAN;
  const sample = selectDatasetRows(
    data,
    new Random(seed).shuffle(createIndexRange(data.x.rowCount)).slice(0, plan.sampleSize).sort(),
  );
  const allFolds = sample.groups
    ? createGroupedFolds(sample, sample.groups, 3, seed)
    : createStratifiedFolds(sample, 3, seed);
  const folds = allFolds.slice(0, plan.foldCount);
  const foldErrors = await runInParallel(
    'evaluateCandidates',
    evaluateCandidates,
    { data: sample, folds, seed },
    CANDIDATE_NAMES.length * folds.length,
    { signal },
  );
  // Each error starts at 1, which damps small differences between near-perfect candidates.
  const errors = CANDIDATE_NAMES.map((_, index) =>
    folds.reduce((sum, _, fold) => sum + foldErrors[index * folds.length + fold], 1),
  );
  const rawWeights = errors.map((error) => Math.exp((1 - error / Math.min(...errors)) / plan.tolerance));
  // Boosting always keeps a weight, because `explain` needs a tree model.
  const weights = rawWeights.map((weight, index) =>
    weight >= MIN_WEIGHT ? weight : CANDIDATE_NAMES[index] === 'boost' ? MIN_WEIGHT : 0,
  );
  return [...normalizeRows(Float32Array.from(weights), weights.length)];
}

async function fit(dataset: Dataset, options: FitOptions): Promise<Blend> {
  const ratios = findRatios(dataset);
  const data = appendRatioFeatures(ratios, dataset);
  const weights = await computeBlendWeights(data, options);
  // Fit concurrently, so that worker threads grow the trees while this thread trains the network.
  const members = CANDIDATE_NAMES.map((name, index) => ({ name, weight: weights[index] }))
    .filter(({ weight }) => weight > 0)
    .map(async ({ name, weight }) => {
      const { learner, settings } = getCandidate(name);
      return { name, weight, state: await learner.fit(data, { seed: options.seed, signal: options.signal, settings }) };
    });
  return { ratios, members: await Promise.all(members) };
}

async function predict({ ratios, members }: Blend, x: Matrix): Promise<Float32Array> {
  const xWithRatios = appendRatioColumns(ratios, x);
  let blended = new Float32Array();
  for (const { name, weight, state } of members) {
    const previous = blended;
    blended = (await getCandidate(name).learner.predict(state, xWithRatios)).map(
      (value, index) => weight * value + (previous[index] ?? 0),
    );
  }
  return blended;
}

/** Sums the tree members' normalized contributions. A ratio's contribution is split between its two features. */
async function explain(
  { ratios, members }: Blend,
  x: Matrix,
  row: number,
  predictedClass: number,
): Promise<Contributions> {
  const xWithRatios = appendRatioColumns(ratios, selectMatrixRows(x, [row]));
  const features = x.columns.map((_, feature) => ({ feature, amount: 0 }));
  for (const { name, weight, state } of members) {
    const explanation = await getCandidate(name).learner.explain?.(state, xWithRatios, 0, predictedClass);
    if (explanation?.type !== 'contributions') continue;
    const total = explanation.features.reduce((sum, { amount }) => sum + Math.abs(amount), 0);
    for (const { feature, amount } of explanation.features) {
      const { firstFeature, secondFeature } = ratios[feature - features.length] ?? {
        firstFeature: feature,
        secondFeature: feature,
      };
      for (const operand of [firstFeature, secondFeature]) features[operand].amount += (weight * amount) / total / 2;
    }
  }
  return {
    type: 'contributions',
    features: features.filter(({ amount }) => amount).sort((a, b) => b.amount - a.amount),
  };
}

/** Blends boosting, two kinds of forest and a small neural network, weighted by held-out error. */
export const auto: Learner<Blend> = { title: 'Automatic blend', defaults: {}, fit, predict, explain };
