import { createHash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import type { LayersModel, Scalar, Tensor } from '@tensorflow/tfjs';
import { Random } from '../../../ml/random.ts';
import type { DenseMatrix } from '../../../ml/simd/dense.ts';
import { loadTensorFlow, type TensorFlow } from '../../../ml/tensorflow.ts';
import type { EpochMetrics, JobContext } from '../../../platform/job-context.ts';
import { PAPER_EPOCHS } from '../../../shared/api/images.ts';
import type { Embedder } from '../embedding/embedder.ts';
import type { Pixels } from '../recognition/decode.ts';
import { splitRows } from '../recognition/vectors.ts';
import { augmentRandomly, transformImage } from './augment.ts';
import {
  computeContrastiveLoss,
  computePairAccuracy,
  computePairDistance,
  groupRowsByCategory,
  type ImagePair,
  sampleBalancedPairs,
} from './pairs.ts';

/** The paper's trained Siamese network. Both branches share all weights, so only one is stored. */
export interface SiameseNetwork {
  weights: Float32Array[];
  /** Two images are predicted to share a category if their embeddings are closer than this. */
  distanceThreshold: number;
}

export interface SiameseTrainingOptions extends JobContext {
  epochs?: number;
  batchesPerEpoch?: number;
}

/** Six pooling layers reduce this side to 1. */
const INPUT_SIDE = 64;
const CONVOLUTIONS = [50, 80, 110, 150, 180, 220].map((filters, index) => ({ filters, kernelSize: index < 2 ? 3 : 2 }));
const L1_PENALTY = 1e-6;
const MARGIN = 1;
const LEARNING_RATE = 1e-4;
/**
 * Interpreted as the decay of RMSprop's mean square. As learning-rate decay, it would stop training within one epoch.
 */
const RMSPROP_DECAY = 0.7;
const CATEGORIES_PER_BATCH = 8;
const IMAGES_PER_CATEGORY = 4;
const PAIRS_PER_KIND = 96;

const DEFAULT_BATCHES_PER_EPOCH = 6;

const NATIVE_BACKEND_ERROR =
  "the paper's network needs the native TensorFlow backend (@tensorflow/tfjs-node), because WebAssembly cannot train convolutions";

function buildModel(tf: TensorFlow): LayersModel {
  let seed = 0;
  const createLayerOptions = (): {
    activation: 'relu';
    kernelInitializer: ReturnType<typeof tf.initializers.heUniform>;
  } => ({
    activation: 'relu',
    kernelInitializer: tf.initializers.glorotUniform({ seed: ++seed }),
  });
  return tf.sequential({
    layers: [
      tf.layers.inputLayer({ inputShape: [INPUT_SIDE, INPUT_SIDE, 3] }),
      ...CONVOLUTIONS.flatMap((shape) => [
        tf.layers.conv2d({ ...shape, ...createLayerOptions(), padding: 'same' }),
        tf.layers.maxPooling2d({ poolSize: 2 }),
      ]),
      tf.layers.flatten(),
      tf.layers.dense({
        units: 512,
        ...createLayerOptions(),
        kernelRegularizer: tf.regularizers.l1({ l1: L1_PENALTY }),
      }),
      tf.layers.dense({ units: 128, ...createLayerOptions() }),
    ],
  });
}

function runForwardPass(tf: TensorFlow, model: LayersModel, images: Pixels[]): [Tensor, DenseMatrix] {
  const values = Float32Array.from(Buffer.concat(images)).map((value) => value / 127.5 - 1);
  const outputs = model.apply(tf.tensor(values, [images.length, INPUT_SIDE, INPUT_SIDE, 3])) as Tensor;
  const width = outputs.size / images.length;
  return [outputs, { rowCount: images.length, columnCount: width, values: Float32Array.from(outputs.dataSync()) }];
}

/** Returns the distance threshold that maximises same-or-different accuracy on `pairs`. */
function findBestThreshold(embeddings: DenseMatrix, pairs: ImagePair[]): number {
  const sorted = pairs
    .map((pair) => ({ distance: computePairDistance(embeddings, pair), gain: pair.isSameCategory ? 1 : -1 }))
    .sort((a, b) => a.distance - b.distance);
  let cumulativeGain = 0;
  let maxGain = 0;
  let distanceThreshold = MARGIN / 2;
  sorted.forEach(({ distance, gain }, index) => {
    if ((cumulativeGain += gain) > maxGain) {
      maxGain = cumulativeGain;
      distanceThreshold = (distance + (sorted.at(index + 1)?.distance ?? distance)) / 2;
    }
  });
  return distanceThreshold;
}

export async function canTrainSiameseNetwork(): Promise<boolean> {
  return (await loadTensorFlow()).getBackend() === 'tensorflow';
}

/** Batches are class-balanced: each has the same number of newly augmented images from each sampled category. */
export async function trainSiameseNetwork(
  images: Pixels[],
  labels: number[],
  options: SiameseTrainingOptions,
): Promise<SiameseNetwork> {
  const { epochs = PAPER_EPOCHS, batchesPerEpoch = DEFAULT_BATCHES_PER_EPOCH, signal, onProgress } = options;
  const categories = groupRowsByCategory(labels);
  if (categories.length < 2) throw new Error('training needs examples of two categories or more');
  if (!(await canTrainSiameseNetwork())) throw new Error(NATIVE_BACKEND_ERROR);
  const tf = await loadTensorFlow();
  const model = buildModel(tf);
  const optimiser = tf.train.rmsprop(LEARNING_RATE, RMSPROP_DECAY);
  const random = new Random(1);

  function trainBatch(): { loss: number; accuracy: number; distanceThreshold: number } {
    const batchCategories = random.shuffle(categories).slice(0, CATEGORIES_PER_BATCH);
    const rows = batchCategories.flatMap((categoryRows) =>
      Array.from({ length: IMAGES_PER_CATEGORY }, () => categoryRows[random.below(categoryRows.length)]),
    );
    const batch = rows.map((row) => augmentRandomly(images[row], INPUT_SIDE, random));
    const batchLabels = rows.map((row) => labels[row]);
    const pairs = sampleBalancedPairs(batchLabels, PAIRS_PER_KIND, random);
    let batchMetrics = { loss: 0, accuracy: 0, distanceThreshold: 0 };
    optimiser.minimize(() => {
      const [outputs, embeddings] = runForwardPass(tf, model, batch);
      const { loss, gradients } = computeContrastiveLoss(embeddings, pairs, MARGIN);
      batchMetrics = {
        loss,
        accuracy: computePairAccuracy(embeddings, pairs, MARGIN / 2),
        distanceThreshold: findBestThreshold(embeddings, pairs),
      };
      return tf.addN<Scalar>([
        tf.sum(tf.mul(outputs, tf.tensor(gradients.values, outputs.shape))),
        ...model.calculateLosses(),
      ]);
    });
    return batchMetrics;
  }

  using cleanup = new DisposableStack();
  cleanup.defer(() => {
    model.dispose();
    optimiser.dispose();
  });
  let distanceThreshold = MARGIN / 2;
  for (let epoch = 1; epoch <= epochs; epoch++) {
    const epochMeans = { loss: 0, accuracy: 0, distanceThreshold: 0 };
    for (let batch = 0; batch < batchesPerEpoch; batch++) {
      await breathe();
      signal?.throwIfAborted();
      const batchMetrics = trainBatch();
      for (const name of ['loss', 'accuracy', 'distanceThreshold'] as const)
        epochMeans[name] += batchMetrics[name] / batchesPerEpoch;
    }
    distanceThreshold = epochMeans.distanceThreshold;
    const measures: EpochMetrics = { epoch, loss: epochMeans.loss, accuracy: epochMeans.accuracy };
    onProgress?.({ stage: "Training the paper's network", fraction: epoch / epochs, epochMetrics: measures });
  }
  return { weights: model.getWeights().map((tensor) => Float32Array.from(tensor.dataSync())), distanceThreshold };
}

/** Inference works on any TensorFlow backend. */
export function createSiameseEmbedder({ weights }: SiameseNetwork): Embedder {
  const hash = weights.reduce((sum, array) => sum.update(array), createHash('sha256'));
  let model: LayersModel | undefined;
  function loadModel(tf: TensorFlow): LayersModel {
    const newModel = buildModel(tf);
    tf.tidy(() =>
      newModel.setWeights(newModel.getWeights().map(({ shape }, index) => tf.tensor(weights[index].slice(), shape))),
    );
    return newModel;
  }
  return {
    key: `twins ${hash.digest('hex')}`,
    async embed(images) {
      if (images.length === 0) return [];
      const tf = await loadTensorFlow();
      const loadedModel = (model ??= loadModel(tf));
      const resizedImages = images.map((pixels) => transformImage(pixels, INPUT_SIDE));
      return tf.tidy(() => splitRows(runForwardPass(tf, loadedModel, resizedImages)[1]));
    },
  };
}
