import type { FileCursor, SkippedFile } from '../../shared/api/feeds.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { normalizeBatch } from '../normalize/normalize.ts';
import { DirectionMonitor } from '../normalize/visibility.ts';

/** Flows from a feed. A flow replaces any earlier flow with the same key. */
export interface FeedPart {
  batch: FlowBatch;
  keys?: (string | null)[];
  /** If true, each row is partial, and is merged with the earlier flow that has its key. */
  isPartial?: boolean;
}

/** Everything that a feed has read since the last flush. It is stored atomically. */
export interface FeedBatch {
  parts: FeedPart[];
  stats: IngestStats[];
  /** The cursors that have changed. */
  cursors: Set<FileCursor>;
  /** The complete list; set only when it has changed. */
  skippedFiles?: SkippedFile[];
}

/** The storage that a feed writes to. */
export interface FeedSink {
  /** Returns the most recently stored flows. */
  getRecentFlows(): FlowBatch;
  /** Returns the packet count of the stored flow with this key; undefined if there is no such flow. */
  getStoredPacketCount(key: string): number | null | undefined;
  storeBatch(feedBatch: FeedBatch): Promise<void>;
}

/** Adds the current state of open flows to `feedBatch`. Unless `isFull`, it may omit older flows. */
export type SnapshotProvider = (feedBatch: FeedBatch, isFull: boolean) => void;

const MIN_FLUSH_INTERVAL_MS = 500;
const MAX_FLUSH_INTERVAL_MS = 2000;
/** With at least this much unread input, flushes are limited to about a fifth of the time. */
const LARGE_BACKLOG_BYTES = 1 << 24;
const BACKLOG_INTERVAL_FACTOR = 4;
const MAX_BUFFERED_FLOWS = 1 << 16;
/**
 * A full snapshot rewrites older segments, so it is limited to a tenth of the time, but runs at least once a minute.
 */
const FULL_SNAPSHOT_INTERVAL_FACTOR = 10;
const MAX_FULL_SNAPSHOT_INTERVAL_MS = 60_000;

const createEmptyFeedBatch = (): FeedBatch => ({ parts: [], stats: [], cursors: new Set() });

/** Buffers what a feed reads, and flushes it to the sink at a rate that leaves time for reading. */
export class FeedBuffer {
  readonly sink: FeedSink;
  readonly snapshotProviders: SnapshotProvider[] = [];
  pendingBatch = createEmptyFeedBatch();
  readonly #afterFlush: (didStore: boolean) => Promise<void>;
  readonly #directionMonitor = new DirectionMonitor();
  #nextFlushAt = 0;
  #nextBacklogFlushAt = performance.now() + MAX_FLUSH_INTERVAL_MS;
  #nextFullSnapshotAt = 0;

  /** `afterFlush` is called after every flush, including one that stored nothing. */
  constructor(sink: FeedSink, afterFlush: (didStore: boolean) => Promise<void>) {
    this.#afterFlush = afterFlush;
    this.sink = sink;
  }

  /** Call frequently, and only when the cursors match the buffered data. A large backlog is flushed less often. */
  async flushIfDue(backlogBytes = 0): Promise<void> {
    const bufferedFlowCount = this.pendingBatch.parts.reduce((sum, { batch }) => sum + batch.length, 0);
    const now = performance.now();
    const dueAt =
      backlogBytes < LARGE_BACKLOG_BYTES ? this.#nextFlushAt : Math.max(this.#nextFlushAt, this.#nextBacklogFlushAt);
    if (now >= dueAt || bufferedFlowCount >= MAX_BUFFERED_FLOWS) await this.flush(now >= this.#nextFullSnapshotAt);
  }

  async flush(isFull = true): Promise<void> {
    const startedAt = performance.now();
    const { pendingBatch: feedBatch } = this;
    this.pendingBatch = createEmptyFeedBatch();
    for (const appendSnapshot of this.snapshotProviders) appendSnapshot(feedBatch, isFull);
    feedBatch.parts = feedBatch.parts
      .filter(({ batch }) => batch.length > 0)
      .map((part) => ({ ...part, batch: normalizeBatch(part.batch) }));
    for (const { batch } of feedBatch.parts) this.#directionMonitor.observe(batch);
    feedBatch.stats = feedBatch.stats
      .filter(({ read, warnings }) => read > 0 || warnings.length > 0)
      .map((stats) => this.#directionMonitor.annotate(stats));
    if (feedBatch.parts.length + feedBatch.stats.length + feedBatch.cursors.size === 0 && !feedBatch.skippedFiles)
      return this.#afterFlush(false);
    await this.sink.storeBatch(feedBatch);
    const endedAt = performance.now();
    this.#nextFlushAt =
      endedAt + Math.max(MIN_FLUSH_INTERVAL_MS, Math.min(MAX_FLUSH_INTERVAL_MS, 2 * (endedAt - startedAt)));
    this.#nextBacklogFlushAt = endedAt + MAX_FLUSH_INTERVAL_MS + BACKLOG_INTERVAL_FACTOR * (endedAt - startedAt);
    if (isFull)
      this.#nextFullSnapshotAt =
        endedAt + Math.min(MAX_FULL_SNAPSHOT_INTERVAL_MS, FULL_SNAPSHOT_INTERVAL_FACTOR * (endedAt - startedAt));
    await this.#afterFlush(true);
  }
}
