import type { DenseMatrix } from '../simd/dense.ts';
import type { NearestNeighbors } from '../simd/neighbor-search.ts';
import { createLocalReranker } from './local-metric.ts';
import type { MetricSpace } from './metric-space.ts';

/** A fitted k-NN model: training points, labels and the neighbor weighting function. */
export interface KnnModel extends MetricSpace {
  points: DenseMatrix;
  labels: Uint16Array;
  classCount: number;
  /** The number of nearest rows that are fetched, and the number of those that vote. */
  candidateCount: number;
  neighborCount: number;
  weighting: keyof typeof WEIGHTINGS;
}

/** The voting neighbors, nearest first. */
export interface WeightedNeighbors extends NearestNeighbors {
  weights: Float32Array;
}

type WeightingFactory = (knnModel: KnnModel) => (query: Float32Array, nearest: NearestNeighbors) => WeightedNeighbors;

function takeNearest({ rows, distances }: NearestNeighbors, count: number): WeightedNeighbors {
  const weights = new Float32Array(Math.min(count, rows.length));
  return { rows: rows.subarray(0, count), distances: distances.subarray(0, count), weights };
}

function computeVariance(values: Float32Array): number {
  let sum = 0;
  let squares = 0;
  for (let index = 0; index < values.length; index++) {
    const offset = values[index] - values[0];
    sum += offset;
    squares += offset * offset;
  }
  return squares / values.length - (sum / values.length) ** 2;
}

/** exp(-d²/2σ²), divided by the nearest neighbor's weight to avoid underflow. If σ = 0, all weights are equal. */
function weightByGaussian(nearest: NearestNeighbors, neighborCount: number): WeightedNeighbors {
  const neighbors = takeNearest(nearest, neighborCount);
  const { distances, weights } = neighbors;
  const variance = computeVariance(nearest.distances);
  for (let index = 0; index < weights.length; index++) {
    weights[index] = variance > 0 ? Math.exp((distances[0] ** 2 - distances[index] ** 2) / (2 * variance)) : 1;
  }
  return neighbors;
}

/** Inverse cubic distance, 1 for the nearest. `floor` keeps an exact duplicate from taking all the weight. */
function weightByInverseDistance(nearest: NearestNeighbors, neighborCount: number): WeightedNeighbors {
  const neighbors = takeNearest(nearest, neighborCount);
  const { distances, weights } = neighbors;
  const floor = 0.05 * distances[weights.length - 1] + 1e-9;
  for (let index = 0; index < weights.length; index++) {
    const closeness = (distances[0] + floor) / (distances[index] + floor);
    weights[index] = closeness * closeness * closeness;
  }
  return neighbors;
}

export const WEIGHTINGS = {
  equal:
    ({ neighborCount }) =>
    (_, nearest) => {
      const neighbors = takeNearest(nearest, neighborCount);
      // Slightly decreasing weights break ties in favor of nearer rows.
      return { ...neighbors, weights: neighbors.weights.map((_, index) => 1 - index * 1e-4) };
    },
  inverse:
    ({ neighborCount }) =>
    (_, nearest) =>
      weightByInverseDistance(nearest, neighborCount),
  gaussian:
    ({ neighborCount }) =>
    (_, nearest) =>
      weightByGaussian(nearest, neighborCount),
  local: (knnModel) => {
    const rerank = createLocalReranker(knnModel);
    return (query, nearest) => weightByInverseDistance(rerank(query, nearest), knnModel.neighborCount);
  },
} satisfies Record<string, WeightingFactory>;
