import type { Dataset, Matrix } from '../learner.ts';
import { createZeroMatrix, type DenseMatrix } from '../simd/dense.ts';

/** An increasing piecewise linear map from a feature's values (`knots`) to `levels` from 0 to 1. */
export interface NumericScale {
  feature: number;
  knots: Float32Array;
  levels: Float32Array;
  /** The mean level, which replaces a missing value. */
  imputedLevel: number;
  hasMissingValues: boolean;
}

/** The scale of a categorical feature. A missing value maps to the index `categoryCount`. */
export interface CategoricalScale {
  feature: number;
  categoryCount: number;
}

export type ColumnScale = NumericScale | CategoricalScale;

const QUANTILE_COUNT = 128;
const SAMPLE_SIZE = 50_000;
const RANK_WEIGHT = 0.3;

/** Returns the number of sorted values that are at most `value`. */
function countUpTo(sorted: Float32Array, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function computeQuantiles(sorted: Float32Array): number[] {
  return Array.from(
    { length: QUANTILE_COUNT + 1 },
    (_, index) => sorted[Math.round((index * (sorted.length - 1)) / QUANTILE_COUNT)],
  );
}

function scaleToUnitRange(ascending: number[]): number[] {
  return ascending.map((value) => (value - ascending[0]) / (ascending[ascending.length - 1] - ascending[0]));
}

/** A level is a unitless blend of rank, which separates dense values, and logarithm, which keeps outliers distant. */
function computeKnotLevels(knots: Float32Array, sorted: Float32Array): Float32Array {
  const cumulativeCounts = Array.from(knots, (knot) => countUpTo(sorted, knot));
  const ranks = scaleToUnitRange(
    cumulativeCounts.map(
      (count, index) => (count + sorted.indexOf(knots[index], cumulativeCounts[index - 1] ?? 0)) / 2,
    ),
  );
  const unit = knots.reduce((min, knot) => (knot === 0 ? min : Math.min(min, Math.abs(knot))), Infinity);
  const logarithms = scaleToUnitRange(Array.from(knots, (knot) => Math.asinh(knot / unit)));
  return Float32Array.from(ranks, (rank, index) => RANK_WEIGHT * rank + (1 - RANK_WEIGHT) * logarithms[index]);
}

function interpolateLinearly(from: Float32Array, to: Float32Array, value: number): number {
  const next = countUpTo(from, value);
  if (next === 0) return to[0];
  if (next === from.length) return to[next - 1];
  return to[next - 1] + ((to[next] - to[next - 1]) * (value - from[next - 1])) / (from[next] - from[next - 1]);
}

export function computeLevel(scale: ColumnScale, value: number): number {
  if ('categoryCount' in scale) return value >= 0 && value < scale.categoryCount ? value : scale.categoryCount;
  return Number.isFinite(value) ? interpolateLinearly(scale.knots, scale.levels, value) : scale.imputedLevel;
}

/** The inverse of `computeLevel`. */
export function invertLevel({ knots, levels }: NumericScale, level: number): number {
  return interpolateLinearly(levels, knots, level);
}

function fitNumericScale(feature: number, column: Float32Array): NumericScale | undefined {
  const step = Math.ceil(column.length / SAMPLE_SIZE);
  const sorted = column.filter((value, row) => row % step === 0 && Number.isFinite(value)).sort();
  const hasMissingValues = !column.every(Number.isFinite);
  const distinct = sorted.filter((value, index) => value !== sorted[index - 1]);
  if (distinct.length < (hasMissingValues ? 1 : 2)) return undefined;
  // With one distinct value and missing values, the level encodes only presence.
  if (distinct.length === 1)
    return { feature, knots: distinct, levels: Float32Array.of(1), imputedLevel: 0, hasMissingValues };
  const knots = Float32Array.from(new Set([...computeQuantiles(sorted), ...computeQuantiles(distinct)])).sort();
  const levels = computeKnotLevels(knots, sorted);
  const imputedLevel =
    computeQuantiles(sorted).reduce((sum, value) => sum + interpolateLinearly(knots, levels, value), 0) /
    (QUANTILE_COUNT + 1);
  return { feature, knots, levels, imputedLevel, hasMissingValues };
}

function fitCategoricalScale(
  feature: number,
  column: Float32Array,
  categoryCount: number,
): CategoricalScale | undefined {
  return column.some((value) => !Object.is(value, column[0])) ? { feature, categoryCount } : undefined;
}

/** Fits a scale to each feature. Constant and empty features are dropped. */
export function fitScaling({ features, x }: Pick<Dataset, 'features' | 'x'>): ColumnScale[] {
  return features.flatMap(
    ({ categories }, feature) =>
      (categories
        ? fitCategoricalScale(feature, x.columns[feature], categories.length)
        : fitNumericScale(feature, x.columns[feature])) ?? [],
  );
}

/** Returns levels and category indexes, one column per scale, with no missing values. */
export function scaleRows(scaling: ColumnScale[], x: Matrix): DenseMatrix {
  const { columnCount, values } = createZeroMatrix(x.rowCount, scaling.length);
  scaling.forEach((scale, index) => {
    const column = x.columns[scale.feature];
    for (let row = 0; row < x.rowCount; row++) values[row * columnCount + index] = computeLevel(scale, column[row]);
  });
  return { rowCount: x.rowCount, columnCount, values };
}
