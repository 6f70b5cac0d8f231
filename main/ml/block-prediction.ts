import type { Matrix } from './learner.ts';

const BLOCK_ROWS = 2048;

/** Predicts `BLOCK_ROWS` rows at a time, which bounds the memory of intermediate values. */
export async function predictInBlocks(
  x: Matrix,
  classCount: number,
  predict: (block: Matrix) => Float32Array | Promise<Float32Array>,
): Promise<Float32Array> {
  const probabilities = new Float32Array(x.rowCount * classCount);
  for (let start = 0; start < x.rowCount; start += BLOCK_ROWS) {
    const end = Math.min(x.rowCount, start + BLOCK_ROWS);
    const block = { rowCount: end - start, columns: x.columns.map((column) => column.subarray(start, end)) };
    probabilities.set(await predict(block), start * classCount);
  }
  return probabilities;
}
