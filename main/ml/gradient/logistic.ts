import { predictInBlocks } from '../block-prediction.ts';
import type { Dataset, FitOptions, Learner, Settings } from '../learner.ts';
import { encodeRows, type Encoding, fitEncoding } from '../preprocess/encoding.ts';
import { applySoftmax } from '../probabilities.ts';
import type { DenseMatrix } from '../simd/dense.ts';
import { resolveEpochCount, subsampleDataset } from './descent.ts';
import { computeLogits, type Layer, trainLayers } from './layers.ts';
import { applyCrossEntropy } from './losses.ts';

interface PerceptronModel {
  encoding: Encoding;
  layers: Layer[];
  classCount: number;
}

const BATCH_ROWS = 128;

/** Multinomial logistic regression on inputs that need no encoding, such as other models' outputs. */
export function fitLogistic(
  inputs: DenseMatrix,
  data: Pick<Dataset, 'y' | 'classes'>,
  options: FitOptions,
): Promise<Layer[]> {
  const epochs = resolveEpochCount(0, inputs.rowCount, BATCH_ROWS, 1000, 200);
  const { seed, signal } = options;
  return trainLayers(inputs, data, {
    seed,
    signal,
    hiddenSizes: [],
    loss: applyCrossEntropy,
    penalty: 1,
    epochs,
    batchRows: BATCH_ROWS,
    rate: 0.05,
  });
}

export function predictWithLayers(layers: Layer[], inputs: DenseMatrix): Float32Array {
  const { values, columnCount } = computeLogits(layers, inputs);
  return applySoftmax(values, columnCount);
}

function createPerceptronLearner(title: string, defaults: Settings): Learner<PerceptronModel> {
  return {
    title,
    defaults,
    async fit(dataset, options) {
      const { hidden, pieces, penalty, rate, epochs, maxRows } = { ...defaults, ...options.settings };
      const data = subsampleDataset(dataset, Number(maxRows), options.seed);
      const encoding = fitEncoding(data, Number(pieces));
      const layers = await trainLayers(encodeRows(encoding, data.x), data, {
        ...options,
        hiddenSizes: hidden ? [Number(hidden)] : [],
        loss: applyCrossEntropy,
        penalty: Number(penalty),
        epochs: resolveEpochCount(epochs, data.x.rowCount, BATCH_ROWS, 1500, 100),
        batchRows: BATCH_ROWS,
        rate: Number(rate),
      });
      return { encoding, layers, classCount: data.classes.length };
    },
    predict: ({ encoding, layers, classCount }, x) =>
      predictInBlocks(x, classCount, (block) => predictWithLayers(layers, encodeRows(encoding, block))),
  };
}

export const logistic = createPerceptronLearner('Logistic regression', {
  penalty: 1,
  pieces: 8,
  rate: 0.05,
  epochs: 0,
  maxRows: 100_000,
});

export const perceptron = createPerceptronLearner('Multilayer perceptron', {
  hidden: 64,
  penalty: 1,
  pieces: 4,
  rate: 0.02,
  epochs: 0,
  maxRows: 100_000,
});
