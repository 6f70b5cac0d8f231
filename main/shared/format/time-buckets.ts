import { DAY, HOUR, MINUTE, SECOND } from './format.ts';
import { type TimeFormatter, toMicros, toZonedDateTime } from './time.ts';

const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365].map((count) => count * DAY),
].sort((a, b) => a - b);
const MAX_BUCKETS = 90;

/** Buckets are aligned to midnight in the display time zone. */
export function chooseTimeBuckets(
  from: number,
  to: number,
  clock: TimeFormatter,
): { from: number; step: number; bucketCount: number } {
  const step =
    STEPS.find((width) => (to - from) / width <= MAX_BUCKETS) ?? Math.ceil((to - from) / MAX_BUCKETS / DAY) * DAY;
  const midnight = toMicros(toZonedDateTime(from, clock.zone).startOfDay());
  const first = midnight + Math.floor((from - midnight) / step) * step;
  return { from: first, step, bucketCount: Math.max(1, Math.ceil((to - first) / step)) };
}
