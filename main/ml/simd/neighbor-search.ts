import type { DenseMatrix } from './dense.ts';
import { instantiateKernel } from './kernel.ts';

/** Nearest first. The arrays are reused by the next search. */
export interface NearestNeighbors {
  rows: Int32Array;
  distances: Float32Array;
}

export type NeighborSearch = (query: Float32Array) => NearestNeighbors;

type KdNode = { rows: Int32Array } | { left: KdNode; right: KdNode };

const MAX_LEAF_ROWS = 64;
const BLOCK_ROWS = 16;
const NODE_HEADER_WORDS = 4;
const SPLIT_SAMPLE_SIZE = 48;

/** Returns the feature with the greatest mean absolute deviation, and its mean, from every `step`th row. */
function findSplitFeature(points: DenseMatrix, caps: Float32Array, rows: Int32Array, step: number): [number, number] {
  const { columnCount, values } = points;
  let best: [feature: number, mean: number] = [-1, 0];
  let maxDeviation = 0;
  for (let feature = 0; feature < columnCount; feature++) {
    let sum = 0;
    for (let index = 0; index < rows.length; index += step) sum += values[rows[index] * columnCount + feature];
    const mean = sum / Math.ceil(rows.length / step);
    let deviation = 0;
    for (let index = 0; index < rows.length; index += step) {
      deviation += Math.min(Math.abs(values[rows[index] * columnCount + feature] - mean), caps[feature] / 2);
    }
    if (deviation > maxDeviation) {
      maxDeviation = deviation;
      best = [feature, mean];
    }
  }
  return best;
}

function buildKdTree(points: DenseMatrix, caps: Float32Array, rows: Int32Array): KdNode {
  if (rows.length <= MAX_LEAF_ROWS) return { rows };
  const [feature, mean] = findSplitFeature(points, caps, rows, Math.ceil(rows.length / SPLIT_SAMPLE_SIZE));
  let middle = 0;
  for (let index = 0; feature >= 0 && index < rows.length; index++) {
    const row = rows[index];
    if (points.values[row * points.columnCount + feature] >= mean) continue;
    rows[index] = rows[middle];
    rows[middle++] = row;
  }
  if (middle === 0 || middle === rows.length) middle = rows.length >> 1;
  return {
    left: buildKdTree(points, caps, rows.subarray(0, middle)),
    right: buildKdTree(points, caps, rows.subarray(middle)),
  };
}

/** Writes `tree` to the kernel's memory from word offset `start`, in the layout that `simd.kernel.ts` reads. */
function writeKdTree(
  tree: KdNode,
  { columnCount, values }: DenseMatrix,
  paddedWidth: number,
  buffer: ArrayBuffer,
  start: number,
): void {
  const floats = new Float32Array(buffer);
  const integers = new Int32Array(buffer);
  let freeOffset = start;

  function writeLeaf(node: number, rows: Int32Array): void {
    const low = node + NODE_HEADER_WORDS;
    integers[node + 2] = 4 * freeOffset;
    for (let first = 0; first < rows.length; first += BLOCK_ROWS, freeOffset += BLOCK_ROWS * (1 + columnCount)) {
      integers[node + 3] = 4 * freeOffset;
      integers.fill(-1, freeOffset, freeOffset + BLOCK_ROWS).set(rows.subarray(first, first + BLOCK_ROWS), freeOffset);
      for (let lane = 0; lane < BLOCK_ROWS; lane++) {
        const row = rows[Math.min(first + lane, rows.length - 1)];
        for (let feature = 0; feature < columnCount; feature++) {
          const value = values[row * columnCount + feature];
          floats[freeOffset + BLOCK_ROWS * (1 + feature) + lane] = value;
          if (value < floats[low + feature]) floats[low + feature] = value;
          if (value > floats[low + paddedWidth + feature]) floats[low + paddedWidth + feature] = value;
        }
      }
    }
  }

  function writeNode(subtree: KdNode): number {
    const node = freeOffset;
    const low = node + NODE_HEADER_WORDS;
    const high = node + NODE_HEADER_WORDS + paddedWidth;
    freeOffset = high + paddedWidth;
    floats.fill(Infinity, low, low + columnCount).fill(-Infinity, high, high + columnCount);
    if ('rows' in subtree) {
      writeLeaf(node, subtree.rows);
      return node;
    }
    const left = writeNode(subtree.left);
    const right = writeNode(subtree.right);
    integers.set([4 * left, 4 * right], node);
    for (let index = NODE_HEADER_WORDS; index < NODE_HEADER_WORDS + columnCount; index++) {
      floats[node + index] = Math.min(floats[left + index], floats[right + index]);
      floats[node + paddedWidth + index] = Math.max(
        floats[left + paddedWidth + index],
        floats[right + paddedWidth + index],
      );
    }
    return node;
  }

  writeNode(tree);
}

/**
 * Returns an exact search for the `neighborCount` nearest points by Manhattan distance, with each feature's term
 * limited to its cap. A categorical feature is its index times a weight, capped at that weight.
 */
export function createNeighborSearch(points: DenseMatrix, caps: Float32Array, neighborCount: number): NeighborSearch {
  const count = Math.min(neighborCount, points.rowCount);
  const paddedWidth = 4 * Math.ceil(points.columnCount / 4);
  const countWords = (subtree: KdNode): number =>
    NODE_HEADER_WORDS +
    2 * paddedWidth +
    ('rows' in subtree
      ? Math.ceil(subtree.rows.length / BLOCK_ROWS) * BLOCK_ROWS * (1 + points.columnCount)
      : countWords(subtree.left) + countWords(subtree.right));
  const tree = buildKdTree(
    points,
    caps,
    Int32Array.from({ length: points.rowCount }, (_, row) => row),
  );
  const capsOffset = paddedWidth;
  const resultsOffset = 2 * paddedWidth;
  const rootOffset = resultsOffset + 4 * count;
  const kernel = instantiateKernel(4 * (rootOffset + countWords(tree)));
  writeKdTree(tree, points, paddedWidth, kernel.buffer, rootOffset);
  const floats = new Float32Array(kernel.buffer);
  const integers = new Int32Array(kernel.buffer);
  floats.set(caps, capsOffset);
  const nearest = { rows: new Int32Array(count), distances: new Float32Array(count) };
  return (query) => {
    floats.set(query);
    kernel.nearest(4 * rootOffset, points.columnCount, 0, 4 * capsOffset, 4 * resultsOffset, count);
    for (let index = 0; index < count; index++) {
      nearest.rows[index] = integers[resultsOffset + 2 * index];
      nearest.distances[index] = floats[resultsOffset + 2 * index + 1];
    }
    return nearest;
  };
}
