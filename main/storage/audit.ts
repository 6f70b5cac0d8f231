import { computeSha256 } from '../platform/sha256.ts';
import { getNowMicros } from '../shared/format/time.ts';
import type { Database } from './database.ts';

export interface AuditRow {
  id: number;
  at: number;
  analyst: string;
  kind: string;
  summary: string;
  subjects: string;
  details: string;
  /** Null where the action cannot be undone. */
  changes: string | null;
  undoes: number | null;
  hash: string;
}

export interface HistoryEntry {
  id: number;
  /** Microseconds since 1970. */
  at: number;
  analyst: string;
  kind: string;
  summary: string;
  details: Record<string, unknown>;
  undoes: number | null;
  undone: boolean;
  undoable: boolean;
  hash: string;
}

function computeEntryHash(previousHash: string, row: Omit<AuditRow, 'hash'>): string {
  const { id, at, analyst, kind, summary, subjects, details, changes, undoes } = row;
  const content = JSON.stringify([previousHash, id, at, analyst, kind, summary, subjects, details, changes, undoes]);
  return computeSha256(content);
}

function readHeadHash(db: Database): string {
  return db.prepare<[], string>('SELECT hash FROM audit_head').pluck().get() ?? '';
}

/** Appends to the hash chain, inside the caller's transaction, and returns the entry's id. */
export function appendAuditEntry(db: Database, entry: Omit<AuditRow, 'id' | 'at' | 'hash'>): number {
  const id = Number(db.prepare('SELECT max(id) FROM audit').pluck().get()) + 1;
  // Text is hashed as it will be read back, which differs for half of a surrogate pair.
  const [analyst, summary] = [entry.analyst, entry.summary].map((text) => Buffer.from(text).toString());
  const row = { ...entry, analyst, summary, id, at: getNowMicros() };
  const hash = computeEntryHash(readHeadHash(db), row);
  db.prepare(
    'INSERT INTO audit VALUES (:id, :at, :analyst, :kind, :summary, :subjects, :details, :changes, :undoes, :hash)',
  ).run({ ...row, hash });
  db.prepare('INSERT OR IGNORE INTO audit_subjects SELECT value, ? FROM json_each(?)').run(id, entry.subjects);
  db.prepare('UPDATE audit_head SET hash = ?').run(hash);
  return id;
}

/** Audit entries, newest first, optionally for one subject such as `case:7`. */
export function listHistory(
  db: Database,
  { subject, before, limit }: { subject?: string; before?: number; limit?: number } = {},
): HistoryEntry[] {
  type Row = Omit<HistoryEntry, 'details' | 'undone' | 'undoable'> & { details: string; undone: number; kept: number };
  const subjectFilter =
    subject === undefined ? '' : 'AND id IN (SELECT action_id FROM audit_subjects WHERE subject = :subject)';
  return db
    .prepare<object, Row>(
      `SELECT id, at, analyst, kind, summary, details, undoes, hash, changes IS NOT NULL AS kept,
         EXISTS (SELECT 1 FROM audit later WHERE later.undoes = audit.id) AS undone
       FROM audit WHERE id < :before ${subjectFilter} ORDER BY id DESC LIMIT :limit`,
    )
    .all({ subject, before: before ?? Number.MAX_SAFE_INTEGER, limit: limit ?? -1 })
    .map(({ details, undone, kept, ...entry }) => ({
      ...entry,
      details: JSON.parse(details) as Record<string, unknown>,
      undone: undone === 1,
      undoable: kept === 1 && undone === 0,
    }));
}

/** `fault` describes the first break in the hash chain. */
export function verifyAuditChain(db: Database): { entries: number; head: string; fault: string | null } {
  return db.transaction(() => {
    const expected = readHeadHash(db);
    let entries = 0;
    let previousHash = '';
    for (const row of db.prepare<[], AuditRow>('SELECT * FROM audit ORDER BY id').iterate()) {
      if (row.id !== entries + 1) return { entries, head: previousHash, fault: `entry ${entries + 1} is missing` };
      if (row.hash !== computeEntryHash(previousHash, row))
        return { entries, head: previousHash, fault: `entry ${row.id} was altered` };
      entries = row.id;
      previousHash = row.hash;
    }
    return {
      entries,
      head: previousHash,
      fault: previousHash === expected ? null : `entries after ${entries} are missing`,
    };
  })();
}
