import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { formatError } from '../../../shared/errors.ts';
import { computeSum } from '../../../shared/sums.ts';

export const MODEL_FILE_NAME = 'model.json';

const weightSchema = z.object({
  name: z.string(),
  shape: z.array(z.int().positive()),
  dtype: z.literal('float32'),
  quantization: z.undefined().optional(),
});
const groupSchema = z.object({ paths: z.array(z.string().regex(/^\w[\w.-]*$/)), weights: z.array(weightSchema) });
const modelSchema = z.object({ weightsManifest: z.array(groupSchema) });

type WeightGroup = z.infer<typeof groupSchema>;

/** A convolution, with its batch normalisation folded in. */
export interface Convolution {
  shape: [number, number, number, number];
  kernel: Float32Array;
  biases: Float32Array;
}

export interface MobileNetWeights {
  /** Digest of the weight files. */
  sha256: string;
  stem: Convolution;
  blocks: { depthwise: Convolution; pointwise: Convolution }[];
}

type WeightArrays = Map<string, { shape: number[]; values: Float32Array }>;

const BLOCK_COUNT = 13;
/** Keras's default, which MobileNet uses. */
const BATCH_NORM_EPSILON = 1e-3;

/** Returns the weight groups that a TensorFlow.js `model.json` lists. */
export function parseWeightsManifest(text: string): WeightGroup[] {
  const { data } = modelSchema.safeParse(JSON.parse(text));
  if (!data) throw new Error(`its ${MODEL_FILE_NAME} does not list unquantised weights in files beside it`);
  return data.weightsManifest;
}

function readWeightGroup(bytes: Buffer, { paths, weights }: WeightGroup, arrays: WeightArrays): void {
  const sizes = weights.map(({ shape }) => shape.reduce((size, length) => size * length, 1));
  if (bytes.length !== 4 * computeSum(sizes)) throw new Error(`${paths[0]} has the wrong size (${bytes.length} bytes)`);
  const values = new Float32Array(new Uint8Array(bytes).buffer);
  let offset = 0;
  weights.forEach(({ name, shape }, index) =>
    arrays.set(name, { shape, values: values.subarray(offset, (offset += sizes[index])) }),
  );
}

function foldBatchNormalisation(arrays: WeightArrays, layer: string, kernelName = 'kernel'): Convolution {
  const [kernel, gamma, beta, mean, variance] = [
    `${layer}/${kernelName}`,
    ...['gamma', 'beta', 'moving_mean', 'moving_variance'].map((part) => `${layer}_bn/${part}`),
  ].map((name) => {
    const array = arrays.get(name);
    if (!array) throw new Error(`it has no weights named ${name}`);
    return array;
  });
  const scales = gamma.values.map((value, index) => value / Math.sqrt(variance.values[index] + BATCH_NORM_EPSILON));
  return {
    shape: kernel.shape as Convolution['shape'],
    kernel: kernel.values.map((value, index) => value * scales[index % scales.length]),
    biases: beta.values.map((value, index) => value - mean.values[index] * scales[index]),
  };
}

/**
 * Reads MobileNet v1, of any width, as TensorFlow.js converts it from Keras. Only the weights are read; the topology is
 * ignored.
 */
export function readMobileNet(directory: string, displayName: string = directory): MobileNetWeights {
  const readModelFile = (name: string): Buffer => {
    if (!fs.existsSync(path.join(directory, name))) throw new Error(`${name} is missing`);
    return fs.readFileSync(path.join(directory, name));
  };
  try {
    const arrays: WeightArrays = new Map();
    const hash = createHash('sha256');
    for (const group of parseWeightsManifest(readModelFile(MODEL_FILE_NAME).toString())) {
      const bytes = Buffer.concat(group.paths.map(readModelFile));
      hash.update(bytes);
      readWeightGroup(bytes, group, arrays);
    }
    const stem = foldBatchNormalisation(arrays, 'conv1');
    const blocks = Array.from({ length: BLOCK_COUNT }, (_, index) => ({
      depthwise: foldBatchNormalisation(arrays, `conv_dw_${index + 1}`, 'depthwise_kernel'),
      pointwise: foldBatchNormalisation(arrays, `conv_pw_${index + 1}`),
    }));
    return { sha256: hash.digest('hex'), stem, blocks };
  } catch (error) {
    throw new Error(`${displayName} does not hold MobileNet v1 for TensorFlow.js: ${formatError(error)}`, {
      cause: error,
    });
  }
}
