import path from 'node:path';
import type { Readable } from 'node:stream';
import { meterCaptureStream } from '../../ingest/live/capture-stream.ts';
import { bindUdpSocket, collectFlowExports } from '../../ingest/live/collector.ts';
import { watchDirectory } from '../../ingest/live/directory-watcher.ts';
import { FeedBuffer } from '../../ingest/live/feed-buffer.ts';
import type { Input } from '../../ingest/reader.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { DAY } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { findSourceByHash, mayHaveSourceOfSize } from '../../storage/sources.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { listMappings } from '../sources/index.ts';
import { FeedStore } from './feed-store.ts';
import { type Feed, getFeed, readCursors, saveFeedError, tryLockFeed } from './repository.ts';
import { applyRetention } from './retention.ts';

const RETENTION_INTERVAL_MS = 10_000;
const KEY_EXPIRY_INTERVAL_MS = 3600e3;
/** A record that arrives this long after the last one with its key counts as a new flow. */
const KEY_TTL_US = 7 * DAY;

export interface FeedOptions {
  signal: AbortSignal;
  /** For a folder: reads what is there, and returns. */
  once?: boolean;
  /** For a stream. */
  stream?: Readable;
  onReady?: () => void;
  onStored?: () => void;
  /** Called when a watched directory becomes unreadable. The feed keeps running. */
  onDirectoryError?: (errorMessage: string) => void;
}

async function assertNotImported({ db }: Workspace, { path: file, size }: Input): Promise<void> {
  if (!mayHaveSourceOfSize(db, size)) return;
  const imported = findSourceByHash(db, await computeFileSha256(file));
  if (imported) throw new Error(`it was imported before, as ${imported.name}`);
}

async function ingestDirectory(
  workspace: Workspace,
  feed: Feed,
  buffer: FeedBuffer,
  { signal, once, onDirectoryError }: FeedOptions,
): Promise<void> {
  const { db, directory: except } = workspace;
  using staging = new Staging(workspace);
  await watchDirectory(
    {
      ...{
        directory: feed.target,
        excludedDirectory: except,
        scratchPath: path.join(staging.directory, 'lines'),
        once,
        signal,
      },
      cursors: readCursors(db, feed.id),
      getReadOptions() {
        const { reading } = getFeed(db, feed.id);
        return { ...reading, savedMappings: listMappings(db) };
      },
      onListed(errorMessage) {
        if (errorMessage === getFeed(db, feed.id).errorMessage) return;
        saveFeedError(db, feed.id, errorMessage);
        if (errorMessage) onDirectoryError?.(errorMessage);
      },
      validateNewFile: (input) => assertNotImported(workspace, input),
    },
    buffer,
  );
}

function throttleCallback(intervalMs: number, callback: () => unknown, lastAt = -Infinity): () => unknown {
  return () => Date.now() - lastAt >= intervalMs && ((lastAt = Date.now()), callback());
}

async function ingestFeed(workspace: Workspace, feed: Feed, options: FeedOptions): Promise<void> {
  const store = new FeedStore(workspace, feed.id);
  await store.loadNewestPages();
  const maintenanceTasks = [
    throttleCallback(RETENTION_INTERVAL_MS, () => applyRetention(workspace)),
    throttleCallback(KEY_EXPIRY_INTERVAL_MS, () => store.keys.deleteOlderThan(getNowMicros() - KEY_TTL_US), Date.now()),
  ];
  const buffer = new FeedBuffer(store, async (stored) => {
    for (const task of maintenanceTasks) await task();
    if (stored) options.onStored?.();
  });
  const socket = feed.kind === 'collector' ? await bindUdpSocket(feed.target) : undefined;
  try {
    saveFeedError(workspace.db, feed.id, null);
    options.onReady?.();
    if (socket) await collectFlowExports(socket, buffer, options.signal);
    else if (options.stream) await meterCaptureStream(options.stream, feed.target, buffer, options.signal);
    else await ingestDirectory(workspace, feed, buffer, options);
  } finally {
    socket?.close();
  }
  if (options.stream) store.keys.deleteOlderThan(Infinity);
  await applyRetention(workspace);
}

/** Reads a feed until it is stopped or ends. It may be killed at any moment. */
export async function runFeed(workspace: Workspace, id: number, options: FeedOptions): Promise<void> {
  // `isFeedLocked` in another process holds the lock briefly.
  const lock = tryLockFeed(workspace, id, 1000);
  if (!lock) throw new Error(`${getFeed(workspace.db, id).target} is already being read by another Nightjar`);
  using cleanup = new DisposableStack();
  cleanup.defer(() => lock.close());
  await ingestFeed(workspace, getFeed(workspace.db, id), options);
}

export function runFeedReaderJob({ workspace, id }: { workspace: string; id: number }): Promise<void> {
  return withWorkspace(workspace, (opened) => runFeed(opened, id, { signal: new AbortController().signal }));
}
