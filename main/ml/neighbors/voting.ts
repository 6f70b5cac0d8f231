import { type DenseMatrix, getRow } from '../simd/dense.ts';
import { createNeighborSearch, type NeighborSearch } from '../simd/neighbor-search.ts';
import { type KnnModel, type WeightedNeighbors, WEIGHTINGS } from './neighbor-weights.ts';

export const BLOCK_ROWS = 1024;

const searchCache = new WeakMap<KnnModel, NeighborSearch>();

/** The k-d tree is built on first use, and cached for the model's lifetime. */
export function getNeighborSearch(knnModel: KnnModel): NeighborSearch {
  const search =
    searchCache.get(knnModel) ?? createNeighborSearch(knnModel.points, knnModel.weights, knnModel.candidateCount);
  searchCache.set(knnModel, search);
  return search;
}

export function createWeightedSearch(knnModel: KnnModel): (query: Float32Array) => WeightedNeighbors {
  const search = getNeighborSearch(knnModel);
  const weightNeighbors = WEIGHTINGS[knnModel.weighting](knnModel);
  return (query) => weightNeighbors(query, search(query));
}

interface VoteJob {
  knnModel: KnnModel;
  queries: DenseMatrix;
  probabilities: Float32Array;
}

/** Thread task. Each part writes the class probabilities of one block of rows. */
export function countVotes({ knnModel, queries, probabilities }: VoteJob): (block: number) => void {
  const findNeighbors = createWeightedSearch(knnModel);
  const { labels, classCount } = knnModel;
  return (block) => {
    for (let row = block * BLOCK_ROWS; row < Math.min(queries.rowCount, (block + 1) * BLOCK_ROWS); row++) {
      const { rows, weights } = findNeighbors(getRow(queries, row));
      let total = 0;
      for (let index = 0; index < weights.length; index++) total += weights[index];
      for (let index = 0; index < weights.length; index++)
        probabilities[row * classCount + labels[rows[index]]] += weights[index] / total;
    }
  };
}
