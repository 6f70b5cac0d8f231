import type { Matrix } from '../learner.ts';
import { createSharedArray } from '../threads/shared-arrays.ts';

export const BIN_COUNT = 256;
const SAMPLE_SIZE = 8192;

const MAX_CUTS = BIN_COUNT - 2;

/** Maps each feature's values to bins 1 to 255. Bin 0 is for missing values. */
export interface Binning {
  /** `BIN_COUNT` per feature, ascending: bin `b` holds values above `edges[b - 1]`, up to `edges[b]`. */
  edges: Float32Array;
  /** Each feature's bin for a missing value: 0, or the median's bin if training had no missing values. */
  missingBins: Uint8Array;
}

/** Column-major bin indexes, in shared memory. */
export interface BinnedMatrix {
  rowCount: number;
  featureCount: number;
  bins: Uint8Array;
}

function sampleSortedValues(column: Float32Array): Float32Array {
  const size = Math.min(column.length, SAMPLE_SIZE);
  const sample = new Float32Array(size);
  let finiteCount = 0;
  for (let index = 0; index < size; index++) {
    const value = column[Math.floor((index * column.length) / size)];
    if (Number.isFinite(value)) sample[finiteCount++] = value;
  }
  return sample.subarray(0, finiteCount).sort();
}

function computeCuts(sorted: Float32Array): number[] {
  const boundaries: number[] = [];
  for (let index = 1; index < sorted.length; index++) if (sorted[index] !== sorted[index - 1]) boundaries.push(index);
  let selected = boundaries;
  if (boundaries.length > MAX_CUTS) {
    // Cuts are spaced by the mean of row rank and distinct-value rank, so that neither a frequent value nor a long tail
    // takes all of them.
    const getBlendedRank = (boundary: number): number =>
      (boundaries[boundary] / sorted.length + boundary / boundaries.length) / 2;
    const getBucket = (boundary: number): number => Math.floor(getBlendedRank(boundary) * MAX_CUTS);
    selected = boundaries.filter((_, boundary) => boundary === 0 || getBucket(boundary) > getBucket(boundary - 1));
  }
  return selected.map((index) => {
    const middle = Math.fround(sorted[index - 1] / 2 + sorted[index] / 2);
    return middle < sorted[index] ? middle : sorted[index - 1];
  });
}

function findBin(edges: Float32Array, start: number, value: number): number {
  let index = start;
  for (let step = BIN_COUNT / 2; step > 0; step >>= 1) index += -Number(value > edges[index + step]) & step;
  return index - start + 1;
}

export function fitBinning(x: Matrix): Binning {
  const edges = new Float32Array(x.columns.length * BIN_COUNT).fill(Infinity);
  const missingBins = new Uint8Array(x.columns.length);
  x.columns.forEach((column, feature) => {
    const sorted = sampleSortedValues(column);
    edges.set([-Infinity, ...computeCuts(sorted)], feature * BIN_COUNT);
    if (!column.includes(NaN)) missingBins[feature] = findBin(edges, feature * BIN_COUNT, sorted[sorted.length >> 1]);
  });
  return { edges, missingBins };
}

function binColumn({ edges, missingBins }: Binning, feature: number, column: Float32Array, bins: Uint8Array): void {
  let previous = NaN;
  let bin = 0;
  for (let row = 0; row < bins.length; row++) {
    const value = column[row];
    // Flow tables repeat values in long runs.
    if (value !== previous)
      bin = Number.isNaN(value) ? missingBins[feature] : findBin(edges, feature * BIN_COUNT, value);
    bins[row] = bin;
    previous = value;
  }
}

export function binRows(binning: Binning, { rowCount, columns }: Matrix): BinnedMatrix {
  const bins = createSharedArray(Uint8Array, rowCount * columns.length);
  columns.forEach((column, feature) => {
    binColumn(binning, feature, column, bins.subarray(feature * rowCount, (feature + 1) * rowCount));
  });
  return { rowCount, featureCount: columns.length, bins };
}
