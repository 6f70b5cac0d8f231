import { Random } from '../../../ml/random.ts';
import { computeMean } from '../../../shared/sums.ts';
import { computeEuclideanDistance } from './vectors.ts';

/** Inputs of the open-set model, which decides whether an image belongs to its predicted category. */
export interface OpenSetFeatures {
  /** Regression score for each category, from the model fitted on the examples only. */
  classScores: Float32Array;
  label: number;
  /** Number of examples in the predicted category. */
  exampleCount: number;
  /** Distance to the nearest of those examples, divided by the distance scale. */
  distance: number;
}

/**
 * Logistic regression coefficients, fitted on photos with held-out categories and biased towards "known". `fewShots`
 * and `fewCategories` compensate for the smaller margins and longer distances of small example sets.
 */
const COEFFICIENTS = { margin: 8.6, distance: -9.4, fewShots: 7.2, fewCategories: 1.8, intercept: 1.1 };
/** The margin to use when there is only one category. */
const SINGLE_CATEGORY_MARGIN = 0.3;
/**
 * The distance scale is the mean inter-class distance, or this multiple of the mean intra-class distance if that is
 * larger.
 */
const INTRA_CLASS_FACTOR = 1.6;
const SAMPLED_PAIR_COUNT = 300;

export function estimateDistanceScale(embeddings: Float32Array[], labels: number[]): number {
  const random = new Random(1);
  const estimateMeanDistance = (isPair: (a: number, b: number) => boolean): number => {
    const distances = Array.from({ length: SAMPLED_PAIR_COUNT }).flatMap(() => {
      const anchorRow = random.below(labels.length);
      const candidates = embeddings.filter((_, row) => row !== anchorRow && isPair(labels[row], labels[anchorRow]));
      return candidates.length > 0
        ? computeEuclideanDistance(embeddings[anchorRow], candidates[random.below(candidates.length)])
        : [];
    });
    return computeMean(distances) || 1e-6;
  };
  return Math.max(
    estimateMeanDistance((a, b) => a !== b),
    INTRA_CLASS_FACTOR * estimateMeanDistance((a, b) => a === b),
  );
}

/**
 * Returns a score in [0, 1]; an image is known at 0.5 or more. The score rises with the predicted category's margin and
 * falls with distance.
 */
export function computeInDistributionScore({ classScores, label, exampleCount, distance }: OpenSetFeatures): number {
  const otherScores = [...classScores].filter((_, other) => other !== label);
  const margin = otherScores.length > 0 ? classScores[label] - computeMean(otherScores) : SINGLE_CATEGORY_MARGIN;
  const smallSampleCorrection =
    COEFFICIENTS.fewShots / (exampleCount + 1) + COEFFICIENTS.fewCategories / classScores.length;
  return (
    1 /
    (1 +
      Math.exp(
        -(
          COEFFICIENTS.intercept +
          smallSampleCorrection +
          COEFFICIENTS.margin * margin +
          COEFFICIENTS.distance * distance
        ),
      ))
  );
}
