import { createEmptyBatch, type FlowBatch, type WindowCut } from '../../shared/flows/batch.ts';
import { FEATURES } from '../../shared/flows/features.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { LIMITS } from '../limits.ts';
import type { Frame } from './capture-format.ts';
import type { Datagram } from './datagram.ts';
import { buildFlowBatch } from './flow-batch-builder.ts';
import type { MeterPlan } from './flow-summary.ts';
import { FIRST_FRAME_NUMBER, LAST_FRAME_NUMBER } from './flow-table.ts';
import { FrameSplitter } from './frame-splitter.ts';
import { type FlowLimits, OpenFlows, SHARD_COUNT } from './open-flows.ts';
import { PacketDecoder } from './packet-decoder.ts';
import { CUTTER_FACTORIES } from './windows.ts';

/** Frames per round. Ended flows are collected after each round, so results do not depend on chunk size or threads. */
const FRAMES_PER_ROUND = 1 << 15;
export const DEFAULT_IDLE_TIMEOUT_US = 3600e6;
const VISIBILITY_NOTE =
  'Packets show handshakes, server names, sizes and timing, so every kind of evidence applies. They do not show what is inside a tunnel.';

export interface MeterOptions extends Partial<FlowLimits> {
  /**
   * As in `ReadOptions`, with two extra forms that reduce work: `window:NAME` computes a feature for windows only, and
   * `10s:several` computes 10 s windows only for flows that may span more than one.
   */
  requiredColumns?: ReadonlySet<string>;
  /** Restricts this meter to one of `count` partitions of the flows, when several meters read the same bytes. */
  partition?: { index: number; count: number };
}

/** A meter's ingest statistics. Only the flow and eviction counts differ between partitions. */
export interface MeterStats extends IngestStats {
  evictedCount: number;
}

function createMeterPlan(requiredColumns: ReadonlySet<string> | undefined): MeterPlan {
  const isColumnRequired = (name: string): boolean => requiredColumns?.has(name) ?? true;
  const names = FEATURES.map(({ name }) => name);
  return {
    features: names.filter(isColumnRequired),
    windowFeatures: names.filter((name) => isColumnRequired(name) || isColumnRequired(`window:${name}`)),
    cuts: (Object.keys(CUTTER_FACTORIES) as WindowCut[]).filter(
      (cut) => isColumnRequired(cut) || isColumnRequired(`${cut}:several`),
    ),
    includesSingleWindowFlows: isColumnRequired('10s'),
    isColumnRequired,
  };
}

/** Returns the same shard for both directions of a flow. */
function computeShard({ data, addressOffset, addressLength, sourcePort, destinationPort }: Datagram): number {
  const sourceEnd = addressOffset + addressLength;
  const destinationEnd = sourceEnd + addressLength;
  const addressSum =
    ((data[sourceEnd - 2] + data[destinationEnd - 2]) << 8) + data[sourceEnd - 1] + data[destinationEnd - 1];
  return (Math.imul(addressSum + ((sourcePort + destinationPort) << 13), 0x9e3779b1) >>> 24) % SHARD_COUNT;
}

/** Converts a capture byte stream to flows incrementally. Each batch is sorted by first frame number. */
export class Meter {
  readonly #counters = new IngestCounters();
  readonly #splitter = new FrameSplitter((frame) => this.addFrame(frame));
  readonly #decoder = new PacketDecoder(this.#counters, (datagram) => this.#onDatagram(datagram));
  readonly #plan: MeterPlan;
  readonly #openFlows: OpenFlows;
  /** Bit mask of the shards in this meter's partition. */
  readonly #shardMask: number = 0;
  #rounds: FlowBatch[] = [];
  #truncatedFrameCount = 0;
  #untimedFrameCount = 0;
  #frameCount = 0;

  constructor({
    requiredColumns,
    partition,
    idleTimeoutUs = DEFAULT_IDLE_TIMEOUT_US,
    maxOpenFlows = LIMITS.openFlows,
  }: MeterOptions = {}) {
    this.#plan = createMeterPlan(requiredColumns);
    this.#openFlows = new OpenFlows(this.#plan, { idleTimeoutUs, maxOpenFlows });
    for (let shard = partition?.index ?? 0; shard < SHARD_COUNT; shard += partition?.count ?? 1)
      this.#shardMask |= 1 << shard;
  }

  /** The byte offset after the last complete record. */
  get position(): number {
    return this.#splitter.position;
  }

  /** True after a malformed record. Further chunks are ignored. */
  get isMalformed(): boolean {
    return this.#splitter.isMalformed;
  }

  /** Returns a batch of ended flows, possibly empty, per round that `chunk` completes. The caller may reuse `chunk`. */
  push(chunk: Buffer): FlowBatch[] {
    this.#splitter.push(chunk);
    return this.takeRounds();
  }

  /** For callers with their own FrameSplitter. Frame numbers must be consecutive, starting at 1. */
  addFrame(frame: Frame): void {
    this.#frameCount = frame.number;
    // Some writers include the 4-byte Ethernet FCS in the length but do not capture it.
    if (frame.capturedLength + 4 < frame.length) this.#truncatedFrameCount++;
    if (Number.isNaN(frame.time)) this.#untimedFrameCount++;
    this.#decoder.decode(frame);
    if (frame.number % FRAMES_PER_ROUND === 0) this.#rounds.push(this.expireFlows(frame.time));
  }

  /** For callers with their own PacketDecoder. Flows then end only in `flush`. */
  addDatagram(datagram: Datagram): void {
    const frameNumber = datagram.number;
    datagram.number = ++this.#frameCount;
    this.#onDatagram(datagram);
    datagram.number = frameNumber;
  }

  takeRounds(): FlowBatch[] {
    return this.#rounds.splice(0);
  }

  /** Removes and returns the flows that have ended by `now` (microseconds). Live feeds call it between rounds. */
  expireFlows(now: number): FlowBatch {
    this.#decoder.flushFragments(now);
    return this.#finalizeFlows(this.#openFlows.takeEndedFlows(now));
  }

  /** Returns a snapshot of the open flows whose last and first frame numbers exceed the two arguments. */
  snapshotOpenFlows(changedAfterFrame: number, startedAfterFrame = 0): FlowBatch {
    const { doubles } = this.#openFlows.table;
    const changed = this.#openFlows.filterFlows(
      (flow) =>
        doubles[(flow >> 1) + LAST_FRAME_NUMBER] > changedAfterFrame &&
        doubles[(flow >> 1) + FIRST_FRAME_NUMBER] > startedAfterFrame,
    );
    return buildFlowBatch(this.#openFlows, this.#openFlows.sortByFirstFrame(changed), this.#plan, true);
  }

  /** Returns the lowest first frame number of any open flow; Infinity if none is open. */
  getFirstOpenFrameNumber(): number {
    const { doubles } = this.#openFlows.table;
    const open = this.#openFlows.filterFlows(() => true);
    return open.reduce((first, flow) => Math.min(first, doubles[(flow >> 1) + FIRST_FRAME_NUMBER]), Infinity);
  }

  /** Ends the open flows whose first frame number satisfies `predicate`. */
  endFlows(predicate: (firstFrameNumber: number) => boolean): void {
    const { doubles } = this.#openFlows.table;
    const selected = this.#openFlows.filterFlows((flow) => predicate(doubles[(flow >> 1) + FIRST_FRAME_NUMBER]));
    for (const flow of selected) this.#openFlows.endFlow(flow);
  }

  /** Ends every flow, and yields them in one batch per round in which they began. */
  *flush(): Generator<FlowBatch> {
    this.#decoder.flushFragments(Infinity);
    const flows = this.#openFlows.takeEndedFlows(Infinity);
    const { doubles } = this.#openFlows.table;
    for (let roundEndFrame = 0, startIndex = 0, endIndex = 0; roundEndFrame < this.#frameCount; startIndex = endIndex) {
      roundEndFrame += FRAMES_PER_ROUND;
      while (endIndex < flows.length && doubles[(flows[endIndex] >> 1) + FIRST_FRAME_NUMBER] <= roundEndFrame)
        endIndex++;
      yield this.#finalizeFlows(flows.slice(startIndex, endIndex));
    }
  }

  getStats(): MeterStats {
    const { format, dataLossWarning } = this.#splitter;
    const formatWarnings = (frameCount: number, description: string): string[] =>
      frameCount > 0 ? [`${frameCount} of ${this.#frameCount} packets ${description}.`] : [];
    const warnings = [
      ...(dataLossWarning ? [dataLossWarning] : []),
      ...formatWarnings(
        this.#truncatedFrameCount,
        'were captured only in part, so evidence in their payload may be missed',
      ),
      ...formatWarnings(this.#untimedFrameCount, 'have no time, or an impossible one'),
    ];
    const stats = this.#counters.toStats({ format, unit: 'packets', visibilityNote: VISIBILITY_NOTE });
    return { ...stats, warnings, evictedCount: this.#openFlows.evictedCount };
  }

  /** Returns the statistics since the last call, and resets the counters. */
  takeStats(): IngestStats {
    const { evictedCount, ...stats } = this.getStats();
    this.#counters.reset();
    if (evictedCount > 0) stats.warnings.push(`Too many flows were open at once, so ${evictedCount} were ended early.`);
    return stats;
  }

  #onDatagram(datagram: Datagram): void {
    this.#counters.usedCount += datagram.fragmentFrameNumbers === null ? 1 : datagram.fragmentFrameNumbers.length;
    const shard = computeShard(datagram);
    if (this.#shardMask & (1 << shard)) this.#openFlows.addDatagram(datagram, shard);
  }

  #finalizeFlows(flows: number[]): FlowBatch {
    if (flows.length === 0) return createEmptyBatch(0);
    const batch = buildFlowBatch(this.#openFlows, flows, this.#plan, false);
    for (const flow of flows) this.#openFlows.freeFlow(flow);
    this.#counters.flowCount += flows.length;
    return batch;
  }
}
