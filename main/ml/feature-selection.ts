import { computeSum } from '../shared/sums.ts';
import { countRowsByClass } from './dataset.ts';
import type { Dataset, Matrix } from './learner.ts';

/** Pearson's statistic for one row of a contingency table, against `classPriors`. */
function computeRowChiSquare(observed: Float64Array, classPriors: Float64Array): number {
  const total = computeSum(observed);
  return observed.reduce((sum, amount, label) => {
    const expected = total * classPriors[label];
    return expected > 0 ? sum + (amount - expected) ** 2 / expected : sum;
  }, 0);
}

/**
 * Returns each feature's chi-square against the class. Numeric values are scaled to 0..1 and summed by class, as in
 * scikit-learn's `chi2`; categories are counted. Missing values are ignored.
 */
export function computeChiSquares({ features, x, y, classes }: Dataset): number[] {
  const classPriors = countRowsByClass(y, classes.length).map((count) => count / y.length);
  return x.columns.map((column, feature) => {
    const { categories } = features[feature];
    const table = (categories ?? ['']).map(() => new Float64Array(classes.length));
    const finiteValues = column.filter(Number.isFinite);
    const low = finiteValues.reduce((min, value) => Math.min(min, value), Infinity);
    const span = finiteValues.reduce((max, value) => Math.max(max, value), -Infinity) - low;
    if (!(span > 0)) return 0;
    column.forEach((value, row) => {
      if (Number.isFinite(value)) table[categories ? value : 0][y[row]] += categories ? 1 : (value - low) / span;
    });
    return table.reduce((sum, observed) => sum + computeRowChiSquare(observed, classPriors), 0);
  });
}

/** Returns the indexes of the `count` features with the highest chi-square, in ascending order. */
export function selectByChiSquare(data: Dataset, count: number): number[] {
  const scores = computeChiSquares(data);
  const ranked = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
  return ranked.slice(0, count).sort((a, b) => a - b);
}

export function selectMatrixColumns(x: Matrix, featureIndexes: number[]): Matrix {
  return { rowCount: x.rowCount, columns: featureIndexes.map((feature) => x.columns[feature]) };
}

export function selectDatasetColumns(data: Dataset, featureIndexes: number[]): Dataset {
  return {
    ...data,
    features: featureIndexes.map((feature) => data.features[feature]),
    x: selectMatrixColumns(data.x, featureIndexes),
  };
}
