import { type Database, runTransaction } from '../../../storage/database.ts';
import type { KeyEntry } from './pseudonyms.ts';

/** `subjectKey` is the result of `getSubjectKey`. */
export function readPseudonymKey(db: Database, subjectKey: string): KeyEntry[] {
  return db
    .prepare<[string], Omit<KeyEntry, 'isKnown'> & { isKnown: number }>(
      'SELECT kind, name AS text, pseudonym, is_known AS isKnown FROM report_pseudonyms WHERE subject = ? ORDER BY rowid',
    )
    .all(subjectKey)
    .map((row) => ({ ...row, isKnown: row.isKnown === 1 }));
}

/** Returns false, and writes nothing, if the stored key no longer has `expectedCount` entries. */
export function appendPseudonymKey(
  db: Database,
  subjectKey: string,
  expectedCount: number,
  entries: KeyEntry[],
): boolean {
  if (entries.length === 0) return true;
  return runTransaction(db, () => {
    const count = db.prepare('SELECT count(*) FROM report_pseudonyms WHERE subject = ?').pluck().get(subjectKey);
    if (count !== expectedCount) return false;
    const insert = db.prepare('INSERT INTO report_pseudonyms VALUES (?, ?, ?, ?, ?)');
    for (const { pseudonym, kind, text, isKnown } of entries)
      insert.run(subjectKey, pseudonym, kind, text, Number(isKnown));
    return true;
  });
}
