import type { initializers, layers, LayersModel, SymbolicTensor } from '@tensorflow/tfjs';
import type { Random } from '../random.ts';
import type { TensorFlow } from '../tensorflow.ts';
import { createSeededDropout } from './dropout.ts';

/** Layer factories that share one seeded random generator. */
interface LayerFactories {
  tf: TensorFlow;
  createInitializer(): ReturnType<typeof initializers.glorotUniform>;
  createDense(units: number): layers.Layer;
  createDropout(rate: number): layers.Layer;
}

/** The Bi-LSTM splits a row into this many time steps. */
export const TIME_STEP_COUNT = 2;

function applyLayers(input: SymbolicTensor | SymbolicTensor[], stack: layers.Layer[]): SymbolicTensor {
  return stack.reduce((value, layer) => layer.apply(value) as SymbolicTensor, input) as SymbolicTensor;
}

/** The three networks of Active-Darknet (Abbas et al., 2024), without their output layer. */
const ARCHITECTURES = {
  dnn: ({ tf, createDense, createDropout }, input) =>
    applyLayers(
      input,
      [256, 128, 64].flatMap((units) => [
        createDense(units),
        tf.layers.batchNormalization({ momentum: 0.9 }),
        createDropout(0.3),
      ]),
    ),

  'flatten-dnn': ({ tf, createDense }, input) =>
    applyLayers(
      [applyLayers(input, [createDense(128)]), applyLayers(input, [createDense(128)])],
      [
        tf.layers.concatenate(),
        createDense(128),
        createDense(64),
        tf.layers.reshape({ targetShape: [1, 64] }),
        tf.layers.flatten(),
      ],
    ),

  bilstm: ({ tf, createInitializer, createDropout }, input) =>
    applyLayers(input, [
      tf.layers.reshape({ targetShape: [TIME_STEP_COUNT, Number(input.shape[1]) / TIME_STEP_COUNT] }),
      ...[128, 64, 32].flatMap((units, index) => [
        tf.layers.bidirectional({
          mergeMode: 'concat',
          layer: tf.layers.lstm({
            units,
            returnSequences: index < 2,
            recurrentActivation: 'sigmoid',
            implementation: 2,
            kernelInitializer: createInitializer(),
            recurrentInitializer: createInitializer(),
          }),
        }),
        createDropout(0.5),
      ]),
    ]),
} satisfies Record<string, (factories: LayerFactories, input: SymbolicTensor) => SymbolicTensor>;

export interface ArchitectureSpec {
  architecture: keyof typeof ARCHITECTURES;
  inputCount: number;
  classCount: number;
}

/** The network's outputs are logits. */
export function buildNetwork(
  tf: TensorFlow,
  { architecture, inputCount, classCount }: ArchitectureSpec,
  random: Random,
): LayersModel {
  const createInitializer: LayerFactories['createInitializer'] = () =>
    tf.initializers.glorotUniform({ seed: 1 + random.below(2 ** 30) });
  const factories: LayerFactories = {
    tf,
    createInitializer,
    createDense: (units) => tf.layers.dense({ units, activation: 'relu', kernelInitializer: createInitializer() }),
    createDropout: (rate) => createSeededDropout(tf, rate, random),
  };
  const input = tf.input({ shape: [inputCount] });
  const outputLayer = tf.layers.dense({ units: classCount, kernelInitializer: createInitializer() });
  return tf.model({
    inputs: input,
    outputs: applyLayers(ARCHITECTURES[architecture](factories, input), [outputLayer]),
  });
}
