import Sqlite from 'better-sqlite3';

export interface Lock {
  close(): unknown;
}

/**
 * Takes a file lock that the system releases when the process exits. A PID file would not do: ids are reused, and
 * differ across containers. Returns null after `timeoutMs`.
 */
export function tryAcquireLock(file: string, timeoutMs = 0): Lock | null {
  const connection = new Sqlite(file, { timeout: timeoutMs });
  try {
    // With no journal to write, the lock can be taken on a full disk.
    return connection.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    connection.close();
    if (error instanceof Sqlite.SqliteError && error.code === 'SQLITE_BUSY') return null;
    throw error;
  }
}
