import type { Random } from '../../../ml/random.ts';
import { Dictionary } from '../../../shared/flows/batch.ts';
import { TCP } from '../../../shared/flows/protocols.ts';
import { MICROSECONDS } from './timeline.ts';
import type { Traffic } from './traffic.ts';

/** One random speed factor applies for this long. */
const SPEED_INTERVAL_SECONDS = 300;
const MAX_SPEED_FACTOR = 3;
/** A TCP flow with more packets is treated as limited by network speed. */
const TRANSFER_PACKETS = 100;
const VOLUMES = ['srcBytes', 'dstBytes', 'srcPackets', 'dstPackets'] as const;

/**
 * Data augmentation, in place: gives each capture its own addresses, and rescales bulk transfers by a random network
 * speed.
 */
export function augmentTraffic(traffic: Traffic, captures: Int32Array | undefined, random: Random): void {
  const addresses = new Dictionary();
  const intervals = new Dictionary();
  const speeds: number[] = [];
  traffic.start.forEach((start, row) => {
    const capture = captures?.[row];
    const interval = intervals.encode(`${capture} ${Math.floor(start / MICROSECONDS / SPEED_INTERVAL_SECONDS)}`);
    const speed = (speeds[interval] ??= MAX_SPEED_FACTOR ** (2 * random.next() - 1));
    if (traffic.proto[row] === TCP && traffic.srcPackets[row] + traffic.dstPackets[row] > TRANSFER_PACKETS) {
      for (const name of VOLUMES) traffic[name][row] *= speed;
    }
    for (const end of [traffic.src, traffic.dst]) {
      if (!Number.isNaN(end[row])) end[row] = addresses.encode(`${capture} ${end[row]}`);
    }
  });
}
