import { isCapture } from '../../ingest/capture/frame-splitter.ts';
import { openInput } from '../../ingest/input.ts';
import { CursorIndex } from '../../ingest/live/cursors.ts';
import { listFiles } from '../../ingest/live/directory-listing.ts';
import type { Source } from '../../ingest/reader.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { listFeeds, readCursors } from './repository.ts';

/**
 * Returns the captures that a directory feed has read and that still exist, in its directory or at `extraPaths`, in
 * the order of reading. Files are identified by content, so they may have been renamed or compressed. Returns null if
 * `sourceId` is not a directory feed.
 */
export async function listFeedCaptures(
  { db, directory }: Workspace,
  sourceId: number,
  extraPaths: string[],
): Promise<Source[] | null> {
  const feed = listFeeds(db).find(({ id, kind }) => id === sourceId && kind === 'folder');
  if (!feed) return null;
  const cursors = new CursorIndex(readCursors(db, feed.id));
  const capturesByCursorId = new Map<number, Source>();
  // Files are listed oldest first, so a grown file replaces an early copy of it.
  for (const path of [...listFiles(feed.target, directory, () => {}).map((file) => file.path), ...extraPaths]) {
    // Rotation may delete a file after it is listed. The caller reports the packets that it does not find.
    const input = await openInput(path, path).catch(() => undefined);
    const cursor = input && isCapture(input.head) ? cursors.findCursor(input) : undefined;
    if (cursor) capturesByCursorId.set(cursor.id, { path, name: cursor.name });
  }
  return [...capturesByCursorId].sort(([a], [b]) => a - b).map(([, capture]) => capture);
}
