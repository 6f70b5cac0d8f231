import { concatArrays, createIndexRange, selectDatasetRows } from '../../../ml/dataset.ts';
import type { Dataset } from '../../../ml/learner.ts';
import { Random } from '../../../ml/random.ts';
import { computeSum } from '../../../shared/sums.ts';
import { augmentTraffic } from './augment-traffic.ts';
import { generateContextChunks } from './context-features.ts';
import { CONTEXT_FEATURES, generateHostTimeSlots } from './host-time-slots.ts';
import { selectTrafficRows, type Traffic } from './traffic.ts';

const MIN_ROWS = 100;
const MAX_ROWS = 200_000;
const WHOLE_CAPTURE_AGREEMENT = 0.9;
/** With capture-level labels, a host's time slot is one observation however many flows it has, so few rows suffice. */
const ROWS_PER_SUBSAMPLE = 1200;
/** Augmentation keeps these fractions of each capture's flows, so that the model does not depend on any one flow. */
const SUBSAMPLE_RATES = [1, 0.9, 0.6, 0.3];
/** Exponents applied to the total weight of each capture and of each class. */
const RECORDING_POWER = 0.3;
const CLASS_POWER = 0.5;
const BROADCAST_WEIGHT = 0.2;

/** Rescales `weights` in place, so that each key's total is raised to `power`. */
function temperWeights(weights: Float64Array, keys: ArrayLike<number>, power: number): void {
  const totals = new Map<number, number>();
  weights.forEach((weight, row) => totals.set(keys[row], (totals.get(keys[row]) ?? 0) + weight));
  weights.forEach((weight, row) => weight > 0 && (weights[row] *= (totals.get(keys[row]) ?? 1) ** (power - 1)));
}

/** Weights that keep bursts of flows, long captures and common classes from dominating. */
function computeRowWeights({ y, groups }: Dataset, traffic: Traffic, hasCaptureLabels: boolean): Float64Array {
  const weights = new Float64Array(y.length);
  for (const slot of generateHostTimeSlots(traffic)) {
    const rows = slot.rows.filter((row) => row < y.length);
    for (const row of rows)
      weights[row] = hasCaptureLabels ? (traffic.broadcast[row] ? BROADCAST_WEIGHT : 1) / rows.length : 1;
  }
  if (hasCaptureLabels && groups) temperWeights(weights, groups, RECORDING_POWER);
  if (hasCaptureLabels) temperWeights(weights, y, CLASS_POWER);
  return weights;
}

/** A weighted sample, of bounded size, of the rows that have host context. */
function sampleContextRows(data: Dataset, traffic: Traffic, hasCaptureLabels: boolean, random: Random): Dataset[] {
  const weights = computeRowWeights(data, traffic, hasCaptureLabels);
  const scale = (hasCaptureLabels ? ROWS_PER_SUBSAMPLE : MAX_ROWS) / computeSum(weights);
  const isSampled = weights.map((weight) => Number(random.next() < weight * scale));
  return [...generateContextChunks(data.x, traffic, (row) => isSampled[row] === 1)].map(({ rows, x }) => ({
    ...selectDatasetRows({ ...data, x: { rowCount: 0, columns: [] } }, rows),
    x,
    weights: Float32Array.from(rows, (row) => Math.max(1, weights[row] * scale)),
  }));
}

/**
 * True if the labels describe whole captures and not individual flows. An analyst's few labels may also agree with
 * their neighbours, so most flows must be labelled.
 */
export function hasCaptureLevelLabels({ y }: Dataset, traffic: Traffic, agreement: number): boolean {
  return agreement >= WHOLE_CAPTURE_AGREEMENT && y.length > traffic.src.length / 2;
}

/** The training rows that have host context, or undefined if there are fewer than MIN_ROWS. */
export function buildContextDataset(
  data: Dataset,
  traffic: Traffic,
  hasCaptureLabels: boolean,
  seed: number,
): Dataset | undefined {
  const random = new Random(seed);
  const parts = (hasCaptureLabels ? SUBSAMPLE_RATES : [1]).flatMap((rate) => {
    const sampledRows = createIndexRange(traffic.src.length).filter(() => random.next() < rate);
    const labelled = selectDatasetRows(
      data,
      sampledRows.filter((row) => row < data.y.length),
    );
    const subsample = selectTrafficRows(traffic, sampledRows);
    if (rate < 1) augmentTraffic(subsample, labelled.groups, random);
    return sampleContextRows(labelled, subsample, hasCaptureLabels, random);
  });
  const rowCount = parts.reduce((sum, { y }) => sum + y.length, 0);
  if (rowCount < MIN_ROWS) return undefined;
  const features = [...data.features, ...CONTEXT_FEATURES];
  // Preprocessing drops constant columns, so this hides the flow's own features.
  const constantColumn = new Float32Array(rowCount);
  const columns = features.map((_, index) =>
    hasCaptureLabels && index < data.features.length
      ? constantColumn
      : concatArrays(parts.map(({ x }) => x.columns[index])),
  );
  const weights = concatArrays(parts.flatMap((part) => part.weights ?? []));
  const mean = computeSum(weights) / rowCount;
  return {
    features,
    classes: data.classes,
    x: { rowCount, columns },
    y: concatArrays(parts.map(({ y }) => y)),
    groups: data.groups && concatArrays(parts.flatMap((part) => part.groups ?? [])),
    weights: weights.map((weight) => weight / mean),
  };
}
