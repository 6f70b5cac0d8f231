import type { LayersModel, Scalar, Tensor } from '@tensorflow/tfjs';
import type { EpochMetrics } from '../../platform/job-context.ts';
import { predictInBlocks } from '../block-prediction.ts';
import { countRowsByClass, gatherValues, selectDatasetRows } from '../dataset.ts';
import { createStratifiedSplit } from '../folds.ts';
import { Adam } from '../gradient/adam.ts';
import { type BatchScore, resolveEpochCount, runGradientDescent, subsampleDataset } from '../gradient/descent.ts';
import { ABSENT_CLASS_LOGIT } from '../gradient/layers.ts';
import { applyCrossEntropy, scoreProbabilities } from '../gradient/losses.ts';
import type { Dataset, FitOptions, Learner, Matrix } from '../learner.ts';
import { countInputs, encodeRows, type Encoding, fitEncoding } from '../preprocess/encoding.ts';
import { applySoftmax } from '../probabilities.ts';
import { Random } from '../random.ts';
import { type DenseMatrix, gatherRows } from '../simd/dense.ts';
import { loadTensorFlow, type TensorFlow } from '../tensorflow.ts';
import { type ArchitectureSpec, buildNetwork, TIME_STEP_COUNT } from './architectures.ts';

interface NeuralModel extends ArchitectureSpec {
  encoding: Encoding;
  weights: Float32Array[];
}

const VALIDATION_FRACTION = 0.05;
const MAX_VALIDATION_ROWS = 2000;

/** Zero-pads each row to `inputCount` values, a multiple of the time step count. */
function createInputTensor(tf: TensorFlow, { rowCount, columnCount, values }: DenseMatrix, inputCount: number): Tensor {
  return tf.pad(tf.tensor(values, [rowCount, columnCount]), [
    [0, 0],
    [0, inputCount - columnCount],
  ]);
}

function predictWithModel(tf: TensorFlow, model: LayersModel, inputs: DenseMatrix): DenseMatrix {
  const columnCount = Number(model.outputs[0].shape[1]);
  const scores = tf.tidy(() =>
    (model.apply(createInputTensor(tf, inputs, Number(model.inputs[0].shape[1]))) as Tensor).dataSync(),
  );
  return { rowCount: inputs.rowCount, columnCount, values: applySoftmax(Float32Array.from(scores), columnCount) };
}

/**
 * Returns a function that runs one training step. TensorFlow.js's Adam takes 14 operations per variable, and is slower.
 */
function createTrainingStep(
  tf: TensorFlow,
  model: LayersModel,
): (inputs: DenseMatrix, y: Uint16Array, rate: number) => BatchScore {
  const variables = model.getWeights(true) as Parameters<TensorFlow['variableGrads']>[1] & object;
  const values = variables.map((variable) => Float32Array.from(variable.dataSync()));
  const optimizers = values.map((array) => new Adam(array));
  return (inputs, y, rate) => {
    let score = { loss: 0, correctCount: 0 };
    tf.tidy(() => {
      const { grads } = tf.variableGrads(() => {
        const scores = model.apply(createInputTensor(tf, inputs, Number(model.inputs[0].shape[1])), {
          training: true,
        }) as Tensor;
        const gradients = {
          rowCount: inputs.rowCount,
          columnCount: scores.size / inputs.rowCount,
          values: Float32Array.from(scores.dataSync()),
        };
        score = applyCrossEntropy(gradients, y);
        return tf.sum<Scalar>(tf.mul(scores, tf.tensor(gradients.values, scores.shape)));
      }, variables);
      variables.forEach((variable, index) => {
        optimizers[index].step(grads[variable.name].dataSync<'float32'>(), rate);
        variable.assign(tf.tensor(values[index].slice(), variable.shape));
      });
    });
    return score;
  };
}

/** Returns the weights, with the output biases of absent classes set to `ABSENT_CLASS_LOGIT`. */
function extractWeights(model: LayersModel, { y, classes }: Dataset): Float32Array[] {
  const classSizes = countRowsByClass(y, classes.length);
  const lastBiases = model.getWeights(true).at(-1);
  return model
    .getWeights()
    .map((tensor) =>
      Float32Array.from(tensor.dataSync(), (value, index) =>
        tensor === lastBiases && classSizes[index] === 0 ? ABSENT_CLASS_LOGIT : value,
      ),
    );
}

type Hyperparameters = { epochs: number; batchRows: number; rate: number; pieces: number; maxRows: number };

async function fit(
  dataset: Dataset,
  options: FitOptions,
  architecture: ArchitectureSpec['architecture'],
  hyperparameters: Hyperparameters,
  targetStepCount: number,
): Promise<NeuralModel> {
  const tf = await loadTensorFlow();
  const sample = subsampleDataset(dataset, hyperparameters.maxRows, options.seed);
  const split = createStratifiedSplit(
    sample,
    Math.min(VALIDATION_FRACTION, MAX_VALIDATION_ROWS / sample.x.rowCount),
    options.seed,
  );
  const data = selectDatasetRows(sample, split.train);
  const validationData = selectDatasetRows(sample, split.test);
  const encoding = fitEncoding(data, hyperparameters.pieces);
  const inputs = encodeRows(encoding, data.x);
  const validationInputs = encodeRows(encoding, validationData.x);
  const spec = {
    architecture,
    inputCount: TIME_STEP_COUNT * Math.ceil(countInputs(encoding) / TIME_STEP_COUNT),
    classCount: data.classes.length,
  };
  const random = new Random(options.seed);
  const model = buildNetwork(tf, spec, random);
  using cleanup = new DisposableStack();
  cleanup.defer(() => model.dispose());
  const step = createTrainingStep(tf, model);
  await runGradientDescent({
    ...options,
    ...hyperparameters,
    epochs: resolveEpochCount(hyperparameters.epochs, inputs.rowCount, hyperparameters.batchRows, targetStepCount, 60),
    rowCount: inputs.rowCount,
    random,
    step: (batch, rate) => step(gatherRows(inputs, batch), gatherValues(data.y, batch), rate),
    async validate(): Promise<Pick<EpochMetrics, 'validationLoss' | 'validationAccuracy'>> {
      if (validationData.x.rowCount === 0) return {};
      const { loss, correctCount } = scoreProbabilities(
        predictWithModel(tf, model, validationInputs),
        validationData.y,
      );
      return {
        validationLoss: loss / validationData.x.rowCount,
        validationAccuracy: correctCount / validationData.x.rowCount,
      };
    },
  });
  return { ...spec, encoding, weights: extractWeights(model, data) };
}

const modelCache = new WeakMap<NeuralModel, LayersModel>();
/** Tensors are outside the JavaScript heap, so they are disposed when their network is garbage-collected. */
const disposal = new FinalizationRegistry((model: LayersModel) => model.dispose());

function getLayersModel(tf: TensorFlow, network: NeuralModel): LayersModel {
  const cached = modelCache.get(network);
  if (cached) return cached;
  const model = buildNetwork(tf, network, new Random(0));
  disposal.register(network, model);
  tf.tidy(() =>
    model.setWeights(model.getWeights().map(({ shape }, index) => tf.tensor(network.weights[index].slice(), shape))),
  );
  modelCache.set(network, model);
  return model;
}

async function predict(network: NeuralModel, x: Matrix): Promise<Float32Array> {
  const tf = await loadTensorFlow();
  const model = getLayersModel(tf, network);
  return predictInBlocks(
    x,
    network.classCount,
    (block) => predictWithModel(tf, model, encodeRows(network.encoding, block)).values,
  );
}

/** If `epochs` is 0, the network trains for about `targetStepCount` batches, whatever the row count. */
function createNeuralLearner(
  title: string,
  architecture: ArchitectureSpec['architecture'],
  targetStepCount: number,
): Learner<NeuralModel> {
  const defaults = { epochs: 0, batchRows: 128, rate: 0.01, pieces: 4, maxRows: 100_000 };
  return {
    title,
    defaults,
    fit: (data, options) => fit(data, options, architecture, { ...defaults, ...options.settings }, targetStepCount),
    predict,
  };
}

export const dnn = createNeuralLearner('Deep neural network', 'dnn', 1200);
export const flattenDnn = createNeuralLearner('Flatten-DNN', 'flatten-dnn', 900);
export const bilstm = createNeuralLearner('Bidirectional LSTM', 'bilstm', 500);
