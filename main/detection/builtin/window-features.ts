import type { FlowBatch } from '../../shared/flows/batch.ts';
import { CATEGORIES } from '../../shared/flows/verdicts.ts';
import type { ModelSpec } from './model.ts';

const listGapFeatures = (prefix: string): string[] => ['mean', 'std', 'max'].map((summary) => `${prefix}_${summary}`);

/** Minimum inter-arrival times are excluded: they depend on the capture machine, not on the traffic. */
const TIMING = [
  'flow_duration',
  'payload_rate',
  'packet_rate',
  ...listGapFeatures('iat'),
  ...listGapFeatures('fwd_iat'),
  ...listGapFeatures('bwd_iat'),
];
const SIZES = ['fwd', 'bwd'].flatMap((direction) =>
  ['packets', 'payload', 'len_mean', 'len_std'].map((name) => `${direction}_${name}`),
);
const RATIOS = ['payload_per_packet', 'burstiness', 'gap_ratio'];

/** `unknown` is a tunnel that is starting or idle. */
const classes = [...CATEGORIES, 'unknown'] as const;

/** The category model for Tor. ISCXTor2016 has no packet sizes, so it uses timing only. */
export const TOR_CATEGORY = { name: 'tor-category', classes, features: [...TIMING, ...RATIOS] } satisfies ModelSpec;

/** The category model for all other tunnels. */
export const TUNNEL_CATEGORY = {
  name: 'tunnel-category',
  classes,
  features: [...TIMING, ...RATIOS, ...SIZES],
} satisfies ModelSpec;

export const WINDOW_COLUMNS = [...TIMING, ...SIZES];

/** A smaller window counts as idle. */
const MIN_WINDOW_SIZE = { packets: 6, duration: 0.5e6 };

/** Null for an idle window. */
export function computeWindowFeatures({ numbers }: FlowBatch, row: number, { features }: ModelSpec): number[] | null {
  const read = (name: string): number => numbers[name]?.[row] ?? NaN;
  const duration = read('flow_duration');
  if (!(duration >= MIN_WINDOW_SIZE.duration && (read('packet_rate') * duration) / 1e6 > MIN_WINDOW_SIZE.packets - 0.5))
    return null;
  const ratios: Partial<Record<string, number>> = {
    payload_per_packet: read('payload_rate') / read('packet_rate'),
    burstiness: read('iat_std') / read('iat_mean'),
    gap_ratio: (read('fwd_iat_mean') + 1) / (read('bwd_iat_mean') + 1),
  };
  return features.map((name) => ratios[name] ?? read(name));
}
