import type { Matrix } from '../learner.ts';
import { type ColumnScale, scaleRows } from '../preprocess/scaling.ts';
import type { DenseMatrix } from '../simd/dense.ts';

/** A weighted Manhattan metric over levels, in which a differing category has distance 1 before weighting. */
export interface MetricSpace {
  scaling: ColumnScale[];
  weights: Float32Array;
}

export function applyFeatureWeights(levels: DenseMatrix, weights: Float32Array): DenseMatrix {
  const values = new Float32Array(levels.values.length);
  for (let start = 0; start < values.length; start += weights.length) {
    for (let index = 0; index < weights.length; index++)
      values[start + index] = levels.values[start + index] * weights[index];
  }
  return { ...levels, values };
}

export function projectIntoSpace({ scaling, weights }: MetricSpace, x: Matrix): DenseMatrix {
  return applyFeatureWeights(scaleRows(scaling, x), weights);
}

/** One feature's term of a distance. Levels differ by at most 1, so the cap affects only categories. */
export function computeCappedDistance(offset: number, weight: number): number {
  const difference = Math.abs(offset);
  return difference < weight ? difference : weight;
}
