import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { FileCursor, SkippedFile } from '../../shared/api/feeds.ts';
import { type ErrorCode, formatError, getErrorCode } from '../../shared/errors.ts';
import { captureReader } from '../capture/capture-reader.ts';
import { openInput } from '../input.ts';
import { findReader } from '../read-flows.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { CaptureFollower } from './capture-follower.ts';
import { CursorIndex, readFileTail } from './cursors.ts';
import { type ListedFile, listFiles } from './directory-listing.ts';
import type { FeedBuffer } from './feed-buffer.ts';
import type { WatchedFile } from './file-follower.ts';
import { RecordFollower } from './record-follower.ts';

export interface WatchOptions {
  directory: string;
  /** The workspace directory, which may be inside `directory`. */
  excludedDirectory: string;
  /** Path of a temporary file that may be overwritten. */
  scratchPath: string;
  cursors: FileCursor[];
  /** Called for each read, so that a newly saved column mapping takes effect. */
  getReadOptions(): ReadOptions;
  /** Called for each file that is new to the feed. Rejects if the file must not be read. */
  validateNewFile(input: Input): Promise<void>;
  /** Called after each listing with the reason why the directory cannot be read, or with null if it can. */
  onListed(errorMessage: string | null): void;
  /** If true, reads the existing files once, treating each as complete, and returns. */
  once?: boolean;
  signal: AbortSignal;
}

const POLL_INTERVAL_MS = 250;
/** A compressed file is decompressed from the start on each read, so it is read only after this long unmodified. */
const COMPRESSED_SETTLE_MS = 1000;
const RETRY_DELAY_MS = 60_000;
const MAX_REPORTED_SKIPPED_FILES = 200;

/** Wraps a storage error, which stops the feed. An error in one file only skips that file. */
class FeedStorageError extends Error {}

class DirectoryWatcher {
  readonly #options: WatchOptions;
  readonly #feedBuffer: FeedBuffer;
  readonly #cursors: CursorIndex;
  readonly #captureFollower: CaptureFollower;
  readonly #recordFollower: RecordFollower;
  /** Keyed by path: the file's last seen stamp, when that was first seen, when to read it next, and its last error. */
  #fileStates = new Map<
    string,
    { stamp: string; unchangedSince: number; nextReadAt: number; errorMessage?: string; code?: ErrorCode }
  >();
  #skippedFiles: SkippedFile[] | undefined;
  #lastReadOptions: ReadOptions | undefined;

  constructor(options: WatchOptions, feedBuffer: FeedBuffer) {
    this.#options = options;
    this.#feedBuffer = feedBuffer;
    this.#cursors = new CursorIndex(options.cursors);
    this.#captureFollower = new CaptureFollower(feedBuffer);
    this.#recordFollower = new RecordFollower(feedBuffer, options.scratchPath, options.getReadOptions);
  }

  /** Restores the open flows and certificates that were in memory when the feed last stopped. */
  async restoreState(): Promise<void> {
    const { directory, excludedDirectory, cursors } = this.#options;
    const replayed = new Map<FileCursor, Pick<WatchedFile, 'cursor' | 'readTail'>>();
    for (const file of cursors.length > 0 ? listFiles(directory, excludedDirectory, () => {}) : []) {
      // `poll` reports files that cannot be opened.
      const input = await this.#openFile(file).catch(() => undefined);
      const cursor = input && this.#cursors.findCursor(input);
      if (!cursor) continue;
      if (cursor.chain === null) await this.#recordFollower.restoreZeekState(input);
      else replayed.set(cursor, { cursor, readTail: (offset) => readFileTail(input, offset, () => {}) });
    }
    await this.#captureFollower.replay([...replayed.values()]);
  }

  /** Reads each changed file. Returns the duration of the directory listing, in milliseconds. */
  async poll(): Promise<number> {
    const { directory, excludedDirectory, signal } = this.#options;
    const startedAt = Date.now();
    const skippedFiles: SkippedFile[] = [];
    const addSkippedFile = (file: string, errorMessage: string, code?: ErrorCode): unknown =>
      skippedFiles.push({ name: this.#getRelativeName(file), cause: errorMessage, code });
    let listingError: string | null = null;
    const files = listFiles(directory, excludedDirectory, (file, error) => {
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (file === directory)
        listingError = isMissing ? `${directory} was moved, deleted or unmounted` : formatError(error);
      else addSkippedFile(file, formatError(error));
    });
    if (listingError && this.#options.once) throw new Error(listingError);
    this.#options.onListed(listingError);
    // A new mapping or date order can make a skipped file readable.
    const readOptions = this.#options.getReadOptions();
    if (!isDeepStrictEqual(readOptions, this.#lastReadOptions))
      for (const state of this.#fileStates.values()) if (state.errorMessage) state.nextReadAt = 0;
    this.#lastReadOptions = readOptions;
    const listingMs = Date.now() - startedAt;
    const previousStates = this.#fileStates;
    this.#fileStates = new Map();
    for (const file of files) {
      if (signal.aborted) return listingMs;
      const previousState = previousStates.get(file.path);
      // The mtime is unreliable: a file being copied may keep an old one, and a remote host's clock may be ahead.
      const unchangedSince = previousState ? startedAt : Math.min(startedAt, file.modifiedAt);
      const state =
        previousState?.stamp === file.stamp ? previousState : { stamp: file.stamp, unchangedSince, nextReadAt: 0 };
      this.#fileStates.set(file.path, state);
      try {
        if (state.nextReadAt <= startedAt) {
          state.nextReadAt = (await this.#ingestFile(
            file,
            this.#options.once ? Infinity : startedAt - state.unchangedSince,
          ))
            ? Infinity
            : 0;
          state.errorMessage = undefined;
        }
      } catch (error) {
        if (error instanceof FeedStorageError) throw error.cause;
        Object.assign(state, {
          nextReadAt: startedAt + RETRY_DELAY_MS,
          errorMessage: formatError(error),
          code: getErrorCode(error),
        });
      }
      if (state.errorMessage) addSkippedFile(file.path, state.errorMessage, state.code);
    }
    const reportedFiles = skippedFiles.slice(-MAX_REPORTED_SKIPPED_FILES).sort((a, b) => a.name.localeCompare(b.name));
    if (!isDeepStrictEqual(reportedFiles, this.#skippedFiles))
      this.#feedBuffer.pendingBatch.skippedFiles = this.#skippedFiles = reportedFiles;
    return listingMs;
  }

  #getRelativeName(file: string): string {
    return path.relative(this.#options.directory, file);
  }

  #openFile(file: ListedFile): Promise<Input> {
    return openInput(file.path, this.#getRelativeName(file.path));
  }

  async #ingestFile(file: ListedFile, unchangedMs: number): Promise<boolean> {
    const input = await this.#openFile(file);
    if (input.compression !== 'none' && unchangedMs < COMPRESSED_SETTLE_MS) return false;
    const existingCursor = this.#cursors.findCursor(input);
    if (existingCursor?.stamp === file.stamp) return true;
    const reader = await findReader(input);
    if (!existingCursor) await reader.assertHasFlows?.(input, this.#options.getReadOptions());
    if (!existingCursor) await this.#options.validateNewFile(input);
    const cursor = existingCursor ?? this.#cursors.createCursor(input);
    let corruptionMessage: string | undefined;
    const readTail = (offset: number): AsyncGenerator<Buffer> =>
      readFileTail(input, offset, (message) => (corruptionMessage = message));
    const commitOffset = async (offset: number): Promise<void> => {
      this.#cursors.advanceCursor(cursor, input, offset);
      this.#feedBuffer.pendingBatch.cursors.add(cursor);
      await this.#feedBuffer
        .flushIfDue(input.size - offset)
        .catch((cause: unknown) => Promise.reject(new FeedStorageError('', { cause })));
      if (this.#options.signal.aborted) throw new Error('it was being read when the feed stopped');
    };
    const follower = reader === captureReader ? this.#captureFollower : this.#recordFollower;
    const isDone = await follower.readNewContent({ input, reader, cursor, unchangedMs, readTail, commitOffset });
    if (corruptionMessage) throw new Error(corruptionMessage);
    if (isDone && cursor.offset > 0)
      this.#feedBuffer.pendingBatch.cursors.add(Object.assign(cursor, { stamp: file.stamp }));
    return isDone;
  }
}

/**
 * Ingests a directory's files as they appear and grow, until `options.signal` is aborted. It polls, because file system
 * events do not work on network shares and can be lost.
 */
export async function watchDirectory(options: WatchOptions, feedBuffer: FeedBuffer): Promise<void> {
  const watcher = new DirectoryWatcher(options, feedBuffer);
  await watcher.restoreState();
  for (;;) {
    const listingMs = await watcher.poll();
    if (options.once || options.signal.aborted) break;
    await feedBuffer.flushIfDue();
    await setTimeout(Math.max(POLL_INTERVAL_MS, 4 * listingMs));
  }
  await feedBuffer.flush();
}
