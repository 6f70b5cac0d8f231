import type { BinnedMatrix } from './bins.ts';
import { BIN_MASK, FEATURE_SHIFT, type Trees } from './nodes.ts';

export interface LinkedTrees extends Trees {
  roots: Int32Array;
  right: Int32Array;
}

export interface SumJob extends BinnedMatrix, LinkedTrees {
  classCount: number;
  sums: Float32Array;
}

/** Rows per block. A block passes through one tree at a time, so that both stay in the CPU cache. */
export const BLOCK_ROWS = 4096;

function addToRows(
  rows: Int32Array,
  start: number,
  end: number,
  sums: Float32Array,
  classCount: number,
  label: number,
  value: number,
): void {
  for (let index = start; index < end; index++) sums[rows[index] * classCount + label] += value;
}

/** Thread task. Each part sums the leaf values of one block of rows, partitioning them at each branch. */
export function sumLeaves(job: SumJob): (block: number) => void {
  const { bins, nodes, right, leaves, classCount, sums } = job;
  const rows = new Int32Array(BLOCK_ROWS);

  function addLeaf(leaf: number, start: number, end: number): void {
    for (let label = 0; label < classCount; label++) {
      const value = leaves[leaf * classCount + label];
      if (value !== 0) addToRows(rows, start, end, sums, classCount, label, value);
    }
  }

  function traverseNode(nodeIndex: number, start: number, end: number): void {
    while (start < end) {
      const node = nodes[nodeIndex];
      if (node < 0) return addLeaf(~node, start, end);
      const columnOffset = (node >> FEATURE_SHIFT) * job.rowCount;
      const middle = partitionRows(rows, start, end, bins, columnOffset, node & BIN_MASK);
      if (middle === end) {
        nodeIndex++;
      } else {
        if (middle > start) traverseNode(nodeIndex + 1, start, middle);
        nodeIndex = right[nodeIndex];
        start = middle;
      }
    }
  }

  return (block) => {
    const size = Math.min(BLOCK_ROWS, job.rowCount - block * BLOCK_ROWS);
    for (let index = 0; index < size; index++) rows[index] = block * BLOCK_ROWS + index;
    for (const root of job.roots) traverseNode(root, 0, size);
  };
}

/** Moves the rows whose bin is at most `lastLeftBin` to the front, and returns the index of the first other row. */
export function partitionRows(
  rows: Int32Array,
  start: number,
  end: number,
  bins: Uint8Array,
  columnOffset: number,
  lastLeftBin: number,
): number {
  let middle = start;
  for (let index = start; index < end; index++) {
    const row = rows[index];
    rows[index] = rows[middle];
    rows[middle] = row;
    middle += (bins[columnOffset + row] - lastLeftBin - 1) >>> 31;
  }
  return middle;
}
