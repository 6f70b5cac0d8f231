import type { Dataset, FitOptions, Learner, Matrix } from './learner.ts';
import { appendRatioColumns, appendRatioFeatures, findRatios, type Ratio } from './preprocess/ratios.ts';
import { boost } from './trees/boost.ts';
import type { Ensemble } from './trees/ensemble.ts';
import { forest } from './trees/forest.ts';

interface RatioTreesModel {
  ratios: Ratio[];
  extraTrees: Ensemble;
  boostedTrees: Ensemble;
}

const EXTRA_TREES_SETTINGS = { randomCuts: true, draws: 0, minSplit: 6 };
const BOOST_SETTINGS = { rate: 0.12, rounds: 50, maxDepth: 5, minChild: 0.2, draws: 0.6 };
const BOOST_WEIGHT = 0.45;
/** Each split tries this fraction of the features, up to a count that keeps retraining fast. */
const FEATURES_PER_SPLIT = { fraction: 0.35, maxCount: 24 };

/** `ratios` may be fitted on unlabelled rows too. */
export async function fitRatioTrees(
  data: Dataset,
  options: FitOptions,
  ratios = findRatios(data),
): Promise<RatioTreesModel> {
  const extended = appendRatioFeatures(ratios, data);
  const featureShare = Math.min(FEATURES_PER_SPLIT.fraction, FEATURES_PER_SPLIT.maxCount / extended.features.length);
  return {
    ratios,
    extraTrees: await forest.fit(extended, { ...options, settings: { ...EXTRA_TREES_SETTINGS, featureShare } }),
    boostedTrees: await boost.fit(extended, { ...options, settings: { ...BOOST_SETTINGS, featureShare } }),
  };
}

async function predict({ ratios, extraTrees, boostedTrees }: RatioTreesModel, x: Matrix): Promise<Float32Array> {
  const extended = appendRatioColumns(ratios, x);
  const boostProbabilities = await boost.predict(boostedTrees, extended);
  return (await forest.predict(extraTrees, extended)).map(
    (probability, cell) => probability + BOOST_WEIGHT * (boostProbabilities[cell] - probability),
  );
}

/** For small training sets: extremely randomized trees blended with boosting, over the features and their ratios. */
export const ratioTrees: Learner<RatioTreesModel> = {
  title: 'Trees over ratios',
  defaults: {},
  fit: (data, options) => fitRatioTrees(data, options),
  predict,
};
