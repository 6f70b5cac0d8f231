import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { mergeEvents } from '../../shared/flows/events.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { createConstantTextColumn } from '../column-operations.ts';
import { deriveMissingCounts } from '../derive-counts.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { estimateRowCapacity } from '../input.ts';
import { LIMITS } from '../limits.ts';
import { clearInapplicablePorts } from '../protocols.ts';
import type { BatchHandler, Input, ReadOptions } from '../reader.ts';
import type { ByteBasis } from '../tables/layout.ts';
import { TimeParser, toEpochMicros } from '../text/times.ts';
import {
  appendEvents,
  createJoinKey,
  FlowBatchBuilder,
  type LoggedFlow,
  type Observations,
  toNumber,
} from './logged-flow.ts';
import { isTunnelApp } from './services.ts';

const MAX_BATCH_FLOWS = 1 << 16;

export function mergeObservations(target: Observations, update: Observations): void {
  const alerts = target.sensor_alert;
  // Protocol tags come from the record that identifies the tunnel. An accepted request overrides refused ones.
  if (isTunnelApp(update.app) && update.signs && !(isTunnelApp(target.app) && target.signs?.includes('accepted'))) {
    target.signs = update.signs;
    target.server_name = update.server_name ?? target.server_name;
  }
  if (target.events && update.events) {
    const [first, second] = [target.events, update.events].map((events) => ({ events, events_dropped: 0 }));
    target.events = mergeEvents(first, second).events;
  }
  for (const name in update) target[name] ??= update[name];
  if (isTunnelApp(update.app)) target.app = update.app;
  if (alerts && update.sensor_alert && alerts.length < 1000 && !alerts.includes(update.sensor_alert)) {
    target.sensor_alert = `${alerts}; ${update.sensor_alert}`;
  }
}

/** Joins a sensor's events to its connection records by id and addresses, and collects the flows into batches. */
export class EventJoiner {
  readonly counters = new IngestCounters();
  readonly readyBatches: FlowBatch[] = [];
  /** False if the caller does not use the `events` column, so that readers need not extract events. */
  readonly areEventsRequired: boolean;
  readonly #batchCapacity: number;
  readonly #byteBasis: ByteBasis;
  readonly #requiredColumns: ReadonlySet<string> | undefined;
  readonly #isFeedChunk: boolean;
  readonly #timeParser: TimeParser;
  readonly #pendingFlows = new Map<string, LoggedFlow>();
  readonly #addressCache = new Map<string, string | null>();
  #builder: FlowBatchBuilder;
  #uncountedFlowCount = 0;
  /** Called with each flow's observations just before the flow is added to a batch. */
  finalizeObservations: (observed: Observations) => void = () => {};

  constructor(input: Input, byteBasis: ByteBasis, options: ReadOptions) {
    this.#byteBasis = byteBasis;
    this.#requiredColumns = options.requiredColumns;
    this.areEventsRequired = options.requiredColumns?.has('events') ?? true;
    this.#isFeedChunk = options.feed !== undefined;
    this.#batchCapacity = estimateRowCapacity(input, MAX_BATCH_FLOWS);
    this.#builder = new FlowBatchBuilder(this.#batchCapacity, options.requiredColumns);
    this.#timeParser = new TimeParser(options);
  }

  parseTime(value: unknown): number {
    if (typeof value !== 'string') return toEpochMicros(toNumber(value));
    const time = value[10] === '.' ? toEpochMicros(Number(value)) : this.#timeParser.parse(value);
    if (Number.isNaN(time)) this.counters.warn('Some of its times cannot be read, and are left out.');
    return time;
  }

  parseAddress(value: unknown): string | null {
    if (typeof value !== 'string') return null;
    if (!value.includes(':')) return canonicalizeAddress(value);
    if (this.#addressCache.size > MAX_BATCH_FLOWS) this.#addressCache.clear();
    if (!this.#addressCache.has(value)) this.#addressCache.set(value, canonicalizeAddress(value));
    return this.#addressCache.get(value) ?? null;
  }

  /**
   * Buffers an event, which becomes a flow of its own if its connection record never arrives. Returns the flow built
   * so far from that connection's events, or undefined if the event is skipped.
   */
  addEvent(id: string, event: LoggedFlow, line: number): LoggedFlow | undefined {
    if (!this.#countRecord(event, line)) return undefined;
    const key = createJoinKey(id, event);
    const pending = this.#pendingFlows.get(key);
    if (pending) {
      mergeObservations((pending.observed ??= {}), event.observed ?? {});
      appendEvents(pending, event);
      return pending;
    }
    this.#pendingFlows.set(key, event);
    if (this.#pendingFlows.size > LIMITS.waitingEvents) {
      this.counters.warn(
        `More than ${LIMITS.waitingEvents} events waited for their connection; the oldest were not joined.`,
      );
      this.#releasePendingFlows(LIMITS.waitingEvents / 2);
    }
    return event;
  }

  addConnection(flow: LoggedFlow, line: number): void {
    if (!this.#countRecord(flow, line)) return;
    const key = flow.record_id && this.#pendingFlows.size > 0 ? createJoinKey(flow.record_id, flow) : null;
    const events = key && this.#pendingFlows.get(key);
    if (events) {
      this.#pendingFlows.delete(key);
      if (events.observed && flow.observed) mergeObservations(events.observed, flow.observed);
      flow.observed = events.observed ?? flow.observed;
      appendEvents(events, flow);
      flow.events = events.events;
    }
    this.#addFlow(flow);
  }

  async close(onBatch: BatchHandler, source: Pick<IngestStats, 'format' | 'visibilityNote'>): Promise<IngestStats> {
    this.#releasePendingFlows(Infinity);
    this.#flush();
    for (const batch of this.readyBatches.splice(0)) await onBatch(batch);
    if (this.#uncountedFlowCount > 0 && !this.#isFeedChunk) {
      this.counters.warn(
        `Flows with events but no connection record have no duration or counts (${this.#uncountedFlowCount}).`,
      );
    }
    return this.counters.toStats({ ...source, unit: 'rows', assumedTimeZone: this.#timeParser.assumedZone });
  }

  /** Counts the record as used, or skips it and returns false if it lacks an address. */
  #countRecord(flow: LoggedFlow, line: number): boolean {
    if (flow.src_ip && flow.dst_ip) this.counters.usedCount++;
    else this.counters.skip('has no IP address', line);
    return flow.src_ip !== null && flow.dst_ip !== null;
  }

  #releasePendingFlows(count: number): void {
    for (const [id, flow] of this.#pendingFlows) {
      if (count-- <= 0) break;
      this.#pendingFlows.delete(id);
      if (Number.isNaN(flow.src_packets)) this.#uncountedFlowCount++;
      this.#addFlow(flow);
    }
  }

  #addFlow(flow: LoggedFlow): void {
    const { observed } = flow;
    if (observed) this.finalizeObservations(observed);
    if (observed?.app && (!flow.app || (isTunnelApp(observed.app) && !isTunnelApp(flow.app)))) flow.app = observed.app;
    if (this.#builder.add(flow) === this.#batchCapacity) this.#flush();
  }

  #flush(): void {
    const batch = this.#builder.build();
    if (batch.length === 0) return;
    this.#builder = new FlowBatchBuilder(this.#batchCapacity, this.#requiredColumns);
    batch.texts.byte_basis = createConstantTextColumn(batch.length, this.#byteBasis);
    clearInapplicablePorts(batch);
    deriveMissingCounts(batch, this.counters.flowCount);
    this.counters.flowCount += batch.length;
    this.readyBatches.push(batch);
  }
}
