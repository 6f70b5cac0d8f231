import { countRowsByClass } from '../dataset.ts';
import type { Dataset, FitOptions, Learner, Matrix } from '../learner.ts';
import { applySoftmax } from '../probabilities.ts';
import { getRow } from '../simd/dense.ts';
import type { NearestNeighbors } from '../simd/neighbor-search.ts';
import { explainByNeighbors, fitKnnModel } from './knn.ts';
import { projectIntoSpace } from './metric-space.ts';
import type { KnnModel } from './neighbor-weights.ts';
import { getNeighborSearch } from './voting.ts';

/** Extended nearest neighbor (Tang and He, 2015), which also uses a query's reverse nearest neighbors. */
interface EnnModel {
  knnModel: KnnModel;
  /** Each training row's distance to its kth neighbor, and whether that neighbor has the same class. */
  kthNeighborDistances: Float32Array;
  isKthNeighborSameClass: Uint8Array;
  classSizes: Float64Array;
  /** For each class, the fraction of its rows' neighbors that have the same class. */
  classCoherence: Float64Array;
}

const defaults = { k: 5 };
/** Reverse neighbors are searched among the query's k × this many nearest rows. */
const REVERSE_SEARCH_FACTOR = 12;
/** Gains have no natural scale, so they are scaled to this range of log odds. */
const LOG_ODDS_RANGE = 6;

async function fit(data: Dataset, { seed, settings, signal }: FitOptions): Promise<EnnModel> {
  signal?.throwIfAborted();
  const { y } = data;
  const k = Math.max(1, Math.min(Number(settings?.k ?? defaults.k), y.length - 1));
  const knnModel = fitKnnModel(data, seed, { candidateCount: k + 1, neighborCount: k + 1, weighting: 'equal' });
  const search = getNeighborSearch(knnModel);
  const classSizes = countRowsByClass(y, data.classes.length);
  const state = {
    kthNeighborDistances: new Float32Array(y.length),
    isKthNeighborSameClass: new Uint8Array(y.length),
    classSizes,
  };
  const classCoherence = new Float64Array(classSizes.length);
  y.forEach((label, row) => {
    const { rows, distances } = search(getRow(knnModel.points, row));
    const others = rows.filter((other) => other !== row).subarray(0, k);
    state.kthNeighborDistances[row] = distances[distances.length - 1];
    state.isKthNeighborSameClass[row] = Number(y[others[k - 1]] === label);
    classCoherence[label] += others.filter((other) => y[other] === label).length / (k * classSizes[label]);
  });
  return {
    ...state,
    classCoherence,
    knnModel: { ...knnModel, candidateCount: k * REVERSE_SEARCH_FACTOR, neighborCount: k },
  };
}

/** For each class, the gain in total coherence if the query joined it, omitting terms common to all classes. */
function computeCoherenceGains(
  { knnModel, kthNeighborDistances, isKthNeighborSameClass, classSizes, classCoherence }: EnnModel,
  { rows, distances }: NearestNeighbors,
): Float64Array {
  const { labels, neighborCount } = knnModel;
  const gains = classCoherence.map((coherence, label) => (-neighborCount * coherence) / (classSizes[label] + 1));
  rows.forEach((row, index) => {
    const label = labels[row];
    if (index < neighborCount) gains[label] += 1 / (classSizes[label] + 1);
    if (distances[index] < kthNeighborDistances[row])
      gains[label] += 1 / (classSizes[label] + 1 - isKthNeighborSameClass[row]);
  });
  return gains;
}

async function predict(state: EnnModel, x: Matrix): Promise<Float32Array> {
  const { knnModel } = state;
  const { classCount, labels, neighborCount } = knnModel;
  const search = getNeighborSearch(knnModel);
  const queries = projectIntoSpace(knnModel, x);
  const scores = new Float32Array(x.rowCount * classCount).fill(-Infinity);
  for (let row = 0; row < x.rowCount; row++) {
    const nearest = search(getRow(queries, row));
    const gains = computeCoherenceGains(state, nearest);
    // A class with no neighbor and no reverse neighbor gets probability 0, whatever its gain.
    const neighborLabels = Array.from(
      nearest.rows.filter(
        (other, index) => index < neighborCount || nearest.distances[index] < state.kthNeighborDistances[other],
      ),
      (other) => labels[other],
    );
    const range = Math.max(...neighborLabels.map((label) => Math.abs(gains[label]))) || 1;
    for (const label of neighborLabels)
      scores[row * classCount + label] = (gains[label] / range) * (LOG_ODDS_RANGE / 2);
  }
  return applySoftmax(scores, classCount);
}

export const enn: Learner<EnnModel> = {
  title: 'Extended nearest neighbour',
  defaults,
  containsTrainingRows: true,
  fit,
  predict,
  explain: ({ knnModel }, x, row) => explainByNeighbors(knnModel, x, row),
};
