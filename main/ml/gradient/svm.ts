import { predictInBlocks } from '../block-prediction.ts';
import { createIndexRange, selectMatrixRows } from '../dataset.ts';
import type { Dataset, FitOptions, Learner, Matrix } from '../learner.ts';
import { encodeRows, type Encoding, fitEncoding } from '../preprocess/encoding.ts';
import { Random } from '../random.ts';
import { type DenseMatrix, getRow, multiplyMatrices, transposeMatrix } from '../simd/dense.ts';
import { computeWhiteningMatrix } from '../whitening.ts';
import { resolveEpochCount, subsampleDataset } from './descent.ts';
import { computeLogits, type Layer, trainLayers } from './layers.ts';
import { fitLogistic, predictWithLayers } from './logistic.ts';
import { applySquaredHinge } from './losses.ts';

/** A sample of the training rows, against which the RBF kernel is evaluated. */
interface Landmarks {
  encoding: Encoding;
  points: DenseMatrix;
  gamma: number;
}

/** A support-vector machine with the Nyström approximation (Williams and Seeger, 2001), which is linear in rows. */
interface SvmModel {
  landmarks: Landmarks;
  margins: Layer;
  /** Platt's scaling, from margins to probabilities. */
  plattScaling: Layer[];
}

/** A `gamma` of 0 means 1 / feature count. */
const defaults = { penalty: 0.1, gamma: 0, landmarks: 384, epochs: 0, maxRows: 50_000 };
const BATCH_ROWS = 128;
/** Added to the kernel's diagonal, because landmarks may be duplicates. */
const JITTER = 1e-3;

function computeSquaredNorms(points: DenseMatrix): Float32Array {
  return new Float32Array(points.rowCount).map((_, row) =>
    getRow(points, row).reduce((sum, value) => sum + value * value, 0),
  );
}

function computeKernel({ encoding, points, gamma }: Landmarks, x: Matrix): DenseMatrix {
  const inputs = encodeRows(encoding, x);
  const inputNorms = computeSquaredNorms(inputs);
  const landmarkNorms = computeSquaredNorms(points);
  const kernel = multiplyMatrices(inputs, transposeMatrix(points));
  const { columnCount, values } = kernel;
  for (let row = 0, cell = 0; row < x.rowCount; row++) {
    for (let index = 0; index < columnCount; index++, cell++) {
      values[cell] = Math.exp(Math.max(-30, gamma * (2 * values[cell] - inputNorms[row] - landmarkNorms[index])));
    }
  }
  return kernel;
}

async function fit(dataset: Dataset, options: FitOptions): Promise<SvmModel> {
  const settings = { ...defaults, ...options.settings };
  const data = subsampleDataset(dataset, settings.maxRows, options.seed);
  const encoding = fitEncoding(data);
  const sample = selectMatrixRows(
    data.x,
    new Random(options.seed).shuffle(createIndexRange(data.x.rowCount)).subarray(0, settings.landmarks),
  );
  const landmarks = {
    encoding,
    points: encodeRows(encoding, sample),
    gamma: settings.gamma || 1 / (encoding.length || 1),
  };
  // After whitening, the dot product of two rows approximates their kernel value.
  const whitening = computeWhiteningMatrix(computeKernel(landmarks, sample), JITTER);
  const values = await predictInBlocks(
    data.x,
    sample.rowCount,
    (block) => multiplyMatrices(computeKernel(landmarks, block), whitening).values,
  );
  const inputs = { rowCount: data.x.rowCount, columnCount: sample.rowCount, values };
  const [linear] = await trainLayers(inputs, data, {
    ...options,
    hiddenSizes: [],
    loss: applySquaredHinge,
    penalty: settings.penalty,
    epochs: resolveEpochCount(settings.epochs, inputs.rowCount, BATCH_ROWS, 800, 100),
    batchRows: BATCH_ROWS,
    rate: 0.1,
  });
  const plattScaling = await fitLogistic(computeMargins(linear, inputs), data, options);
  return { landmarks, margins: { ...linear, weights: multiplyMatrices(whitening, linear.weights) }, plattScaling };
}

/** Margins are clamped from below, because an absent class has `ABSENT_CLASS_LOGIT` as its bias. */
function computeMargins(layer: Layer, inputs: DenseMatrix): DenseMatrix {
  const margins = computeLogits([layer], inputs);
  return { ...margins, values: margins.values.map((margin) => Math.max(-3, margin)) };
}

export const svm: Learner<SvmModel> = {
  title: 'Support-vector machine',
  defaults,
  containsTrainingRows: true,
  fit,
  predict: ({ landmarks, margins, plattScaling }, x) =>
    predictInBlocks(x, margins.biases.length, (block) =>
      predictWithLayers(plattScaling, computeMargins(margins, computeKernel(landmarks, block))),
    ),
};
