import { createIndexRange } from '../dataset.ts';
import { Random } from '../random.ts';
import { BIN_COUNT } from './bins.ts';
import { type GrowJob, packBranch, type Trees } from './nodes.ts';

interface ForestJob extends GrowJob {
  /** The sample size of each tree, as a multiple of the row count. 0 uses each row once. */
  draws: number;
  minSplit: number;
  /** Tries one random cut per feature instead of all cuts (Geurts, Ernst and Wehenkel, 2006). */
  randomCuts: boolean;
}

/** Up to this row count, linked lists per bin are faster than filling and scanning a histogram. */
const MAX_LINKED_LIST_ROWS = 192;
const MAX_POISSON_MEAN = 30;

/** Grows classification trees by Gini impurity. A node is a range of `rows`, `labels` and `counts`. */
class GiniGrower {
  readonly job: ForestJob;
  readonly rows: Int32Array;
  readonly labels: Uint16Array;
  readonly counts: Float32Array;
  readonly nodes: Int32Array;
  readonly featureOrder: Int32Array;
  readonly histogram: Float64Array;
  readonly classTotals: Float64Array;
  readonly leftTotals: Float64Array;
  readonly presentClasses: Int32Array;
  readonly occupiedBinBits = new Int32Array(BIN_COUNT / 32);
  readonly isBinFilled = new Uint8Array(BIN_COUNT);
  readonly listHeads = new Int32Array(BIN_COUNT).fill(-1);
  readonly listLinks = new Int32Array(MAX_LINKED_LIST_ROWS);
  random = new Random(0);
  leaves: number[] = [];
  nodeCount = 0;
  presentCount = 0;
  /** The first `constantCount` entries of `featureOrder` are constant within the node, and so within its children. */
  constantCount = 0;
  nodeWeight = 0.5;
  nodeSquares = 0.5;
  bestScore = 0.5;
  bestLeftWeight = 0.5;
  bestFeature = 0;
  bestBin = 0;

  constructor(job: ForestJob) {
    this.job = job;
    this.rows = new Int32Array(job.rowCount);
    this.labels = new Uint16Array(job.rowCount);
    this.counts = new Float32Array(job.rowCount);
    this.nodes = new Int32Array(2 * job.rowCount + 1);
    this.featureOrder = new Int32Array(job.featureCount);
    this.histogram = new Float64Array(BIN_COUNT * job.classCount);
    this.classTotals = new Float64Array(job.classCount);
    this.leftTotals = new Float64Array(job.classCount);
    this.presentClasses = new Int32Array(job.classCount);
  }

  growTree(index: number): Trees {
    const { classCount, featureCount, seed } = this.job;
    this.random = new Random(seed, index);
    this.featureOrder.set(createIndexRange(featureCount));
    // The first rows of the leaf table are one-hot, and are shared by all pure leaves.
    this.leaves = Array.from({ length: classCount * classCount }, (_, index) => Number(index % (classCount + 1) === 0));
    this.nodeCount = this.constantCount = 0;
    let sampleSize = 0;
    while (sampleSize === 0) sampleSize = this.sampleRows();
    this.growNode(0, sampleSize, 0);
    return { nodes: this.nodes.slice(0, this.nodeCount), leaves: Float32Array.from(this.leaves) };
  }

  /** Bootstraps with a Poisson count per row, which keeps the rows in order. Returns the number of distinct rows. */
  sampleRows(): number {
    const { y, weights, draws } = this.job;
    const unweightedZeroProbability = Math.exp(-draws);
    let sampleSize = 0;
    for (let row = 0; row < y.length; row++) {
      const weight = weights ? weights[row] : 1;
      const mean = weight * draws;
      let count = draws === 0 ? weight : mean;
      if (draws > 0 && mean < MAX_POISSON_MEAN) {
        let probability = weights ? Math.exp(-mean) : unweightedZeroProbability;
        count = 0;
        for (let rest = this.random.next() - probability; rest > 0; rest -= probability) probability *= mean / ++count;
      }
      this.rows[sampleSize] = row;
      this.labels[sampleSize] = y[row];
      this.counts[sampleSize] = count;
      sampleSize += Number(count > 0);
    }
    return sampleSize;
  }

  growNode(start: number, end: number, depth: number): void {
    this.sumClassWeights(start, end);
    const { maxDepth, minSplit } = this.job;
    if (this.presentCount === 1 || depth >= maxDepth || end - start < minSplit || !this.findSplit(start, end)) {
      this.nodes[this.nodeCount++] = ~this.addLeaf();
      return;
    }
    this.nodes[this.nodeCount++] = packBranch(this.bestFeature, this.bestBin, this.bestLeftWeight / this.nodeWeight);
    const middle = this.partitionNode(start, end);
    const { constantCount } = this;
    this.growNode(start, middle, depth + 1);
    this.constantCount = constantCount;
    this.growNode(middle, end, depth + 1);
  }

  sumClassWeights(start: number, end: number): void {
    const { classTotals, labels, counts, presentClasses } = this;
    for (let label = 0; label < classTotals.length; label++) classTotals[label] = 0;
    for (let index = start; index < end; index++) classTotals[labels[index]] += counts[index];
    this.presentCount = this.nodeWeight = this.nodeSquares = 0;
    for (let label = 0; label < classTotals.length; label++) {
      if (classTotals[label] === 0) continue;
      presentClasses[this.presentCount++] = label;
      this.nodeWeight += classTotals[label];
      this.nodeSquares += classTotals[label] * classTotals[label];
    }
  }

  addLeaf(): number {
    if (this.presentCount === 1) return this.presentClasses[0];
    for (let label = 0; label < this.classTotals.length; label++)
      this.leaves.push(this.classTotals[label] / this.nodeWeight);
    return this.leaves.length / this.classTotals.length - 1;
  }

  /** Tries features in random order until `featuresPerSplit` non-constant ones have been scanned. */
  findSplit(start: number, end: number): boolean {
    const { featureOrder } = this;
    this.bestScore = 0;
    let remainingCount = this.job.featuresPerSplit;
    for (let triedCount = this.constantCount; triedCount < featureOrder.length && remainingCount > 0; triedCount++) {
      const feature = this.random.drawWithoutReplacement(featureOrder, triedCount);
      if (this.scanFeature(feature, start, end) > 1) {
        remainingCount--;
      } else {
        featureOrder[triedCount] = featureOrder[this.constantCount];
        featureOrder[this.constantCount++] = feature;
      }
    }
    return this.bestScore > 0;
  }

  /** Evaluates a feature's cuts, and returns the number of bins that the node's rows occupy or span. */
  scanFeature(feature: number, start: number, end: number): number {
    if (this.job.randomCuts) return this.scanRandomCut(feature, start, end);
    return end - start > MAX_LINKED_LIST_ROWS
      ? this.scanWithHistogram(feature, start, end)
      : this.scanWithLinkedLists(feature, start, end);
  }

  scanRandomCut(feature: number, start: number, end: number): number {
    const { rows, labels, counts, classTotals, leftTotals, presentClasses } = this;
    const { bins } = this.job;
    const columnOffset = feature * this.job.rowCount;
    let low = BIN_COUNT;
    let high = 0;
    for (let index = start; index < end; index++) {
      low = Math.min(low, bins[columnOffset + rows[index]]);
      high = Math.max(high, bins[columnOffset + rows[index]]);
    }
    if (low === high) return 1;
    const cut = low + this.random.below(high - low);
    for (let index = 0; index < this.presentCount; index++) leftTotals[presentClasses[index]] = 0;
    for (let index = start; index < end; index++)
      leftTotals[labels[index]] += counts[index] * ((bins[columnOffset + rows[index]] - cut - 1) >>> 31);
    let weight = 0;
    let leftSquares = 0;
    let rightSquares = 0;
    for (let index = 0; index < this.presentCount; index++) {
      const count = leftTotals[presentClasses[index]];
      weight += count;
      leftSquares += count * count;
      rightSquares += (classTotals[presentClasses[index]] - count) ** 2;
    }
    this.evaluateCut(feature, cut, cut + 1, weight, leftSquares, rightSquares);
    return high - low + 1;
  }

  /** Evaluates a cut between two occupied bins. Maximizing this score minimizes Gini impurity. */
  evaluateCut(
    feature: number,
    lowerBin: number,
    upperBin: number,
    leftWeight: number,
    leftSquares: number,
    rightSquares: number,
  ): void {
    const rightWeight = this.nodeWeight - leftWeight;
    const scaledScore = leftSquares * rightWeight + rightSquares * leftWeight;
    if (scaledScore <= this.bestScore * leftWeight * rightWeight) return;
    this.bestScore = scaledScore / (leftWeight * rightWeight);
    this.bestLeftWeight = leftWeight;
    this.bestFeature = feature;
    this.bestBin = (lowerBin + upperBin - 1) >> 1;
  }

  scanWithHistogram(feature: number, start: number, end: number): number {
    const { rows, labels, counts, histogram, isBinFilled, classTotals, leftTotals, presentClasses, presentCount } =
      this;
    const { bins, classCount } = this.job;
    const columnOffset = feature * this.job.rowCount;
    for (let index = start; index < end; index++) {
      const bin = bins[columnOffset + rows[index]];
      histogram[bin * classCount + labels[index]] += counts[index];
      isBinFilled[bin] = 1;
    }
    for (let index = 0; index < presentCount; index++) leftTotals[index] = 0;
    let usedBinCount = 0;
    let previous = 0;
    for (let bin = 0; bin < BIN_COUNT; bin++) {
      if (isBinFilled[bin] === 0) continue;
      let weight = 0;
      let leftSquares = 0;
      let rightSquares = 0;
      for (let index = 0; index < presentCount; index++) {
        const cell = bin * classCount + presentClasses[index];
        const count = leftTotals[index];
        const rest = classTotals[presentClasses[index]] - count;
        weight += count;
        leftSquares += count * count;
        rightSquares += rest * rest;
        leftTotals[index] = count + histogram[cell];
        histogram[cell] = 0;
      }
      if (usedBinCount++ > 0) this.evaluateCut(feature, previous, bin, weight, leftSquares, rightSquares);
      isBinFilled[bin] = 0;
      previous = bin;
    }
    return usedBinCount;
  }

  scanWithLinkedLists(feature: number, start: number, end: number): number {
    const { rows, labels, counts, classTotals, leftTotals, presentClasses, listHeads, listLinks, occupiedBinBits } =
      this;
    const { bins } = this.job;
    const columnOffset = feature * this.job.rowCount;
    for (let index = start; index < end; index++) {
      const bin = bins[columnOffset + rows[index]];
      listLinks[index - start] = listHeads[bin];
      listHeads[bin] = index;
      occupiedBinBits[bin >> 5] |= 1 << bin;
    }
    for (let index = 0; index < this.presentCount; index++) leftTotals[presentClasses[index]] = 0;
    let usedBinCount = 0;
    let previous = 0;
    let weight = 0;
    let leftSquares = 0;
    let rightSquares = this.nodeSquares;
    for (let word = 0; word < occupiedBinBits.length; word++) {
      for (let bits = occupiedBinBits[word]; bits !== 0; bits &= bits - 1) {
        const bin = word * 32 + 31 - Math.clz32(bits & -bits);
        if (usedBinCount++ > 0) this.evaluateCut(feature, previous, bin, weight, leftSquares, rightSquares);
        for (let index = listHeads[bin]; index >= 0; index = listLinks[index - start]) {
          const label = labels[index];
          const count = counts[index];
          const moved = 2 * leftTotals[label] + count;
          leftSquares += count * moved;
          rightSquares += count * (moved - 2 * classTotals[label]);
          leftTotals[label] += count;
          weight += count;
        }
        listHeads[bin] = -1;
        previous = bin;
      }
      occupiedBinBits[word] = 0;
    }
    return usedBinCount;
  }

  /** Moves the left child's rows to the front. It is branchless, to avoid mispredictions. */
  partitionNode(start: number, end: number): number {
    const { rows, labels, counts, bestBin } = this;
    const { bins } = this.job;
    const columnOffset = this.bestFeature * this.job.rowCount;
    let middle = start;
    for (let index = start; index < end; index++) {
      const row = rows[index];
      const label = labels[index];
      const count = counts[index];
      rows[index] = rows[middle];
      labels[index] = labels[middle];
      counts[index] = counts[middle];
      rows[middle] = row;
      labels[middle] = label;
      counts[middle] = count;
      middle += (bins[columnOffset + row] - bestBin - 1) >>> 31;
    }
    return middle;
  }
}

export function growForest(job: ForestJob): (tree: number) => Trees {
  const grower = new GiniGrower(job);
  return (tree) => grower.growTree(tree);
}
