import type { Tensor, Tensor1D, Tensor4D } from '@tensorflow/tfjs';
import { type DenseMatrix, getRow } from '../../../ml/simd/dense.ts';
import type { TensorFlow } from '../../../ml/tensorflow.ts';
import { IMAGE_SIDE, type Pixels } from '../recognition/decode.ts';
import { computeCentreWeights, computeHellingerEmbedding } from './pooling.ts';
import type { Convolution, MobileNetWeights } from './weights.ts';

/** Blocks are numbered from 1, as in Howard et al., 2017. */
const STRIDE_2_BLOCKS = [2, 4, 6, 12];
/**
 * Weight of each block whose output is part of the embedding. Block 13 encodes objects; block 11, parts and textures.
 */
const FEATURE_BLOCK_WEIGHTS = new Map([
  [11, 2.5],
  [13, 1],
]);

function createInputTensor(tf: TensorFlow, images: Pixels[]): Tensor4D {
  const values = new Float32Array(images.length * IMAGE_SIDE * IMAGE_SIDE * 3);
  let offset = 0;
  for (const pixels of images)
    for (let index = 0; index < pixels.length; index++) values[offset++] = pixels[index] / 127.5 - 1;
  return tf.tensor4d(values, [images.length, IMAGE_SIDE, IMAGE_SIDE, 3]);
}

function poolFeatureMaps(tf: TensorFlow, featureMaps: Tensor4D): DenseMatrix {
  const [rows, side, , width] = featureMaps.shape;
  const sums: Tensor = tf.sum(tf.mul(featureMaps, tf.tensor(computeCentreWeights(side), [1, side, side, 1])), [1, 2]);
  return { rowCount: rows, columnCount: width, values: Float32Array.from(sums.dataSync()) };
}

/** Frozen MobileNet v1. The returned function maps each image to a unit vector. */
export function createMobileNetExtractor(
  tf: TensorFlow,
  weights: MobileNetWeights,
): (images: Pixels[]) => Float32Array[] {
  const createLayerTensors = ({ shape, kernel, biases }: Convolution): { filter: Tensor4D; bias: Tensor1D } => ({
    filter: tf.tensor4d(kernel, shape),
    bias: tf.tensor1d(biases),
  });
  const stem = createLayerTensors(weights.stem);
  const blocks = weights.blocks.map(({ depthwise, pointwise }) => [
    createLayerTensors(depthwise),
    createLayerTensors(pointwise),
  ]);
  const convolutionOptions = { pad: 'same', activation: 'relu6' } as const;
  return (images) => {
    const pooledFeatures: { weight: number; sums: DenseMatrix }[] = [];
    let featureMaps = tf.tidy(() =>
      tf.fused.conv2d({ ...convolutionOptions, ...stem, x: createInputTensor(tf, images), strides: 2 }),
    );
    blocks.forEach(([depthwise, pointwise], index) => {
      const blockInput = featureMaps;
      featureMaps = tf.tidy(() => {
        const strides = STRIDE_2_BLOCKS.includes(index + 1) ? 2 : 1;
        const x = tf.fused.depthwiseConv2d({ ...convolutionOptions, ...depthwise, x: blockInput, strides });
        const blockOutput = tf.fused.conv2d({ ...convolutionOptions, ...pointwise, x, strides: 1 });
        const weight = FEATURE_BLOCK_WEIGHTS.get(index + 1);
        if (weight) pooledFeatures.push({ weight, sums: poolFeatureMaps(tf, blockOutput) });
        return blockOutput;
      });
      blockInput.dispose();
    });
    featureMaps.dispose();
    return images.map((_, row) =>
      computeHellingerEmbedding(pooledFeatures.map(({ weight, sums }) => ({ weight, parts: [getRow(sums, row)] }))),
    );
  };
}
