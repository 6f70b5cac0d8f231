import { applySoftmax, normalizeRows } from '../../../ml/probabilities.ts';
import {
  createZeroMatrix,
  type DenseMatrix,
  getRow,
  multiplyMatrices,
  multiplyTransposed,
} from '../../../ml/simd/dense.ts';
import { computeWhiteningMatrix } from '../../../ml/whitening.ts';
import { computeDotProduct, scaleRows, splitRows, stackRows } from './vectors.ts';

/** Ridge regression weights from an image's projection to a score per category, with targets 1 (member) and 0. */
export interface LinearClassifier {
  /**
   * Fitted on the examples only. Open-set rejection uses these, because pseudo-labels assume that every query is in a
   * category.
   */
  supervisedWeights: DenseMatrix;
  /** Fitted on the examples and the pseudo-labelled queries. */
  selfTrainedWeights: DenseMatrix;
  /** Leave-one-out class scores of the queries. */
  queryScores: DenseMatrix;
}

const RIDGE_PENALTY = 0.15;
const SELF_TRAINING_ROUNDS = 8;
const INVERSE_TEMPERATURE = 12;
/** Weight of a confident pseudo-label, relative to an example. */
const MAX_PSEUDO_LABEL_WEIGHT = 0.5;
/** Limit on the total weight of pseudo-labels, per category. */
const MAX_QUERY_WEIGHT_PER_CATEGORY = 12;

/** Weighted ridge regression. `leverage` is the diagonal of the hat matrix. */
function fitRidgeRegression(
  features: DenseMatrix,
  targets: DenseMatrix,
  weights: number[],
): { coefficients: DenseMatrix; leverage: number[] } {
  const weighted = scaleRows(features, (_, row) => weights[row]);
  const whitening = computeWhiteningMatrix(multiplyTransposed(weighted, features), RIDGE_PENALTY);
  return {
    coefficients: multiplyMatrices(whitening, multiplyTransposed(whitening, multiplyTransposed(weighted, targets))),
    leverage: splitRows(multiplyMatrices(features, whitening)).map(
      (row, index) => weights[index] * computeDotProduct(row, row),
    ),
  };
}

export function computeClassProbabilities(classScores: DenseMatrix): DenseMatrix {
  const logits = classScores.values.map((score) => INVERSE_TEMPERATURE * score);
  return { ...classScores, values: applySoftmax(logits, classScores.columnCount) };
}

function sumColumns({ columnCount, values }: DenseMatrix): Float64Array {
  const totals = new Float64Array(columnCount);
  values.forEach((value, index) => (totals[index % columnCount] += value));
  return totals;
}

/** Returns 1 if the predictions are spread evenly over the categories, falling to 0 as they become imbalanced. */
function computeEvenness(probabilities: DenseMatrix): number {
  const fractions = sumColumns(probabilities).map((total) => total / probabilities.rowCount + 1e-12);
  const relativePerplexity =
    Math.exp(fractions.reduce((entropy, fraction) => entropy - fraction * Math.log(fraction), 0)) /
    probabilities.columnCount;
  return Math.min(1, Math.max(0, (relativePerplexity - 0.8) / 0.15));
}

/**
 * Rescales probabilities towards equal category totals, in proportion to `evenness`, so that one category cannot absorb
 * another.
 */
function balanceProbabilities(probabilities: DenseMatrix, evenness: number): DenseMatrix {
  const factors = sumColumns(probabilities).map((total) => (total + 1) ** -evenness);
  const values = probabilities.values.map(
    (probability, index) => probability * factors[index % probabilities.columnCount],
  );
  return { ...probabilities, values: normalizeRows(values, probabilities.columnCount) };
}

/**
 * Fits the examples in closed form, then self-trains on the queries. Each round scores every query from the examples
 * and the other queries' pseudo-labels; excluding its own pseudo-label stops an error from reinforcing itself.
 */
export function fitLinearClassifier(
  examples: DenseMatrix,
  labels: number[],
  categoryCount: number,
  queries: DenseMatrix,
): LinearClassifier {
  const oneHotLabels = createZeroMatrix(examples.rowCount, categoryCount);
  labels.forEach((label, row) => (oneHotLabels.values[row * categoryCount + label] = 1));
  const exampleWeights = labels.map(() => 1);
  const supervisedWeights = fitRidgeRegression(examples, oneHotLabels, exampleWeights).coefficients;
  const classifier = {
    supervisedWeights,
    selfTrainedWeights: supervisedWeights,
    queryScores: multiplyMatrices(queries, supervisedWeights),
  };
  const features = stackRows([...splitRows(examples), ...splitRows(queries)]);
  const evenness = computeEvenness(computeClassProbabilities(classifier.queryScores));
  const pseudoLabelWeight = Math.min(
    MAX_PSEUDO_LABEL_WEIGHT,
    (MAX_QUERY_WEIGHT_PER_CATEGORY * categoryCount) / queries.rowCount,
  );
  for (let round = 0; round < SELF_TRAINING_ROUNDS && queries.rowCount > 1; round++) {
    const pseudoLabels = splitRows(balanceProbabilities(computeClassProbabilities(classifier.queryScores), evenness));
    const weights = [
      ...exampleWeights,
      ...pseudoLabels.map((pseudoLabel) => pseudoLabelWeight * Math.max(...pseudoLabel)),
    ];
    const { coefficients, leverage } = fitRidgeRegression(
      features,
      stackRows([...splitRows(oneHotLabels), ...pseudoLabels]),
      weights,
    );
    classifier.selfTrainedWeights = coefficients;
    classifier.queryScores = multiplyMatrices(queries, coefficients);
    pseudoLabels.forEach((pseudoLabel, row) => {
      const classScores = getRow(classifier.queryScores, row);
      const ownLeverage = leverage[examples.rowCount + row];
      classScores.forEach(
        (score, label) => (classScores[label] = (score - ownLeverage * pseudoLabel[label]) / (1 - ownLeverage)),
      );
    });
  }
  return classifier;
}
