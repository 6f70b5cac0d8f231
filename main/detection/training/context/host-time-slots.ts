import type { Feature } from '../../../ml/learner.ts';
import { createHostFlow } from './host-flow.ts';
import { HOST_STATISTICS } from './host-statistics.ts';
import { buildHostTimeline, type HostFlows, SLOT_SECONDS } from './timeline.ts';
import type { Traffic } from './traffic.ts';

/** `radius` is the number of slots included on each side, in ascending order. */
const TIME_SCALES = [
  { radius: 1, title: 'within 45 s' },
  { radius: 5, title: 'within 3 min' },
  { radius: 20, title: 'within 10 min' },
  { radius: 80, title: 'within 40 min' },
];
/** A long flow is divided among at most this many slots. */
const MAX_SLOTS_PER_FLOW = 120;
/** A host with fewer flows has no context. */
const MIN_HOST_FLOWS = 4;
const STATISTIC_COUNT = HOST_STATISTICS.length;
const IS_TOP = Uint8Array.from(HOST_STATISTICS, ({ aggregation }) => Number(aggregation === 'top'));

export const CONTEXT_FEATURES: Feature[] = TIME_SCALES.flatMap(({ title }) =>
  HOST_STATISTICS.map(({ name }) => ({ name: `Host's ${name}, ${title}` })),
);

/** The flows that one host starts in one time slot. */
export interface HostTimeSlot {
  rows: number[];
  /** One value for each of `CONTEXT_FEATURES`. */
  computeFeatures(): Float32Array;
}

/** Each statistic's total weight, followed by each statistic's weighted sum or top value. */
type Accumulator = Float64Array;

function mergeSumsAndMaxima(target: Accumulator, source: Accumulator, fraction: number): void {
  for (let index = 0; index < STATISTIC_COUNT; index++) {
    if (!IS_TOP[index]) {
      target[index] += fraction * source[index];
      target[STATISTIC_COUNT + index] += fraction * source[STATISTIC_COUNT + index];
    } else if (
      source[index] > target[index] ||
      (source[index] === target[index] && source[STATISTIC_COUNT + index] > target[STATISTIC_COUNT + index])
    ) {
      target[index] = source[index];
      target[STATISTIC_COUNT + index] = source[STATISTIC_COUNT + index];
    }
  }
}

function accumulateSlots(traffic: Traffic, outbound: Uint8Array, host: HostFlows): Map<number, Accumulator> {
  const accumulators = new Map<number, Accumulator>();
  const single = new Float64Array(2 * STATISTIC_COUNT);
  const slots = host.slots.concat(host.shared.slots);
  host.rows.concat(host.shared.rows).forEach((row, position) => {
    const isOwn = position < host.rows.length;
    const flow = createHostFlow(traffic, row, (outbound[row] === 1) === isOwn);
    HOST_STATISTICS.forEach(({ getValue, getWeight }, index) => {
      single[index] = getWeight(flow);
      single[STATISTIC_COUNT + index] = single[index] > 0 ? getValue(flow) * (IS_TOP[index] ? 1 : single[index]) : 0;
    });
    const span = Math.max(1, Math.round(flow.seconds / SLOT_SECONDS));
    const partCount = Math.min(span, MAX_SLOTS_PER_FLOW);
    for (let part = 0; part < partCount; part++) {
      const slot = slots[position] + Math.floor((part * span) / partCount);
      const accumulator = accumulators.get(slot) ?? new Float64Array(2 * STATISTIC_COUNT);
      accumulators.set(slot, accumulator);
      mergeSumsAndMaxima(accumulator, single, 1 / partCount);
    }
  });
  return accumulators;
}

function computeContextFeatures(accumulators: Map<number, Accumulator>, centre: number): Float32Array {
  const values = new Float32Array(CONTEXT_FEATURES.length);
  const total = new Float64Array(2 * STATISTIC_COUNT);
  let first = centre;
  let last = centre;
  let distance = 0;
  TIME_SCALES.forEach(({ radius }, scaleIndex) => {
    for (; distance <= radius; distance++) {
      for (const slot of distance === 0 ? [centre] : [centre - distance, centre + distance]) {
        const accumulator = accumulators.get(slot);
        if (!accumulator) continue;
        mergeSumsAndMaxima(total, accumulator, 1);
        first = Math.min(first, slot);
        last = Math.max(last, slot);
      }
    }
    const seconds = (last - first + 1) * SLOT_SECONDS;
    HOST_STATISTICS.forEach(({ aggregation }, index) => {
      const divisor = aggregation === 'top' ? 1 : aggregation === 'rate' ? seconds : total[index];
      values[scaleIndex * STATISTIC_COUNT + index] = total[index] > 0 ? total[STATISTIC_COUNT + index] / divisor : NaN;
    });
  });
  return values;
}

/** Shared by training and scoring. It never reads labels. */
export function* generateHostTimeSlots(traffic: Traffic): Generator<HostTimeSlot> {
  const { outbound, hosts } = buildHostTimeline(traffic);
  for (const host of hosts) {
    const { rows, slots } = host;
    if (rows.length < MIN_HOST_FLOWS) continue;
    let accumulators: Map<number, Accumulator> | undefined;
    for (let start = 0, end = 0; start < rows.length; start = end) {
      const slot = slots[start];
      while (slots[end] === slot) end++;
      yield {
        rows: rows.slice(start, end),
        computeFeatures: () =>
          computeContextFeatures((accumulators ??= accumulateSlots(traffic, outbound, host)), slot),
      };
    }
  }
}
