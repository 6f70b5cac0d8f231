import fs from 'node:fs';
import path from 'node:path';
import { APP_ROOT } from '../../platform/paths.ts';

/** The exports of `simd.kernel.ts`, and their memory. Method names must equal the export names. */
export interface Kernel {
  buffer: ArrayBuffer;
  multiply(
    a: number,
    rowStride: number,
    innerStride: number,
    b: number,
    out: number,
    rowCount: number,
    innerSize: number,
    columnCount: number,
  ): void;
  nearest(root: number, featureCount: number, query: number, caps: number, results: number, count: number): void;
}

const PAGE_BYTES = 65_536;
let compiled: WebAssembly.Module | undefined;

function compileKernel(): WebAssembly.Module {
  const file = path.join(APP_ROOT, 'out/kernels/simd.wasm');
  if (!fs.existsSync(file)) throw new Error(`${file} is missing: run "npm run build:kernels"`);
  return new WebAssembly.Module(fs.readFileSync(file));
}

/** Instantiates the kernel with its own zeroed memory, which is freed with the instance. */
export function instantiateKernel(byteLength: number): Kernel {
  compiled ??= compileKernel();
  const memory = new WebAssembly.Memory({ initial: Math.ceil(byteLength / PAGE_BYTES) });
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
  return { ...(exports as unknown as Kernel), buffer: memory.buffer };
}
