import type { ErrorCode } from '../../shared/errors.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import type { Database } from '../../storage/database.ts';
import { resolveStoredPath, toStoredPath } from '../../storage/stored-paths.ts';

/** A file whose import produced no source. It stays listed until it is imported or dismissed. */
export interface UnreadFile {
  path: string;
  cause: string;
  code: ErrorCode | null;
  at: number;
}

export function readUnreadFiles(db: Database): UnreadFile[] {
  return db
    .prepare<[], UnreadFile>('SELECT * FROM unread_files ORDER BY at DESC, path')
    .all()
    .map((file) => ({ ...file, path: resolveStoredPath(db, file.path) }));
}

export function saveUnreadFile(db: Database, path: string, errorMessage: string, code?: ErrorCode): void {
  db.prepare('REPLACE INTO unread_files (path, cause, code, at) VALUES (?, ?, ?, ?)').run(
    toStoredPath(db, path),
    errorMessage,
    code ?? null,
    getNowMicros(),
  );
}

export function deleteUnreadFiles(db: Database, paths: string[]): void {
  db.prepare('DELETE FROM unread_files WHERE path IN (SELECT value FROM json_each(?))').run(
    JSON.stringify(paths.map((file) => toStoredPath(db, file))),
  );
}
