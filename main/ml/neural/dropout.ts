import type { layers, Shape, Tensor } from '@tensorflow/tfjs';
import type { Random } from '../random.ts';
import type { TensorFlow } from '../tensorflow.ts';

/** Reproducible dropout. TensorFlow.js's own layer, given a seed, drops the same units in every batch. */
export function createSeededDropout(tf: TensorFlow, rate: number, random: Random): layers.Layer {
  class SeededDropout extends tf.layers.Layer {
    static className = 'SeededDropout';

    override computeOutputShape(shape: Shape): Shape {
      return shape;
    }

    override call(inputs: Tensor | Tensor[], { training }: { training?: boolean }): Tensor {
      const [input] = [inputs].flat();
      if (!training) return input.clone();
      const mask = new Float32Array(input.size);
      for (let index = 0; index < mask.length; index++) mask[index] = Number(random.next() >= rate) / (1 - rate);
      return tf.mul(input, tf.tensor(mask, input.shape));
    }
  }
  return new SeededDropout({});
}
