import { countRowsByClass } from '../../../ml/dataset.ts';
import { normalizeRows } from '../../../ml/probabilities.ts';
import { Dictionary } from '../../../shared/flows/batch.ts';
import { buildHostTimeline } from './timeline.ts';
import type { Traffic } from './traffic.ts';

/** Rows that are likely to share a class: a host's flows of about the same time, or else one connection's rows. */
interface Neighbourhoods {
  /** Each row's cell, or -1. */
  cells: Int32Array;
  /** The weight with which each cell and its predecessor influence each other. */
  decay: number[];
}

/** How strongly neighbouring rows shared a class in training. */
export interface Pooling {
  by: 'host' | 'connection';
  strength: number;
  classPriors: Float32Array;
}

const DECAY_SLOTS = 4;
const MIN_STRENGTH = 0.5;
/** Below 1, so that a flow's own strong evidence can always override its neighbours. */
const MAX_STRENGTH = 0.9;
const EM_ITERATIONS = 4;
const SMOOTHING = 0.02;

function groupByHostSlot(traffic: Traffic): Neighbourhoods {
  const cells = new Int32Array(traffic.src.length).fill(-1);
  const decay: number[] = [];
  for (const { rows, slots } of buildHostTimeline(traffic).hosts) {
    rows.forEach((row, index) => {
      if (slots[index] !== slots[index - 1])
        decay.push(index === 0 ? 0 : Math.exp((slots[index - 1] - slots[index]) / DECAY_SLOTS));
      cells[row] = decay.length - 1;
    });
  }
  return { cells, decay };
}

function groupByConnection({ src, dst, srcPort, dstPort, proto }: Traffic): Neighbourhoods {
  const connections = new Dictionary();
  const cells = Int32Array.from(src, (source, row) => {
    if (Number.isNaN(source + dst[row] + srcPort[row])) return -1;
    const ends = [`${source}:${srcPort[row]}`, `${dst[row]}:${dstPort[row]}`].sort();
    return connections.encode(`${ends} ${proto[row]}`);
  });
  return { cells, decay: connections.values.map(() => 0) };
}

export const NEIGHBOURHOODS = { host: groupByHostSlot, connection: groupByConnection };

/** For each row, the sum of `values` over the other rows of its neighbourhood. */
function sumOverNeighbours({ cells, decay }: Neighbourhoods, values: Float32Array, classCount: number): Float32Array {
  const cellSums = new Float64Array(decay.length * classCount);
  const getCellOffset = (at: number): number => cells[Math.floor(at / classCount)] * classCount + (at % classCount);
  values.forEach((value, index) => getCellOffset(index) >= 0 && (cellSums[getCellOffset(index)] += value));
  const earlier = cellSums.slice();
  const later = cellSums.slice();
  for (let index = classCount; index < cellSums.length; index++)
    earlier[index] += decay[Math.floor(index / classCount)] * earlier[index - classCount];
  for (let index = cellSums.length - 1; index >= classCount; index--)
    later[index - classCount] += decay[Math.floor(index / classCount)] * later[index];
  return values.map((value, index) => {
    const cellOffset = getCellOffset(index);
    return cellOffset < 0 ? 0 : Math.max(0, earlier[cellOffset] + later[cellOffset] - cellSums[cellOffset] - value);
  });
}

/** Chance-corrected label agreement between rows and their neighbours, macro-averaged over classes. */
export function computeLabelAgreement(neighbourhoods: Neighbourhoods, y: Uint16Array, classCount: number): number {
  const labels = new Float32Array(y.length * classCount);
  y.forEach((label, row) => (labels[row * classCount + label] = 1));
  const sums = sumOverNeighbours(neighbourhoods, labels, classCount);
  const agreed = new Float64Array(classCount);
  const counted = new Float64Array(classCount);
  y.forEach((label, row) => {
    const total = sums.subarray(row * classCount, (row + 1) * classCount).reduce((all, sum) => all + sum, 0);
    if (total < 0.5) return;
    agreed[label] += sums[row * classCount + label] / total;
    counted[label]++;
  });
  const rates = countRowsByClass(y, classCount).reduce((accumulated: number[], rows, label) => {
    const prior = rows / y.length;
    return counted[label] > 0 && prior < 1
      ? [...accumulated, (agreed[label] / counted[label] - prior) / (1 - prior)]
      : accumulated;
  }, []);
  return rates.reduce((sum, rate) => sum + rate / rates.length, 0);
}

/** Undefined if `agreement` is below MIN_STRENGTH. */
export function createPooling(by: Pooling['by'], agreement: number, classPriors: Float32Array): Pooling | undefined {
  if (agreement < MIN_STRENGTH) return undefined;
  // Host rows are reweighted in training, so their priors are uniform.
  const expected = by === 'host' ? classPriors.map(() => 1 / classPriors.length) : classPriors;
  return { by, strength: Math.min(agreement, MAX_STRENGTH), classPriors: expected };
}

/**
 * Adapts each row's class prior to its neighbourhood, by the EM of Saerens, Latinne and Decaestecker (2002). A row
 * without neighbours, or with neighbours of every class, is unchanged.
 */
export function poolProbabilities(
  probabilities: Float32Array,
  traffic: Traffic,
  { by, strength, classPriors }: Pooling,
): Float32Array {
  const classCount = classPriors.length;
  const neighbourhoods = NEIGHBOURHOODS[by](traffic);
  let posteriors = probabilities;
  for (let iteration = 0; iteration < EM_ITERATIONS; iteration++) {
    const sums = sumOverNeighbours(neighbourhoods, posteriors, classCount).map(
      (sum, index) => sum + classPriors[index % classCount],
    );
    const weights = normalizeRows(sums, classCount).map((local, index) => {
      const prior = classPriors[index % classCount];
      return prior > 0 ? (probabilities[index] + SMOOTHING * prior) * (1 - strength + (strength * local) / prior) : 0;
    });
    posteriors = normalizeRows(weights, classCount);
  }
  return posteriors;
}
