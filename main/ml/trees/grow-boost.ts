import { createIndexRange } from '../dataset.ts';
import { Random } from '../random.ts';
import { BIN_COUNT } from './bins.ts';
import { type GrowJob, packBranch, type Trees } from './nodes.ts';
import { partitionRows } from './sum-leaves.ts';

interface BoostJob extends GrowJob {
  rounds: number;
  rate: number;
  /** The sampling probability of a fully misclassified row. Rows with smaller errors are sampled less often. */
  draws: number;
  lambda: number;
  /** The minimum Hessian sum on each side of a split. */
  minChild: number;
}

/** Values per row: three random projections of the class gradients, and the Hessian. */
const SKETCH_WIDTH = 4;
const MAX_LEAF_VALUE = 2;
const MIN_PROBABILITY = 1e-12;

/**
 * Gradient boosting with one multi-output tree per round. Splits are found on a gradient sketch (Iosipoi and
 * Vakhrushev, 2022) of rows sampled by error, and each leaf takes a Newton step per class.
 */
class Booster {
  readonly job: BoostJob;
  readonly random: Random;
  readonly probabilities: Float32Array;
  /** The rows sampled for this tree, and all rows. Both are partitioned by node. */
  readonly sampledRows: Int32Array;
  readonly allRows: Int32Array;
  readonly sketch: Float32Array;
  readonly projections: Float64Array;
  readonly featureOrder: Int32Array;
  readonly gradients: Float64Array;
  readonly hessians: Float64Array;
  readonly histogram = new Float64Array(BIN_COUNT * SKETCH_WIDTH);
  readonly totals = new Float64Array(SKETCH_WIDTH);
  readonly nodes: number[] = [];
  readonly leaves: number[] = [];
  bestScore = 0.5;
  bestFeature = 0;
  bestBin = 0;

  constructor(job: BoostJob, member: number) {
    this.job = job;
    this.random = new Random(job.seed, member);
    this.probabilities = new Float32Array(job.rowCount * job.classCount).fill(1 / job.classCount);
    this.sampledRows = new Int32Array(job.rowCount);
    this.allRows = new Int32Array(job.rowCount);
    this.sketch = new Float32Array(job.rowCount * SKETCH_WIDTH);
    this.projections = new Float64Array(job.classCount * SKETCH_WIDTH);
    this.featureOrder = createIndexRange(job.featureCount);
    this.gradients = new Float64Array(job.classCount);
    this.hessians = new Float64Array(job.classCount);
  }

  runRound(): void {
    for (let index = 0; index < this.projections.length; index++) this.projections[index] = this.random.normal();
    this.growNode(0, this.sampleRows(), 0, this.job.rowCount, 0);
  }

  sampleRows(): number {
    const { probabilities, projections, sketch, random, sampledRows, allRows } = this;
    const { y, weights, classCount, draws } = this.job;
    let sampleSize = 0;
    for (let row = 0; row < y.length; row++) {
      allRows[row] = row;
      const weight = weights ? weights[row] : 1;
      const samplingProbability = draws * weight * Math.sqrt(1 - probabilities[row * classCount + y[row]]);
      if (random.next() >= samplingProbability) continue;
      const labelOffset = y[row] * SKETCH_WIDTH;
      let first = projections[labelOffset];
      let second = projections[labelOffset + 1];
      let third = projections[labelOffset + 2];
      let hessian = 0;
      for (let label = 0; label < classCount; label++) {
        const probability = probabilities[row * classCount + label];
        first -= probability * projections[label * SKETCH_WIDTH];
        second -= probability * projections[label * SKETCH_WIDTH + 1];
        third -= probability * projections[label * SKETCH_WIDTH + 2];
        hessian += probability * (1 - probability);
      }
      const scale = weight / Math.min(1, samplingProbability);
      sketch[row * SKETCH_WIDTH] = first * scale;
      sketch[row * SKETCH_WIDTH + 1] = second * scale;
      sketch[row * SKETCH_WIDTH + 2] = third * scale;
      sketch[row * SKETCH_WIDTH + 3] = hessian * scale + MIN_PROBABILITY;
      sampledRows[sampleSize++] = row;
    }
    return sampleSize;
  }

  growNode(start: number, end: number, allStart: number, allEnd: number, depth: number): void {
    if (depth >= this.job.maxDepth || !this.findSplit(start, end)) return this.addLeaf(allStart, allEnd);
    const { bestFeature, bestBin } = this;
    const { bins, rowCount } = this.job;
    const middle = partitionRows(this.sampledRows, start, end, bins, bestFeature * rowCount, bestBin);
    const allMiddle = partitionRows(this.allRows, allStart, allEnd, bins, bestFeature * rowCount, bestBin);
    this.nodes.push(packBranch(bestFeature, bestBin, (allMiddle - allStart) / (allEnd - allStart)));
    this.growNode(start, middle, allStart, allMiddle, depth + 1);
    this.growNode(middle, end, allMiddle, allEnd, depth + 1);
  }

  findSplit(start: number, end: number): boolean {
    const { featureOrder, totals, sketch, sampledRows } = this;
    const { lambda, minChild, featuresPerSplit } = this.job;
    totals.fill(0);
    for (let index = start; index < end; index++) {
      for (let part = 0; part < SKETCH_WIDTH; part++) totals[part] += sketch[sampledRows[index] * SKETCH_WIDTH + part];
    }
    if (totals[3] < 2 * minChild) return false;
    const parentScore = (totals[0] ** 2 + totals[1] ** 2 + totals[2] ** 2) / (totals[3] + lambda);
    this.bestScore = parentScore;
    for (let triedCount = 0; triedCount < featuresPerSplit; triedCount++) {
      const feature = this.random.drawWithoutReplacement(featureOrder, triedCount);
      this.fillHistogram(feature, start, end);
      this.scanHistogram(feature);
    }
    return this.bestScore > parentScore;
  }

  fillHistogram(feature: number, start: number, end: number): void {
    const { sampledRows, sketch, histogram } = this;
    const { bins } = this.job;
    const columnOffset = feature * this.job.rowCount;
    for (let index = start; index < end; index++) {
      const row = sampledRows[index];
      const from = row << 2;
      const cell = bins[columnOffset + row] << 2;
      histogram[cell] += sketch[from];
      histogram[cell | 1] += sketch[from | 1];
      histogram[cell | 2] += sketch[from | 2];
      histogram[cell | 3] += sketch[from | 3];
    }
  }

  /** Updates the best split, and clears the histogram. */
  scanHistogram(feature: number): void {
    const { histogram, totals } = this;
    const { lambda, minChild } = this.job;
    let first = 0;
    let second = 0;
    let third = 0;
    let hessian = 0;
    let previous = 0;
    for (let bin = 0; bin < BIN_COUNT; bin++) {
      const cell = bin * SKETCH_WIDTH;
      if (histogram[cell + 3] === 0) continue;
      const rightHessian = totals[3] - hessian;
      if (hessian >= minChild && rightHessian >= minChild) {
        const left = first * first + second * second + third * third;
        const right = (totals[0] - first) ** 2 + (totals[1] - second) ** 2 + (totals[2] - third) ** 2;
        const score = left / (hessian + lambda) + right / (rightHessian + lambda);
        if (score > this.bestScore) {
          this.bestScore = score;
          this.bestFeature = feature;
          this.bestBin = (previous + bin - 1) >> 1;
        }
      }
      first += histogram[cell];
      second += histogram[cell + 1];
      third += histogram[cell + 2];
      hessian += histogram[cell + 3];
      histogram[cell] = histogram[cell + 1] = histogram[cell + 2] = histogram[cell + 3] = 0;
      previous = bin;
    }
  }

  addLeaf(start: number, end: number): void {
    const { gradients, hessians, probabilities, allRows } = this;
    const { y, weights, classCount, rate, lambda } = this.job;
    gradients.fill(0);
    hessians.fill(lambda);
    for (let index = start; index < end; index++) {
      const row = allRows[index];
      const weight = weights ? weights[row] : 1;
      gradients[y[row]] += weight;
      for (let label = 0; label < classCount; label++) {
        const probability = probabilities[row * classCount + label];
        gradients[label] -= weight * probability;
        hessians[label] += weight * probability * (1 - probability);
      }
    }
    this.nodes.push(~(this.leaves.length / classCount));
    for (let label = 0; label < classCount; label++) {
      const step = Math.max(-MAX_LEAF_VALUE, Math.min(MAX_LEAF_VALUE, (rate * gradients[label]) / hessians[label]));
      this.leaves.push(step);
      gradients[label] = Math.exp(step);
    }
    this.updateProbabilities(start, end, gradients);
  }

  /**
   * Multiplies probabilities by a leaf's `factors`, which equals adding to the scores but needs no exponential per row.
   */
  updateProbabilities(start: number, end: number, factors: Float64Array): void {
    const { probabilities, allRows } = this;
    const { classCount } = this.job;
    for (let index = start; index < end; index++) {
      const offset = allRows[index] * classCount;
      let total = 0;
      for (let label = 0; label < classCount; label++) total += probabilities[offset + label] * factors[label];
      const scale = 1 / total;
      for (let label = 0; label < classCount; label++) {
        probabilities[offset + label] = probabilities[offset + label] * factors[label] * scale + MIN_PROBABILITY;
      }
    }
  }
}

export function growBoost(job: BoostJob): (member: number) => Trees {
  return (member) => {
    const booster = new Booster(job, member);
    for (let round = 0; round < job.rounds; round++) booster.runRound();
    return { nodes: Int32Array.from(booster.nodes), leaves: Float32Array.from(booster.leaves) };
  };
}
