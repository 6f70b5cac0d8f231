import { applySoftmax, argmaxRows } from '../probabilities.ts';
import type { DenseMatrix } from '../simd/dense.ts';
import type { BatchScore } from './descent.ts';

/** Overwrites a batch's scores with the gradients of its mean loss. */
export type Loss = (scores: DenseMatrix, y: Uint16Array) => BatchScore;

const MIN_PROBABILITY = 1e-12;

function countCorrect({ values, columnCount }: DenseMatrix, y: Uint16Array): number {
  return argmaxRows(values, columnCount).reduce((sum, label, row) => sum + Number(label === y[row]), 0);
}

export function scoreProbabilities(probabilities: DenseMatrix, y: Uint16Array): BatchScore {
  const { values, columnCount } = probabilities;
  const loss = y.reduce((sum, label, row) => sum - Math.log(values[row * columnCount + label] + MIN_PROBABILITY), 0);
  return { loss, correctCount: countCorrect(probabilities, y) };
}

export const applyCrossEntropy: Loss = (scores, y) => {
  const { rowCount, columnCount, values } = scores;
  applySoftmax(values, columnCount);
  const score = scoreProbabilities(scores, y);
  for (let row = 0; row < rowCount; row++) values[row * columnCount + y[row]]--;
  // Flush tiny gradients to 0, because subnormal values slow the matrix products.
  for (let index = 0; index < values.length; index++)
    values[index] = Math.abs(values[index]) < MIN_PROBABILITY ? 0 : values[index] / rowCount;
  return score;
};

/** The one-vs-rest loss of the support-vector machine. */
export const applySquaredHinge: Loss = (scores, y) => {
  const { rowCount, columnCount, values } = scores;
  const score = { loss: 0, correctCount: countCorrect(scores, y) };
  for (let index = 0; index < values.length; index++) {
    const sign = y[Math.floor(index / columnCount)] === index % columnCount ? 1 : -1;
    const hinge = Math.max(0, 1 - sign * values[index]);
    score.loss += hinge * hinge;
    values[index] = (-2 * sign * hinge) / rowCount;
  }
  return score;
};
