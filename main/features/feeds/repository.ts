import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { ReadOptions } from '../../ingest/reader.ts';
import { mappingSchema } from '../../ingest/tables/mapping.ts';
import type { FeedKind, FileCursor, SkippedFile } from '../../shared/api/feeds.ts';
import { ERROR_CODES } from '../../shared/errors.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { decodeJson, defineRecord, encodeJson } from '../../shared/stored-schema.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { type Lock, tryAcquireLock } from '../../storage/lock.ts';
import { assertLocalWorkspace } from '../../storage/opensearch/connection.ts';
import { reserveIds } from '../../storage/segments.ts';
import { type Settings, writeSettings } from '../../storage/settings.ts';
import { saveSource } from '../../storage/sources.ts';
import { ensureSubdirectory, type Workspace } from '../../storage/workspace.ts';

export type FeedReadOptions = Pick<ReadOptions, 'timeZone' | 'dateOrder' | 'year' | 'decimal' | 'mappings'>;

export interface Feed {
  /** Equal to its source's id. */
  id: number;
  kind: FeedKind;
  /** A folder's path, or the address and port of a collector. */
  target: string;
  reading: FeedReadOptions;
  isEnabled: boolean;
  /** The error that last stopped it. */
  errorMessage: string | null;
  lastIngestedAt: number | null;
  skippedFiles: SkippedFile[];
}

const readingSchema = defineRecord<FeedReadOptions>({
  timeZone: ['timeZone', z.string().optional()],
  dateOrder: ['dateOrder', z.enum(['day-first', 'month-first']).optional()],
  year: ['year', z.number().optional()],
  decimal: ['decimal', z.enum(['point', 'comma']).optional()],
  mappings: ['mappings', z.array(mappingSchema).optional()],
});

export const skippedFilesSchema = z.array(
  defineRecord<SkippedFile>({
    name: ['name', z.string()],
    cause: ['cause', z.string()],
    code: ['code', z.enum(ERROR_CODES).optional()],
  }),
);

const EMPTY_STATS: IngestStats = {
  format: '',
  unit: 'rows',
  read: 0,
  used: 0,
  flows: 0,
  skipped: [],
  warnings: [],
  visibilityNote: '',
};

export function listFeeds(db: Database): Feed[] {
  return db
    .prepare<[], Omit<Feed, 'reading' | 'skippedFiles'> & { reading: string; skippedFiles: string }>(
      `SELECT id, kind, target, reading, switched_on AS isEnabled, cause AS errorMessage, fed_at AS lastIngestedAt,
              passed_over AS skippedFiles
       FROM feeds ORDER BY id`,
    )
    .all()
    .map((row) => ({
      ...row,
      isEnabled: Boolean(row.isEnabled),
      reading: decodeJson(readingSchema, row.reading),
      skippedFiles: decodeJson(skippedFilesSchema, row.skippedFiles),
    }));
}

export function getFeed(db: Database, id: number): Feed {
  const feed = listFeeds(db).find((candidate) => candidate.id === id);
  if (!feed) throw new Error(`There is no feed ${id}: it may have been removed`);
  return feed;
}

const containsPath = (directory: string, other: string): boolean =>
  `${other}${path.sep}`.startsWith(path.join(directory, path.sep));

/** Returns the real path. Throws if it is inside the workspace or overlaps another feed. */
function resolveWatchDirectory({ db, directory: workspaceDirectory }: Workspace, requestedTarget: string): string {
  if (!fs.statSync(requestedTarget, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${requestedTarget} is not a folder`);
  const directory = fs.realpathSync(requestedTarget);
  if (containsPath(fs.realpathSync(workspaceDirectory), directory))
    throw new Error(`${requestedTarget} is part of the workspace itself`);
  for (const { kind, target } of listFeeds(db)) {
    if (
      kind === 'folder' &&
      target !== directory &&
      (containsPath(target, directory) || containsPath(directory, target))
    )
      throw new Error(
        `${requestedTarget} overlaps ${target}, which is a feed already, so its files would be counted twice`,
      );
  }
  return directory;
}

/**
 * Returns the existing feed for `requestedTarget`, or adds one; a stream is always new. Options absent from `reading`
 * keep their values.
 */
export function addFeed(
  workspace: Workspace,
  kind: FeedKind,
  requestedTarget: string,
  reading: FeedReadOptions = {},
): Feed {
  const { db } = workspace;
  return runTransaction(db, () => {
    assertLocalWorkspace(db);
    const target = kind === 'folder' ? resolveWatchDirectory(workspace, requestedTarget) : requestedTarget;
    const existing = listFeeds(db).find((feed) => kind !== 'stream' && feed.kind === kind && feed.target === target);
    const id = existing?.id ?? reserveIds(db, 'source');
    if (!existing) {
      const name = { folder: path.basename(target), collector: `Collector on ${target}`, stream: target }[kind];
      runAuditedAction(
        db,
        { kind: 'feeds.add', summary: `Added the feed ${name}`, subjects: [`source:${id}`], undoable: false },
        () => {
          saveSource(db, { id, name, path: null, sha256: null, size: null, relatedLogs: [], ingestStats: EMPTY_STATS });
          db.prepare("INSERT INTO feeds (id, kind, target, reading) VALUES (?, ?, ?, '{}')").run(id, kind, target);
        },
      );
    }
    db.prepare('UPDATE feeds SET reading = json_patch(reading, ?) WHERE id = ?').run(
      encodeJson(readingSchema, reading),
      id,
    );
    return getFeed(db, id);
  });
}

export function setFeedEnabled(db: Database, id: number, isEnabled: boolean): void {
  const summary = `${isEnabled ? 'Started' : 'Stopped'} the feed ${getFeed(db, id).target}`;
  runAuditedAction(db, { kind: 'feeds.switch', summary, subjects: [`source:${id}`], undoable: false }, () =>
    db.prepare('UPDATE feeds SET switched_on = ?, cause = NULL WHERE id = ?').run(Number(isEnabled), id),
  );
}

export function saveRetention(
  db: Database,
  details: Partial<Pick<Settings, 'retentionDays' | 'retentionGigabytes'>>,
): void {
  runAuditedAction(db, { kind: 'settings.set', summary: 'Changed retention', details, undoable: false }, () =>
    writeSettings(db, details),
  );
}

export function saveFeedError(db: Database, id: number, cause: string | null): void {
  db.prepare('UPDATE feeds SET cause = :cause WHERE id = :id AND cause IS NOT :cause').run({ id, cause });
}

/** Only one process reads a feed at a time. Null if another does. */
export function tryLockFeed(workspace: Workspace, id: number, timeoutMs: number): Lock | null {
  return tryAcquireLock(path.join(ensureSubdirectory(workspace, 'staging'), `feed-${id}`), timeoutMs);
}

export function isFeedLocked(workspace: Workspace, id: number): boolean {
  const lock = tryLockFeed(workspace, id, 0);
  lock?.close();
  return lock === null;
}

export function readCursors(db: Database, feedId: number): FileCursor[] {
  return db
    .prepare<[number], FileCursor>(
      `SELECT id, name, fingerprint, head_bytes AS headBytes, bytes AS "offset", lines, records, stamp, chain
       FROM feed_files WHERE feed_id = ?`,
    )
    .all(feedId);
}

export function saveCursors(db: Database, feedId: number, cursors: Iterable<FileCursor>): void {
  const save = db.prepare(
    'REPLACE INTO feed_files VALUES (:feedId, :id, :name, :fingerprint, :headBytes, :offset, :lines, :records, :stamp, :chain)',
  );
  for (const cursor of cursors) save.run({ ...cursor, feedId });
}
