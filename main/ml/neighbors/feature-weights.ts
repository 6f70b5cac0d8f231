import { computeMean } from '../../shared/sums.ts';
import { createIndexRange } from '../dataset.ts';
import { Adam } from '../gradient/adam.ts';
import { applySoftmax } from '../probabilities.ts';
import { Random } from '../random.ts';
import { createZeroMatrix, type DenseMatrix, getRow, multiplyMatrices } from '../simd/dense.ts';
import { createNeighborSearch } from '../simd/neighbor-search.ts';
import { applyFeatureWeights, computeCappedDistance } from './metric-space.ts';

const ROUND_COUNT = 4;
const ROWS_PER_ROUND = 2048;
const NEIGHBOR_COUNT = 48;
const BATCH_ROWS = 32;
const LEARNING_RATE = 0.08;
/** Added to the probability of a row's own class, so that rows with no same-class neighbor have no gradient. */
const PROBABILITY_FLOOR = 0.05;

/**
 * Adds the gradient of one row's loss to `gradients`. Neighbors vote by a softmax of their distances, and the loss is
 * the negative log probability of the row's class (neighborhood components analysis, Goldberger et al., 2004).
 */
function addRowGradients(
  featureDistances: DenseMatrix,
  isSameClass: boolean[],
  weights: Float32Array,
  gradients: Float32Array,
): void {
  const distances = multiplyMatrices(featureDistances, {
    rowCount: weights.length,
    columnCount: 1,
    values: weights,
  }).values;
  const votes = applySoftmax(
    distances.map((distance) => -distance),
    featureDistances.rowCount,
  );
  const ownClassProbability = votes.reduce((sum, vote, index) => (isSameClass[index] ? sum + vote : sum), 0);
  const distanceGradients = votes.map(
    (vote, index) =>
      (vote * (Number(isSameClass[index]) - ownClassProbability)) / (ownClassProbability + PROBABILITY_FLOOR),
  );
  multiplyMatrices(
    { rowCount: 1, columnCount: featureDistances.rowCount, values: distanceGradients },
    featureDistances,
  ).values.forEach((gradient, feature) => {
    gradients[feature] += gradient * weights[feature];
  });
}

function computeFeatureDistances(levels: DenseMatrix, row: number, others: Int32Array): DenseMatrix {
  const { columnCount, values } = levels;
  const featureDistances = createZeroMatrix(others.length, columnCount);
  others.forEach((other, index) => {
    for (let feature = 0; feature < columnCount; feature++) {
      featureDistances.values[index * columnCount + feature] = computeCappedDistance(
        values[row * columnCount + feature] - values[other * columnCount + feature],
        1,
      );
    }
  });
  return featureDistances;
}

/** Fits feature weights, with a mean of 1, that bring rows closest to others of their class. */
export function fitFeatureWeights(levels: DenseMatrix, y: Uint16Array, seed: number): Float32Array {
  const random = new Random(seed);
  const logWeights = new Float32Array(levels.columnCount).fill(Math.log(200 / levels.columnCount));
  const optimizer = new Adam(logWeights);
  let weights = logWeights.map(Math.exp);
  for (let round = 0; round < ROUND_COUNT; round++) {
    const points = applyFeatureWeights(levels, weights);
    const search = createNeighborSearch(points, weights, NEIGHBOR_COUNT + 1);
    const sample = random.shuffle(createIndexRange(levels.rowCount)).subarray(0, ROWS_PER_ROUND);
    for (let start = 0; start < sample.length; start += BATCH_ROWS) {
      const gradients = new Float32Array(levels.columnCount);
      for (const row of sample.subarray(start, start + BATCH_ROWS)) {
        const others = search(getRow(points, row)).rows.filter((other) => other !== row);
        const isSameClass = Array.from(others, (other) => y[other] === y[row]);
        if (isSameClass.includes(true) && isSameClass.includes(false))
          addRowGradients(computeFeatureDistances(levels, row, others), isSameClass, weights, gradients);
      }
      optimizer.step(gradients, LEARNING_RATE * (1 - round / ROUND_COUNT));
      weights = logWeights.map(Math.exp);
    }
  }
  const mean = computeMean(weights);
  return weights.map((weight) => weight / mean);
}
