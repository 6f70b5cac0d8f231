import type { Database } from '../../storage/database.ts';
import type { Case } from './case-record.ts';

export const CASE_COLUMNS = `id, uuid, title, summary, status, severity, assignee, tlp, tags, techniques, created_by AS createdBy,
  created_at AS createdAt, outcome, conclusion, closed_at AS closedAt, merged_into AS mergedInto`;

/** For `IN`: case `:id` and every case merged into it, directly or transitively. */
export const MERGED_CASE_IDS = `(
  WITH RECURSIVE merged (id) AS (SELECT :id UNION SELECT cases.id FROM cases JOIN merged ON merged_into = merged.id)
  SELECT id FROM merged)`;

export type CaseRow = Omit<Case, 'tags' | 'techniques'> & { tags: string; techniques: string };

export function decodeCaseRow<Row extends CaseRow>(row: Row): Omit<Row, 'tags' | 'techniques'> & Case {
  return { ...row, tags: JSON.parse(row.tags) as string[], techniques: JSON.parse(row.techniques) as string[] };
}

export function getCase(db: Database, id: number): Case {
  const row = db.prepare<[number], CaseRow>(`SELECT ${CASE_COLUMNS} FROM cases WHERE id = ?`).get(id);
  if (!row) throw new Error(`There is no case ${id}`);
  return decodeCaseRow(row);
}
