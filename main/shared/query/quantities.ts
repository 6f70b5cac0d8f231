import type { Unit } from '../flows/columns.ts';

import { DAY, HOUR, MINUTE, SECOND } from '../format/format.ts';

type Scales = Record<string, number>;

const COUNTS: Scales = { '': 1, k: 1e3, m: 1e6, g: 1e9 };
const BYTES: Scales = {
  ...COUNTS,
  ...{ b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12 },
  ...{ kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 },
};
const DURATIONS: Scales = {
  ...{ '': SECOND, us: 1, µs: 1, ms: 1e3, s: SECOND, sec: SECOND, m: MINUTE, min: MINUTE },
  ...{ h: HOUR, hr: HOUR, d: DAY, w: 7 * DAY },
};

const UNITS: Partial<Record<Unit, [scales: Scales, example: string]>> = {
  bytes: [BYTES, 'a size, such as 1500, 10kB or 2MiB'],
  'bytes/s': [BYTES, 'a rate, such as 500kB/s'],
  us: [DURATIONS, 'a duration, such as 200ms, 30s, 5m or 2h'],
  ratio: [{ '': 1, '%': 0.01 }, 'a number, such as 0.9 or 90%'],
};

const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*([a-zµ%]*)(\/s)?$/;

/** `1.5MB` or `30s` in the stored unit; NaN if the text is no such amount. */
export function parseQuantity(text: string, unit?: Unit): number {
  const [, digits, suffix, perSecond] = QUANTITY.exec(text.trim().toLowerCase()) ?? [];
  const scales = (unit && UNITS[unit]?.[0]) ?? COUNTS;
  if (!digits || !Object.hasOwn(scales, suffix) || (perSecond && !unit?.endsWith('/s'))) return NaN;
  // Rounded, since 1.1 × 1000 is not quite 1100 in binary.
  const amount = scales[suffix] === 1 ? Number(digits) : Number((Number(digits) * scales[suffix]).toPrecision(15));
  return Number.isFinite(amount) ? amount : NaN;
}

export function getQuantityExample(unit?: Unit): string {
  return (unit && UNITS[unit]?.[1]) ?? 'a number';
}
