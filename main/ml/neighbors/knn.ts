import { computeSum } from '../../shared/sums.ts';
import { downSampleMajority } from '../balance.ts';
import { selectMatrixRows } from '../dataset.ts';
import { selectByChiSquare, selectDatasetColumns } from '../feature-selection.ts';
import type { Dataset, Explanation, Learner, Matrix, Settings } from '../learner.ts';
import { type ColumnScale, computeLevel, fitScaling, type NumericScale, scaleRows } from '../preprocess/scaling.ts';
import { runInParallel } from '../threads/pool.ts';
import { createSharedArray, toSharedArray } from '../threads/shared-arrays.ts';
import { fitFeatureWeights } from './feature-weights.ts';
import { applyFeatureWeights, projectIntoSpace } from './metric-space.ts';
import type { KnnModel } from './neighbor-weights.ts';
import { BLOCK_ROWS, countVotes, createWeightedSearch } from './voting.ts';

interface KnnConfig extends Pick<KnnModel, 'candidateCount' | 'neighborCount' | 'weighting'> {
  /** Keeps only this many features, those with the highest chi-square. */
  maxFeatureCount?: number;
  fitsFeatureWeights?: boolean;
  /** Down-samples the largest class to this multiple of all the others. */
  majorityRatio?: number;
}

/** Chi-square is computed on levels, because one outlier would compress the range of the raw values. */
function selectScalesByChiSquare(scaling: ColumnScale[], data: Dataset, count: number): ColumnScale[] {
  if (scaling.length <= count) return scaling;
  const scaledData = selectDatasetColumns(
    data,
    scaling.map(({ feature }) => feature),
  );
  const columns = scaledData.x.columns.map((column, index) =>
    ('knots' satisfies keyof NumericScale) in scaling[index]
      ? column.map((value) => computeLevel(scaling[index], value))
      : column,
  );
  return selectByChiSquare({ ...scaledData, x: { ...scaledData.x, columns } }, count).map((index) => scaling[index]);
}

export function fitKnnModel(dataset: Dataset, seed: number, config: KnnConfig): KnnModel {
  const { maxFeatureCount, fitsFeatureWeights, majorityRatio, ...voting } = config;
  const data = majorityRatio ? downSampleMajority(dataset, majorityRatio, seed) : dataset;
  const scaling = maxFeatureCount ? selectScalesByChiSquare(fitScaling(data), data, maxFeatureCount) : fitScaling(data);
  const levels = scaleRows(scaling, data.x);
  const weights = fitsFeatureWeights
    ? fitFeatureWeights(levels, data.y, seed)
    : new Float32Array(scaling.length).fill(1);
  return {
    scaling,
    weights,
    points: applyFeatureWeights(levels, weights),
    labels: data.y,
    classCount: data.classes.length,
    ...voting,
  };
}

async function predict(knnModel: KnnModel, x: Matrix): Promise<Float32Array> {
  const points = projectIntoSpace(knnModel, x);
  const queries = { ...points, values: toSharedArray(points.values) };
  const probabilities = createSharedArray(Float32Array, x.rowCount * knnModel.classCount);
  await runInParallel(
    'countVotes',
    countVotes,
    { knnModel, queries, probabilities },
    Math.ceil(x.rowCount / BLOCK_ROWS),
  );
  return probabilities.slice();
}

export async function explainByNeighbors(knnModel: KnnModel, x: Matrix, row: number): Promise<Explanation> {
  const { rows, distances, weights } = createWeightedSearch(knnModel)(
    projectIntoSpace(knnModel, selectMatrixRows(x, [row])).values,
  );
  const total = computeSum(weights);
  const neighbours = Array.from(rows, (neighborRow, index) => ({
    label: knnModel.labels[neighborRow],
    distance: distances[index],
    weight: weights[index] / total,
  }));
  return { type: 'neighbours', neighbours };
}

function createKnnLearner(
  title: string,
  defaults: Settings,
  createConfig: (settings: Settings) => KnnConfig,
): Learner<KnnModel> {
  return {
    title,
    defaults,
    containsTrainingRows: true,
    async fit(data, { seed, settings, signal }) {
      signal?.throwIfAborted();
      return fitKnnModel(data, seed, createConfig({ ...defaults, ...settings }));
    },
    predict,
    explain: explainByNeighbors,
  };
}

export const knn = createKnnLearner('K nearest neighbours', { k: 5 }, ({ k }) => ({
  candidateCount: Number(k),
  neighborCount: Number(k),
  weighting: 'equal',
}));

export const weightedKnn = createKnnLearner('Feature-weighted KNN', { k: 20 }, ({ k }) => ({
  candidateCount: Number(k),
  neighborCount: Number(k),
  weighting: 'inverse',
  fitsFeatureWeights: true,
}));

/** `localMetric: false` is the algorithm as the paper prints it; `true` is the one that its text describes. */
export const localKnn = createKnnLearner(
  'LocalKNN',
  { localMetric: true, neighbourhood: 100, k: 20, features: 50 },
  ({ localMetric, neighbourhood, k, features }) => ({
    candidateCount: Number(neighbourhood),
    neighborCount: Number(k),
    weighting: localMetric ? 'local' : 'gaussian',
    maxFeatureCount: Number(features),
    fitsFeatureWeights: Boolean(localMetric),
    majorityRatio: localMetric ? undefined : 1.5,
  }),
);
