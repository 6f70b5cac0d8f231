import { createRequire } from 'node:module';
import type * as Tfjs from '@tensorflow/tfjs';

export type TensorFlow = typeof Tfjs;

const require = createRequire(import.meta.url);
let loading: Promise<TensorFlow> | undefined;

/** tfjs-node is an optional dependency: its install fails offline, and on some platforms. */
function tryLoadNativeBackend(): boolean {
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '3';
  // tfjs-node 4.22 calls these two, which Node has removed or warns about.
  const util = require('node:util') as Record<string, unknown>;
  util.isNullOrUndefined ??= (value: unknown): boolean => value == null;
  util.isArray = Array.isArray;
  try {
    require('@tensorflow/tfjs-node');
    return true;
  } catch {
    return false;
  }
}

/** The WASM backend multiplies with SIMD only when neither matrix is transposed, and every gradient transposes one. */
function patchWasmMatMul(tf: TensorFlow): void {
  const original = tf.getKernel(tf.BatchMatMul, 'wasm');
  const transpose = tf.getKernel(tf.Transpose, 'wasm').kernelFunc;
  tf.unregisterKernel(tf.BatchMatMul, 'wasm');
  tf.registerKernel({
    ...original,
    kernelFunc({ inputs, attrs, backend }) {
      const temporaries: Tfjs.TensorInfo[] = [];
      const applyTranspose = (x: Tfjs.TensorInfo | undefined, isTransposed: unknown): Tfjs.TensorInfo | undefined => {
        if (!x || !isTransposed) return x;
        const last = x.shape.length - 1;
        const perm = [...x.shape.keys()].with(last, last - 1).with(last - 1, last);
        temporaries.push(transpose({ inputs: { x }, attrs: { perm }, backend }) as Tfjs.TensorInfo);
        return temporaries.at(-1);
      };
      const product = original.kernelFunc({
        inputs: { a: applyTranspose(inputs.a, attrs?.transposeA), b: applyTranspose(inputs.b, attrs?.transposeB) },
        attrs: { transposeA: false, transposeB: false },
        backend,
      });
      for (const { dataId } of temporaries) (backend as Tfjs.KernelBackend).disposeData(dataId);
      return product;
    },
  });
}

async function initializeTensorFlow(): Promise<TensorFlow> {
  const tf = require('@tensorflow/tfjs') as TensorFlow;
  // Otherwise it logs to stdout, which carries a command's results.
  tf.enableProdMode();
  if (process.env.NIGHTJAR_TENSORFLOW !== 'wasm' && tryLoadNativeBackend() && (await tf.setBackend('tensorflow')))
    return tf;
  require('@tensorflow/tfjs-backend-wasm');
  patchWasmMatMul(tf);
  if (!(await tf.setBackend('wasm'))) throw new Error('TensorFlow.js could not start its WebAssembly backend');
  return tf;
}

/**
 * Loads TensorFlow.js once. `getBackend()` is `tensorflow` if tfjs-node loads, and otherwise `wasm`, which
 * NIGHTJAR_TENSORFLOW=wasm also forces.
 */
export function loadTensorFlow(): Promise<TensorFlow> {
  return (loading ??= initializeTensorFlow());
}
