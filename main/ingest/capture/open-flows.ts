import { isIcmp } from '../../shared/flows/icmp.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import { createInspector } from '../inspect/flow-inspector.ts';
import { isSenderServer } from '../server-heuristic.ts';
import { ACK, type Datagram, SYN } from './datagram.ts';
import { FlowSummary, type MeterPlan } from './flow-summary.ts';
import * as field from './flow-table.ts';
import { FlowTable, NO_FLOW, RECORD_WORDS, STATE } from './flow-table.ts';
import { NO_ENTRY, PacketLog } from './packet-log.ts';
import type { FlowInfo, Inspector, Packet } from './packet.ts';
import { getStreamOffset, HAS_SENT, isClosed, isNewConnection, trackSegment } from './tcp.ts';
import { SHORT_WINDOW_US } from './windows.ts';

/** Bits of a flow's state, above those of `tcp.ts`. */
const OPEN = 0x20;
const SAW_HANDSHAKE = 0x40;
const SOURCE_IS_SIDE_1 = 0x80;
const INSPECTION_DONE = 0x100;
const SHARD_SHIFT = 16;

/**
 * Flows are sharded by five-tuple. Each thread owns some shards, and each shard has an equal part of the flow limit.
 */
export const SHARD_COUNT = 16;
/** The frames of one round divided by SHARD_COUNT. */
const SHARD_BATCH_FLOWS = 2048;
const MAX_LOGGED_PACKETS = 128;
export const CLOSED_TIMEOUT_US = 120e6;
const ECHO_REPLY_TYPES = [0, 129];

export interface FlowLimits {
  /** A flow ends after this long without a packet. */
  idleTimeoutUs: number;
  maxOpenFlows: number;
}

/** The flows that have started and have not been emitted yet. */
export class OpenFlows {
  readonly table = new FlowTable();
  /** Flows ended early because the open-flow limit was exceeded. */
  evictedCount = 0;
  readonly #packetLog = new PacketLog();
  readonly #plan: MeterPlan;
  readonly #limits: FlowLimits;
  /** Indexed by `flow / RECORD_WORDS`. */
  readonly #inspectors: (Inspector | null)[] = [null];
  readonly #summaries: (FlowSummary | null)[] = [null];
  readonly #shardSizes = new Int32Array(SHARD_COUNT);
  /** Indexed by shard. */
  readonly #endedFlows: number[][] = Array.from({ length: SHARD_COUNT }, () => []);
  /** Lower bound on the time at which the next open flow times out. */
  #nextExpiry = Infinity;
  readonly #packet: Packet = {
    data: Buffer.alloc(0),
    offset: 0,
    capturedLength: 0,
    length: 0,
    isFromSource: true,
    sequence: 0,
    time: NaN,
  };

  constructor(plan: MeterPlan, limits: FlowLimits) {
    this.#plan = plan;
    this.#limits = limits;
  }

  addDatagram(datagram: Datagram, shard: number): void {
    const flow = this.#findOrOpenFlow(datagram, shard);
    const { words, doubles, side } = this.table;
    const isTcp = datagram.proto === TCP && datagram.sourcePort >= 0;
    const hasNewPayload = isTcp ? trackSegment(words, flow, side, datagram) : datagram.length > 0;
    const state = (words[flow + STATE] |= HAS_SENT << side);
    doubles[(flow >> 1) + field.LAST_TIME] = datagram.time;
    doubles[(flow >> 1) + field.LAST_FRAME_NUMBER] = datagram.number;
    const deadline = datagram.time + this.#getIdleTimeoutUs(state);
    if (deadline < this.#nextExpiry) this.#nextExpiry = deadline;

    const loggedCount = words[flow + field.LOG_COUNT]++;
    const entry = this.#packetLog.append(
      loggedCount === 0 ? NO_ENTRY : words[flow + field.LOG_LAST],
      datagram,
      side,
      hasNewPayload,
    );
    words[flow + field.LOG_LAST] = entry;
    if (loggedCount === 0) words[flow + field.LOG_FIRST] = entry;
    else if (loggedCount + 1 === MAX_LOGGED_PACKETS) this.summariseFlow(flow, true);

    if (hasNewPayload && !(state & INSPECTION_DONE)) this.#inspectPayload(flow, side, datagram, isTcp);
  }

  getSourceSide(flow: number): number {
    return this.table.words[flow + STATE] & SOURCE_IS_SIDE_1 ? 1 : 0;
  }

  getInspector(flow: number): Inspector | null {
    return this.#inspectors[flow / RECORD_WORDS];
  }

  /** Drains the flow's packet log into its summary. Unless `keepOpen` is set, it may be called only once per flow. */
  summariseFlow(flow: number, keepOpen: boolean): FlowSummary {
    const { words } = this.table;
    const summary =
      this.#summaries[flow / RECORD_WORDS] ??
      new FlowSummary(this.#plan, this.table.getProto(flow), !keepOpen && this.#fitsShortWindow(flow));
    this.#packetLog.drain(words[flow + field.LOG_FIRST], words[flow + field.LOG_COUNT], summary);
    words[flow + field.LOG_COUNT] = 0;
    if (keepOpen) this.#summaries[flow / RECORD_WORDS] = summary;
    return summary;
  }

  freeFlow(flow: number): void {
    this.#inspectors[flow / RECORD_WORDS] = this.#summaries[flow / RECORD_WORDS] = null;
    this.table.free(flow);
  }

  filterFlows(predicate: (flow: number) => boolean): number[] {
    const { words, endIndex } = this.table;
    const flows = [];
    for (let flow = RECORD_WORDS; flow < endIndex; flow += RECORD_WORDS) {
      if (words[flow + STATE] & OPEN && predicate(flow)) flows.push(flow);
    }
    return flows;
  }

  /**
   * Returns the flows that have ended by `now` and were not returned before, sorted by first frame. Infinity ends and
   * returns all flows. Otherwise a large number is spread over several calls, to bound the batch size.
   */
  takeEndedFlows(now: number): number[] {
    if (now >= this.#nextExpiry || now === Infinity) this.#expireFlows(now);
    const shardCapacity = this.#limits.maxOpenFlows / SHARD_COUNT;
    if (this.#shardSizes.some((size) => size > shardCapacity)) this.#evictFlows(shardCapacity);
    return this.sortByFirstFrame(
      this.#endedFlows.flatMap((flows) =>
        this.sortByFirstFrame(flows).splice(
          0,
          now === Infinity ? flows.length : Math.max(SHARD_BATCH_FLOWS, flows.length >> 4),
        ),
      ),
    );
  }

  /** Sorts `flows` in place. */
  sortByFirstFrame(flows: number[]): number[] {
    const { doubles } = this.table;
    return flows.sort(
      (a, b) => doubles[(a >> 1) + field.FIRST_FRAME_NUMBER] - doubles[(b >> 1) + field.FIRST_FRAME_NUMBER],
    );
  }

  #fitsShortWindow(flow: number): boolean {
    const { words } = this.table;
    const durationUs =
      this.#packetLog.getTime(words[flow + field.LOG_LAST]) - this.#packetLog.getTime(words[flow + field.LOG_FIRST]);
    return durationUs >= 0 && durationUs <= SHORT_WINDOW_US;
  }

  #expireFlows(now: number): void {
    const { words, doubles } = this.table;
    this.#nextExpiry = Infinity;
    const expired = this.filterFlows((flow) => {
      const deadline = doubles[(flow >> 1) + field.LAST_TIME] + this.#getIdleTimeoutUs(words[flow + STATE]);
      if (now > deadline || now === Infinity) return true;
      if (deadline < this.#nextExpiry) this.#nextExpiry = deadline;
      return false;
    });
    for (const flow of expired) this.endFlow(flow);
  }

  /** Shrinks each full shard to 75% of `shardCapacity`. Closed and unanswered flows go first, longest idle first. */
  #evictFlows(shardCapacity: number): void {
    const { words, doubles } = this.table;
    const isEstablished = (state: number): boolean => (state & (HAS_SENT * 3)) === HAS_SENT * 3 && !isClosed(state);
    const getRetentionPriority = (flow: number): number =>
      doubles[(flow >> 1) + field.LAST_FRAME_NUMBER] + (isEstablished(words[flow + STATE]) ? 2 ** 48 : 0);
    const shards: number[][] = Array.from({ length: SHARD_COUNT }, () => []);
    for (const flow of this.filterFlows(() => true)) shards[words[flow + STATE] >> SHARD_SHIFT].push(flow);
    for (const flows of shards.filter(({ length }) => length > shardCapacity)) {
      const maxEvictedPriority = Float64Array.from(flows, getRetentionPriority).sort()[
        flows.length - Math.floor(shardCapacity * 0.75) - 1
      ];
      for (const flow of flows) {
        if (getRetentionPriority(flow) > maxEvictedPriority) continue;
        if (!isClosed(words[flow + STATE])) this.evictedCount++;
        this.endFlow(flow);
      }
    }
  }

  #getIdleTimeoutUs(state: number): number {
    return isClosed(state) ? Math.min(CLOSED_TIMEOUT_US, this.#limits.idleTimeoutUs) : this.#limits.idleTimeoutUs;
  }

  endFlow(flow: number): void {
    this.table.unlink(flow);
    this.table.words[flow + STATE] &= ~OPEN;
    const shard = this.table.words[flow + STATE] >> SHARD_SHIFT;
    this.#shardSizes[shard]--;
    this.#endedFlows[shard].push(flow);
  }

  #findOrOpenFlow(datagram: Datagram, shard: number): number {
    const { table } = this;
    const flow = table.find(datagram);
    if (flow === NO_FLOW) return this.#openFlow(datagram, shard);
    // Time runs backwards in concatenated captures, and after a clock is reset.
    const idleUs = Math.abs(datagram.time - table.doubles[(flow >> 1) + field.LAST_TIME]);
    const isExpired = idleUs > this.#getIdleTimeoutUs(table.words[flow + STATE]);
    if (!isExpired && !isNewConnection(table.words, flow, table.side, datagram)) return flow;
    this.endFlow(flow);
    return this.#openFlow(datagram, shard);
  }

  #openFlow(datagram: Datagram, shard: number): number {
    const { table } = this;
    const flow = table.add(datagram);
    const roleBits =
      (datagram.flags & SYN ? SAW_HANDSHAKE : 0) | (this.#isFromResponder(flow, datagram) ? SOURCE_IS_SIDE_1 : 0);
    table.words[flow + STATE] = OPEN | roleBits | (shard << SHARD_SHIFT);
    table.words[flow + field.ENCAPSULATION] = datagram.encapsulation;
    table.doubles[(flow >> 1) + field.FIRST_FRAME_NUMBER] = datagram.number;
    this.#inspectors[flow / RECORD_WORDS] = this.#summaries[flow / RECORD_WORDS] = null;
    this.#shardSizes[shard]++;
    return flow;
  }

  /** True if the flow's first packet came from the responder. */
  #isFromResponder(flow: number, { proto, flags, sourcePort, destinationPort }: Datagram): boolean {
    if (flags & SYN) return (flags & ACK) !== 0;
    if (sourcePort < 0) return false;
    if (isIcmp(proto)) return ECHO_REPLY_TYPES.includes(sourcePort);
    const { table } = this;
    return isSenderServer(proto, sourcePort, destinationPort, () => [
      table.formatAddress(flow, 0),
      table.formatAddress(flow, 1),
    ]);
  }

  #getFlowInfo(flow: number): FlowInfo {
    const { words } = this.table;
    const proto = this.table.getProto(flow);
    const getPort = (side: number): number => (isIcmp(proto) ? 0 : Math.max(0, words[flow + field.PORTS + side]));
    const source = this.getSourceSide(flow);
    const sawHandshake = (words[flow + STATE] & SAW_HANDSHAKE) !== 0;
    return { proto, sourcePort: getPort(source), destinationPort: getPort(1 - source), sawHandshake };
  }

  #inspectPayload(flow: number, side: number, datagram: Datagram, isTcp: boolean): void {
    const { words } = this.table;
    const packet = this.#packet;
    packet.data = datagram.data;
    packet.offset = datagram.offset;
    packet.capturedLength = datagram.capturedLength;
    packet.length = datagram.length;
    packet.isFromSource = side === this.getSourceSide(flow);
    packet.sequence = isTcp ? getStreamOffset(words, flow, side, datagram) >>> 0 : 0;
    packet.time = datagram.time;
    const inspector = (this.#inspectors[flow / RECORD_WORDS] ??= createInspector(
      this.#getFlowInfo(flow),
      this.#plan.isColumnRequired('events'),
    ));
    if (!inspector.inspectPacket(packet)) words[flow + STATE] |= INSPECTION_DONE;
  }
}
