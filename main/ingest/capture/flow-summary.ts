import type { WindowCut } from '../../shared/flows/batch.ts';
import type { LoggedPacket } from './packet-log.ts';
import { addPacket, createStatistics, type Statistics } from './statistics.ts';
import { CUTTER_FACTORIES, type WindowCutter } from './windows.ts';

export const MAX_FIRST_PACKETS = 32;

/** The features, windows and columns that the meter computes. */
export interface MeterPlan {
  /** Names of the whole-flow features. */
  features: string[];
  windowFeatures: string[];
  cuts: WindowCut[];
  /** Whether to emit the 10 s window of a flow that fits in a single one. */
  includesSingleWindowFlows: boolean;
  isColumnRequired(column: string): boolean;
}

/** Aggregates of a flow's packets so far. Side 0 sent the first packet. */
export class FlowSummary {
  start = NaN;
  end = NaN;
  readonly packetCounts = [0, 0];
  readonly byteCounts = [0, 0];
  /** The union of each side's TCP flags. */
  readonly tcpFlags = [0, 0];
  /** Sizes of the first packets with new payload, negative for side 1. `times` holds their timestamps. */
  readonly sizes: number[] = [];
  readonly times: number[] = [];
  statistics: Statistics | null = null;
  /** Parallel to `plan.cuts`. */
  readonly cutters: (WindowCutter | null)[];
  readonly #requiresStatistics: boolean;

  constructor(plan: MeterPlan, proto: number, fitsShortWindow: boolean) {
    this.#requiresStatistics = plan.features.length > 0;
    this.cutters = plan.cuts.map((cut) =>
      cut === '10s' && fitsShortWindow && !plan.includesSingleWindowFlows ? null : CUTTER_FACTORIES[cut](proto),
    );
  }

  add(packet: LoggedPacket): void {
    const { time, side, length } = packet;
    if (time < this.start || Number.isNaN(this.start)) this.start = time;
    if (time > this.end || Number.isNaN(this.end)) this.end = time;
    this.packetCounts[side] += packet.frameCount;
    this.byteCounts[side] += length;
    this.tcpFlags[side] |= packet.flags;
    if (packet.hasNewPayload && this.sizes.length < MAX_FIRST_PACKETS) {
      this.sizes.push(side === 0 ? length : -length);
      this.times.push(time);
    }
    if (this.statistics) addPacket(this.statistics, packet);
    else if (this.#requiresStatistics) this.statistics = createStatistics(packet);
    for (const cutter of this.cutters) cutter?.add(packet);
  }
}
