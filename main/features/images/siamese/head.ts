import { Adam } from '../../../ml/gradient/adam.ts';
import { Random } from '../../../ml/random.ts';
import {
  createZeroMatrix,
  type DenseMatrix,
  getRow,
  multiplyMatrices,
  multiplyTransposed,
} from '../../../ml/simd/dense.ts';
import { projectOntoSubspace, type Subspace } from '../recognition/subspace.ts';
import { computeDotProduct, normaliseRows, splitRows } from '../recognition/vectors.ts';
import { computeContrastiveLoss, sampleBalancedPairs } from './pairs.ts';

/** One linear layer over a frozen embedding, with outputs scaled to unit length. */
export type SiameseHead = Subspace;

const OUTPUT_WIDTH = 96;
const TRAINING_STEPS = 40;
const PAIRS_PER_KIND = 500;
const LEARNING_RATE = 0.02;
/** Orthogonal unit vectors are √2 apart, so a larger margin continues to push categories apart. */
const MARGIN = 1.7;

/** Two images are predicted to share a category if their head outputs are closer than this. */
export const HEAD_DISTANCE_THRESHOLD = 1.15;

/** Backpropagates `gradients` through the L2 normalisation of `outputs`, in place. */
function backpropagateNormalisation(gradients: DenseMatrix, outputs: DenseMatrix): DenseMatrix {
  splitRows(gradients).forEach((gradient, row) => {
    const output = getRow(outputs, row);
    const squaredNorm = computeDotProduct(output, output) + 1e-10;
    const parallelComponent = computeDotProduct(gradient, output) / squaredNorm;
    const norm = Math.sqrt(squaredNorm);
    for (let index = 0; index < gradient.length; index++)
      gradient[index] = (gradient[index] - parallelComponent * output[index]) / norm;
  });
  return gradients;
}

/**
 * Weights are initialised to the leading principal axes, so the head gives useful distances even without training
 * pairs.
 */
export function trainHead(space: Subspace, examples: Float32Array[], labels: number[]): SiameseHead {
  const inputs = projectOntoSubspace(space, examples);
  const weights = createZeroMatrix(inputs.columnCount, Math.min(OUTPUT_WIDTH, inputs.columnCount));
  for (let index = 0; index < weights.columnCount; index++) weights.values[index * weights.columnCount + index] = 1;
  const optimiser = new Adam(weights.values);
  const random = new Random(1);
  for (let step = 0; step < TRAINING_STEPS; step++) {
    const outputs = multiplyMatrices(inputs, weights);
    const { gradients } = computeContrastiveLoss(
      normaliseRows(outputs),
      sampleBalancedPairs(labels, PAIRS_PER_KIND, random),
      MARGIN,
    );
    optimiser.step(multiplyTransposed(inputs, backpropagateNormalisation(gradients, outputs)).values, LEARNING_RATE);
  }
  return { centre: space.centre, axes: multiplyMatrices(space.axes, weights) };
}

export function applyHead(head: SiameseHead, embeddings: Float32Array[]): DenseMatrix {
  return normaliseRows(projectOntoSubspace(head, embeddings));
}
