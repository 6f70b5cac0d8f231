import fs from 'node:fs';
import Sqlite from 'better-sqlite3';
import type { Statement } from 'better-sqlite3';
import { CodedError } from '../shared/errors.ts';
import { installChangeTriggers } from './changes.ts';
import { MIGRATIONS } from './migrations/list.ts';
import { repairStoredPath } from './stored-paths.ts';

export type Database = Sqlite.Database;

/** How long to wait for another process's transaction. */
const BUSY_TIMEOUT_MS = 30_000;

/** For `IN`: the ids that are bound to `:ids` as a JSON array. */
export const IDS_SUBQUERY = '(SELECT value FROM json_each(:ids))';

export function openDatabase(file: string): Database {
  // SQLite gives its journal files the database's own mode.
  if (!fs.existsSync(file)) fs.writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  const db = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    const version = readSchemaVersion(db);
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    db.pragma('foreign_keys = ON');
    // Without it, the rows that a REPLACE deletes fire no trigger, and could not be restored by an undo.
    db.pragma('recursive_triggers = ON');
    if (version < MIGRATIONS.length) runTransaction(db, () => runMigrations(db));
    installChangeTriggers(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Uses BEGIN IMMEDIATE, so that a concurrent writer causes a wait and not SQLITE_BUSY. */
export function runTransaction<Result>(db: Database, callback: () => Result): Result {
  return db.transaction(callback).immediate();
}

function readSchemaVersion(db: Database): number {
  const version = db.pragma('user_version', { simple: true }) as number;
  if (version > MIGRATIONS.length) {
    throw new Error(
      `it was made by a newer Nightjar (its version is ${version}, and this one reads up to ${MIGRATIONS.length}). Update Nightjar to open it`,
    );
  }
  return version;
}

function runMigrations(db: Database): void {
  db.function('repair_stored_path', (file: string, size: number | null) => repairStoredPath(db, file, size));
  for (const script of MIGRATIONS.slice(readSchemaVersion(db))) db.exec(script);
  db.pragma(`user_version = ${MIGRATIONS.length}`);
}

const statementCaches = new WeakMap<Database, Map<string, Statement>>();

/** Prepares `sql` once for each connection. For constant SQL that a bulk action runs once a row. */
export function prepareCached(db: Database, sql: string): Statement {
  const cache = statementCaches.get(db) ?? new Map<string, Statement>();
  const statement = cache.get(sql) ?? db.prepare(sql);
  statementCaches.set(db, cache.set(sql, statement));
  return statement;
}

/** Throws `name-in-use` if `name` is one of `existingNames`, so that the window can ask before it replaces anything. */
export function assertNameIsFree(kind: string, name: string, existingNames: string[]): void {
  if (existingNames.includes(name)) throw new CodedError('name-in-use', `There is already a ${kind} named “${name}”`);
}
