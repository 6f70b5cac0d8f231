import type { FileCursor } from '../../shared/api/feeds.ts';
import type { Frame } from '../capture/capture-format.ts';
import { FrameSplitter } from '../capture/frame-splitter.ts';
import { gatherRows, RowSelection } from '../gather-rows.ts';
import { CaptureChain } from './capture-chain.ts';
import type { FeedBatch, FeedBuffer, FeedPart, FeedSink } from './feed-buffer.ts';
import type { FileFollower, WatchedFile } from './file-follower.ts';

/** A capture continues a chain if its first packet is within these bounds of the chain's last packet. */
const MAX_OVERLAP_US = 1e6;
const MAX_GAP_US = 3600e6;
/** A chain ends after this long without packets. Beyond MAX_CHAINS, the longest idle ones end too. */
const CHAIN_IDLE_TIMEOUT_MS = 3600e3;
const MAX_CHAINS = 64;

interface CaptureSeries {
  chain: CaptureChain;
  pattern: string;
  cursors: Set<FileCursor>;
  lastIngestedAt: number;
}

/** Files of one ring buffer or rotation differ only in their digits and compression suffix. */
const getRotationPattern = ({ name }: FileCursor): string => name.replace(/\d|\.(gz|zst)$/g, '');

function selectUpdatedFlows({ batch, keys = [] }: FeedPart, sink: FeedSink): FeedPart {
  const picks = new RowSelection();
  keys.forEach((key, row) => {
    if (Number(batch.numbers.packets?.[row]) > (sink.getStoredPacketCount(String(key)) ?? Infinity)) picks.add(0, row);
  });
  return { batch: gatherRows([batch], picks), keys: picks.rows.map((row) => keys[row]) };
}

/** Follows the capture files of a watched directory. */
export class CaptureFollower implements FileFollower {
  readonly #feedBuffer: FeedBuffer;
  readonly #series = new Map<number, CaptureSeries>();
  readonly #splitters = new Map<FileCursor, { splitter: FrameSplitter; bytesRead: number }>();

  constructor(feedBuffer: FeedBuffer) {
    this.#feedBuffer = feedBuffer;
    feedBuffer.snapshotProviders.push((feedBatch, isFull) => this.#appendSnapshots(feedBatch, isFull));
  }

  /** After a restart, meters the already ingested bytes of these files again, to restore their open flows. */
  async replay(files: Pick<WatchedFile, 'cursor' | 'readTail'>[]): Promise<void> {
    const { sink } = this.#feedBuffer;
    // An ended flow may have been stored before its last packets arrived.
    const appendUpdatedFlows = (parts: FeedPart[] = []): unknown =>
      this.#feedBuffer.pendingBatch.parts.push(...parts.map((part) => selectUpdatedFlows(part, sink)));
    for (const { cursor, readTail } of files.toSorted((a, b) => a.cursor.id - b.cursor.id)) {
      const readState = this.#getReadState(cursor, 0);
      for await (const chunk of readTail(0)) {
        const ingestedBytes = chunk.subarray(0, cursor.offset - readState.bytesRead);
        readState.splitter.push(ingestedBytes);
        appendUpdatedFlows(this.#series.get(Number(cursor.chain))?.chain.takeEndedFlows());
        if ((readState.bytesRead += ingestedBytes.length) === cursor.offset) break;
      }
    }
    for (const { chain } of this.#series.values())
      appendUpdatedFlows(chain.finishReplay((key) => sink.getStoredPacketCount(key) !== undefined));
  }

  async readNewContent(file: WatchedFile): Promise<boolean> {
    const { cursor } = file;
    const readState = this.#getReadState(cursor, cursor.records);
    const { splitter } = readState;
    for await (const chunk of file.readTail(readState.bytesRead)) {
      splitter.push(chunk);
      readState.bytesRead += chunk.length;
      const series = this.#series.get(Number(cursor.chain));
      if (series) {
        series.lastIngestedAt = Date.now();
        series.chain.format = splitter.format;
        this.#feedBuffer.pendingBatch.parts.push(...series.chain.takeEndedFlows());
      }
      cursor.records = Math.max(cursor.records, splitter.frameCount);
      await file.commitOffset(Math.max(cursor.offset, readState.bytesRead));
      if (splitter.isMalformed) break;
    }
    if (splitter.isMalformed) throw new Error(splitter.dataLossWarning);
    return true;
  }

  /** Returns the file's splitter, creating it on first use. A new one skips the first `skippedFrameCount` frames. */
  #getReadState(cursor: FileCursor, skippedFrameCount: number): { splitter: FrameSplitter; bytesRead: number } {
    const onFrame = (frame: Frame): void => {
      if (frame.number > skippedFrameCount) this.#findOrCreateSeries(cursor, frame.time).chain.addFrame(frame, cursor);
    };
    const readState = this.#splitters.get(cursor) ?? { splitter: new FrameSplitter(onFrame), bytesRead: 0 };
    this.#splitters.set(cursor, readState);
    return readState;
  }

  #findOrCreateSeries(cursor: FileCursor, time: number): CaptureSeries {
    const existing = cursor.chain === null ? undefined : this.#series.get(cursor.chain);
    if (existing?.cursors.has(cursor)) return existing;
    const pattern = getRotationPattern(cursor);
    const isPredecessor = ([, { chain, ...other }]: [number, CaptureSeries]): boolean =>
      other.pattern === pattern &&
      time >= chain.latestPacketTime - MAX_OVERLAP_US &&
      time <= chain.latestPacketTime + MAX_GAP_US;
    cursor.chain ??= [...this.#series].findLast(isPredecessor)?.[0] ?? cursor.id;
    const series = this.#series.get(cursor.chain) ?? {
      chain: new CaptureChain(),
      pattern,
      cursors: new Set<FileCursor>(),
      lastIngestedAt: Date.now(),
    };
    this.#series.set(cursor.chain, series);
    series.cursors.add(cursor);
    return series;
  }

  #appendSnapshots(feedBatch: FeedBatch, isFull: boolean): void {
    const newestFirst = [...this.#series].sort(([, a], [, b]) => b.lastIngestedAt - a.lastIngestedAt);
    for (const [rank, [id, { chain, cursors, lastIngestedAt }]] of newestFirst.entries()) {
      const shouldEnd = rank >= MAX_CHAINS || Date.now() - lastIngestedAt > CHAIN_IDLE_TIMEOUT_MS;
      chain.appendSnapshot(feedBatch, isFull || shouldEnd, shouldEnd ? Infinity : undefined);
      if (shouldEnd) this.#series.delete(id);
      const activeFiles = chain.activeFiles;
      for (const cursor of cursors) {
        if (!shouldEnd && activeFiles.has(cursor)) continue;
        cursors.delete(cursor);
        this.#splitters.delete(cursor);
        feedBatch.cursors.add(Object.assign(cursor, { chain: null }));
      }
    }
  }
}
