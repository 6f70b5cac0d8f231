import type { JobContext } from '../../platform/job-context.ts';
import { countRowsByClass, gatherValues } from '../dataset.ts';
import type { Dataset } from '../learner.ts';
import { Random } from '../random.ts';
import {
  createZeroMatrix,
  type DenseMatrix,
  gatherRows,
  multiplyMatrices,
  multiplyTransposed,
  transposeMatrix,
} from '../simd/dense.ts';
import { Adam } from './adam.ts';
import { runGradientDescent, type TrainingSchedule } from './descent.ts';
import type { Loss } from './losses.ts';

/** A dense layer. ReLU is applied between layers, so a single layer is a linear model. */
export interface Layer {
  weights: DenseMatrix;
  biases: Float32Array;
}

interface LayerTrainingOptions extends TrainingSchedule, JobContext {
  hiddenSizes: number[];
  loss: Loss;
  /** The weight of half the squared L2 norm against the summed loss: 1/C in scikit-learn. */
  penalty: number;
  seed: number;
}

/** The logit of a class that has no training rows. */
export const ABSENT_CLASS_LOGIT = -1e4;

function applyLayer({ weights, biases }: Layer, inputs: DenseMatrix, hasRelu: boolean): DenseMatrix {
  const outputs = multiplyMatrices(inputs, weights);
  const { values, columnCount } = outputs;
  for (let start = 0; start < values.length; start += columnCount) {
    for (let index = 0; index < columnCount; index++) {
      const sum = values[start + index] + biases[index];
      values[start + index] = hasRelu ? (sum + Math.abs(sum)) / 2 : sum;
    }
  }
  return outputs;
}

export function computeLogits(layers: Layer[], inputs: DenseMatrix): DenseMatrix {
  return layers.reduce((values, layer, index) => applyLayer(layer, values, index < layers.length - 1), inputs);
}

function initializeLayers(widths: number[], classSizes: Float64Array, random: Random): Layer[] {
  return widths.map((columnCount, index) => {
    const isLast = index === widths.length - 1;
    const weights = createZeroMatrix(columnCount, isLast ? classSizes.length : widths[index + 1]);
    if (isLast)
      return { weights, biases: Float32Array.from(classSizes, (size) => (size > 0 ? 0 : ABSENT_CLASS_LOGIT)) };
    weights.values = weights.values.map(() => random.normal() / Math.sqrt(columnCount));
    return { weights, biases: new Float32Array(weights.columnCount) };
  });
}

function sumColumns(gradients: DenseMatrix): Float32Array {
  return multiplyMatrices(
    { rowCount: 1, columnCount: gradients.rowCount, values: new Float32Array(gradients.rowCount).fill(1) },
    gradients,
  ).values;
}

/** Returns the gradients at a layer's inputs, before the ReLU that produced them. */
function backpropagateLayer(layer: Layer, inputs: DenseMatrix, gradients: DenseMatrix): DenseMatrix {
  const inputGradients = multiplyMatrices(gradients, transposeMatrix(layer.weights));
  for (let index = 0; index < inputGradients.values.length; index++)
    inputGradients.values[index] *= Number(inputs.values[index] > 0);
  return inputGradients;
}

export async function trainLayers(
  inputs: DenseMatrix,
  data: Pick<Dataset, 'y' | 'classes'>,
  options: LayerTrainingOptions,
): Promise<Layer[]> {
  const random = new Random(options.seed);
  const layers = initializeLayers(
    [inputs.columnCount, ...options.hiddenSizes],
    countRowsByClass(data.y, data.classes.length),
    random,
  );
  const optimizers = layers.map(({ weights, biases }) => ({
    weights: new Adam(weights.values),
    biases: new Adam(biases),
  }));
  await runGradientDescent({
    ...options,
    rowCount: inputs.rowCount,
    random,
    step(batch, rate) {
      const activations = [gatherRows(inputs, batch)];
      layers.forEach((layer, index) =>
        activations.push(applyLayer(layer, activations[index], index < layers.length - 1)),
      );
      let gradients = activations[layers.length];
      const score = options.loss(gradients, gatherValues(data.y, batch));
      for (let index = layers.length - 1; index >= 0; index--) {
        const inputGradients = index > 0 ? backpropagateLayer(layers[index], activations[index], gradients) : gradients;
        optimizers[index].weights.step(
          multiplyTransposed(activations[index], gradients).values,
          rate,
          options.penalty / inputs.rowCount,
        );
        optimizers[index].biases.step(sumColumns(gradients), rate);
        gradients = inputGradients;
      }
      return score;
    },
  });
  return layers;
}
