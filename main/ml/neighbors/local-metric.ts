import { createZeroMatrix, type DenseMatrix, multiplyMatrices } from '../simd/dense.ts';
import type { NearestNeighbors } from '../simd/neighbor-search.ts';
import { computeCappedDistance, type MetricSpace } from './metric-space.ts';

/** A feature's base weight. The fraction of its variance that the neighbors' classes explain is added to it. */
const BASE_FEATURE_WEIGHT = 0.15;
/** Distances are sorted as integer multiples of this unit, with the neighbor's index packed into the remainder. */
const SORTING_UNIT = 1e-7;

/**
 * Returns a function that reranks a query's neighbors by a metric fitted to those neighbors. A feature's weight grows
 * with the fraction of its variance that their classes explain.
 */
export function createLocalReranker(
  knnModel: MetricSpace & { points: DenseMatrix; labels: Uint16Array; classCount: number; candidateCount: number },
): (query: Float32Array, nearest: NearestNeighbors) => NearestNeighbors {
  const { points, weights, labels, classCount, candidateCount } = knnModel;
  const { columnCount, values } = points;
  const size = Math.min(candidateCount, points.rowCount);
  const featureDistances = createZeroMatrix(size, columnCount);
  const factors = createZeroMatrix(columnCount, 1);
  const counts = new Float64Array(classCount);
  const sums = new Float64Array(classCount * columnCount);
  const squares = new Float64Array(columnCount);
  const keys = new Float64Array(size);
  const ranked = { rows: new Int32Array(size), distances: new Float32Array(size) };

  function accumulateSums(query: Float32Array, rows: Int32Array): void {
    for (const totals of [counts, sums, squares]) totals.fill(0);
    const distanceValues = featureDistances.values;
    for (let index = 0; index < size; index++) {
      const start = rows[index] * columnCount;
      const label = labels[rows[index]];
      counts[label]++;
      for (let feature = 0; feature < columnCount; feature++) {
        const offset = values[start + feature] - query[feature];
        distanceValues[index * columnCount + feature] = computeCappedDistance(offset, weights[feature]);
        sums[label * columnCount + feature] += offset;
        squares[feature] += offset * offset;
      }
    }
  }

  function computeExplainedVariance(feature: number): number {
    let total = 0;
    let betweenClassSquares = 0;
    for (let label = 0; label < classCount; label++) {
      const sum = sums[label * columnCount + feature];
      total += sum;
      if (counts[label] > 0) betweenClassSquares += (sum * sum) / counts[label];
    }
    const meanSquares = (total * total) / size;
    return squares[feature] - meanSquares > 1e-9
      ? Math.max(0, betweenClassSquares - meanSquares) / (squares[feature] - meanSquares)
      : 0;
  }

  return (query, nearest) => {
    const { rows } = nearest;
    if (rows.every((row) => labels[row] === labels[rows[0]])) return nearest;
    accumulateSums(query, rows);
    for (let feature = 0; feature < columnCount; feature++)
      factors.values[feature] = BASE_FEATURE_WEIGHT + computeExplainedVariance(feature);
    const distances = multiplyMatrices(featureDistances, factors).values;
    for (let index = 0; index < size; index++) keys[index] = Math.round(distances[index] / SORTING_UNIT) * size + index;
    keys.sort();
    for (let index = 0; index < size; index++) {
      const sourceIndex = keys[index] - Math.floor(keys[index] / size) * size;
      ranked.rows[index] = rows[sourceIndex];
      ranked.distances[index] = distances[sourceIndex];
    }
    return ranked;
  };
}
