import { markdown } from '../../../shared/format/markdown.ts';
import { type Database, runTransaction } from '../../../storage/database.ts';
import type { KnownName } from './name-forms.ts';
import { NameIndex } from './name-index.ts';

const FILE_NAMES = `SELECT 'User' AS kind, user AS text FROM assignments WHERE file_id = :fileId AND user NOT NULL
  UNION SELECT 'Machine', name FROM assignments WHERE file_id = :fileId AND name NOT NULL
  UNION SELECT 'File', name FROM host_files WHERE id = :fileId`;

const TYPED_TEXTS = `SELECT concat_ws(char(10), title, summary, conclusion, tags) FROM cases
  UNION ALL SELECT text FROM case_notes
  UNION ALL SELECT title FROM case_tasks
  UNION ALL SELECT concat_ws(char(10), name, caption) FROM case_attachments
  UNION ALL SELECT concat_ws(char(10), value, note) FROM case_observables
  UNION ALL SELECT summary FROM audit WHERE kind GLOB 'cases.*'`;

/** Those of `names` that the Markdown `texts` refer to, in any form, each once. */
export function findMentionedNames(names: KnownName[], texts: string[]): KnownName[] {
  const index = new NameIndex();
  for (const name of names) index.addName(name);
  const matches = texts.flatMap((text) => [...index.findNames(markdown.utils.unescapeAll(text).normalize())]);
  return [...new Map(matches.map(({ kind, text }) => [`${kind} ${text}`, { kind, text }])).values()];
}

export function retainNames(db: Database, names: KnownName[]): void {
  const insert = db.prepare('INSERT OR IGNORE INTO retained_names VALUES (?, ?)');
  runTransaction(db, () => {
    for (const { kind, text } of names) insert.run(kind, text);
  });
}

/** Call it before host file `fileId` is removed, so that the names which cases mention are still pseudonymised. */
export function retainMentionedNames(db: Database, fileId: number): void {
  const texts = db.prepare<[], string>(TYPED_TEXTS).pluck().all();
  if (texts.length === 0) return;
  retainNames(db, findMentionedNames(db.prepare<object, KnownName>(FILE_NAMES).all({ fileId }), texts));
}

export function listRetainedNames(db: Database): KnownName[] {
  return db.prepare<[], KnownName>('SELECT kind, name AS text FROM retained_names').all();
}
