import { computeSum } from '../../shared/sums.ts';
import type { Dataset } from '../learner.ts';
import { BIN_COUNT, type Binning, binRows, fitBinning } from './bins.ts';

/**
 * A numeric value takes branch 0 if it is at most `threshold`, and otherwise branch 1. Each category has its own
 * branch.
 */
export interface SplitTest {
  feature: number;
  threshold?: number;
  /** The category of each branch. */
  categories?: number[];
}

interface SplitCandidate extends SplitTest {
  gain: number;
  gainRatio: number;
}

function computeNLog2N(count: number): number {
  return count > 0 ? count * Math.log2(count) : 0;
}

/** The entropy of `counts`, times their total. */
function computeTotalEntropy(counts: ArrayLike<number>, start = 0, end = counts.length): number {
  let total = 0;
  let sum = 0;
  for (let index = start; index < end; index++) {
    total += counts[index];
    sum += computeNLog2N(counts[index]);
  }
  return computeNLog2N(total) - sum;
}

/** Selects splits as C4.5 release 8 does (Quinlan, 1993 and 1996). Missing values reduce a feature's gain. */
export class SplitSelector {
  readonly #data: Dataset;
  readonly #minLeaf: number;
  readonly #binning: Binning;
  readonly #bins: Uint8Array;
  readonly #classCounts: Float64Array;
  readonly #cellSizes: Float64Array;

  constructor(data: Dataset, minLeaf: number) {
    this.#data = data;
    this.#minLeaf = minLeaf;
    this.#binning = fitBinning(data.x);
    this.#bins = binRows(this.#binning, data.x).bins;
    const cellCount = Math.max(BIN_COUNT, ...data.features.map(({ categories }) => categories?.length ?? 0));
    this.#classCounts = new Float64Array(cellCount * data.classes.length);
    this.#cellSizes = new Float64Array(cellCount);
  }

  /** Returns the split with the highest gain ratio among those with at least average gain. */
  selectSplit(rows: Int32Array): SplitTest | undefined {
    const candidates = this.#data.features.flatMap((_, feature) => this.#evaluateFeature(feature, rows) ?? []);
    const useful = candidates.filter(({ gain }) => gain > 1e-9);
    const average = useful.reduce((sum, { gain }) => sum + gain, 0) / useful.length;
    const [best] = useful.filter(({ gain }) => gain >= average - 1e-9).sort((a, b) => b.gainRatio - a.gainRatio);
    return best && { feature: best.feature, threshold: best.threshold, categories: best.categories };
  }

  #evaluateFeature(feature: number, rows: Int32Array): SplitCandidate | undefined {
    const { x, y, classes, features } = this.#data;
    const { categories } = features[feature];
    const column = x.columns[feature];
    const knownCounts = new Float64Array(classes.length);
    const cells: number[] = [];
    for (const row of rows) {
      if (Number.isNaN(column[row])) continue;
      const cell = categories ? column[row] : this.#bins[feature * x.rowCount + row];
      if (this.#cellSizes[cell]++ === 0) cells.push(cell);
      this.#classCounts[cell * classes.length + y[row]]++;
      knownCounts[y[row]]++;
    }
    cells.sort((a, b) => a - b);
    const split = categories
      ? this.#splitByCategory(cells, knownCounts)
      : this.#splitByThreshold(feature, cells, knownCounts);
    for (const cell of cells) {
      this.#cellSizes[cell] = 0;
      this.#classCounts.fill(0, cell * classes.length, (cell + 1) * classes.length);
    }
    if (!split) return undefined;
    const missingCount = split.sizes.reduce((rest, size) => rest - size, rows.length);
    return { ...split, feature, gainRatio: split.gain / computeTotalEntropy([...split.sizes, missingCount]) };
  }

  #splitByCategory(
    cells: number[],
    knownCounts: Float64Array,
  ): { gain: number; sizes: number[]; categories: number[] } | null {
    const sizes = cells.map((cell) => this.#cellSizes[cell]);
    if (sizes.filter((size) => size >= this.#minLeaf).length < 2) return null;
    const classCount = knownCounts.length;
    const entropy = cells.reduce(
      (sum, cell) => sum + computeTotalEntropy(this.#classCounts, cell * classCount, (cell + 1) * classCount),
      0,
    );
    return { gain: computeTotalEntropy(knownCounts) - entropy, sizes, categories: cells };
  }

  #splitByThreshold(
    feature: number,
    cells: number[],
    knownCounts: Float64Array,
  ): { gain: number; sizes: number[]; threshold: number } | null {
    const classCount = knownCounts.length;
    const total = computeSum(knownCounts);
    const minBranchSize = Math.max(this.#minLeaf, Math.min(25, (0.1 * total) / classCount));
    const left = new Float64Array(classCount);
    const right = knownCounts.slice();
    let best = { entropy: Infinity, size: 0, bin: 0 };
    let size = 0;
    let thresholdCount = 0;
    for (let index = 0; index + 1 < cells.length; index++) {
      for (let label = 0; label < classCount; label++) {
        left[label] += this.#classCounts[cells[index] * classCount + label];
        right[label] = knownCounts[label] - left[label];
      }
      size += this.#cellSizes[cells[index]];
      if (size < minBranchSize || total - size < minBranchSize) continue;
      thresholdCount++;
      const entropy = computeTotalEntropy(left) + computeTotalEntropy(right);
      if (entropy < best.entropy) best = { entropy, size, bin: (cells[index] + cells[index + 1] - 1) >> 1 };
    }
    if (thresholdCount === 0) return null;
    // The MDL penalty for selecting one of many thresholds, which removes the bias towards numeric features.
    const gain = computeTotalEntropy(knownCounts) - best.entropy - Math.log2(thresholdCount);
    return {
      gain,
      sizes: [best.size, total - best.size],
      threshold: this.#binning.edges[feature * BIN_COUNT + best.bin],
    };
  }
}
