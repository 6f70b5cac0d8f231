import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { assertNameIsFree, type Database, runTransaction } from '../../storage/database.ts';

const MAX_RECENT_QUERIES = 50;

export interface SavedQuery {
  id: number;
  name: string;
  query: string;
  /** The time range in epoch microseconds. Null is an open end. */
  from: number | null;
  to: number | null;
}

interface SaveQueryRequest {
  name: string;
  query: string;
  from?: number;
  to?: number;
  /** Replaces a query of the same name, which is otherwise an error. */
  replace?: boolean;
}

/** Saved queries by name, and recent ones newest first. */
export function listQueries(db: Database): { saved: SavedQuery[]; recent: string[] } {
  return {
    saved: db
      .prepare<[], SavedQuery>(
        'SELECT id, name, query, range_from AS "from", range_to AS "to" FROM saved_queries ORDER BY name COLLATE NOCASE',
      )
      .all(),
    recent: db.prepare<[], string>('SELECT query FROM recent_queries ORDER BY id DESC').pluck().all(),
  };
}

export function addRecentQuery(db: Database, query: string): void {
  runTransaction(db, () => {
    db.prepare('REPLACE INTO recent_queries (query) VALUES (?)').run(query);
    db.prepare(
      'DELETE FROM recent_queries WHERE id NOT IN (SELECT id FROM recent_queries ORDER BY id DESC LIMIT ?)',
    ).run(MAX_RECENT_QUERIES);
  });
}

export function saveQuery(db: Database, { name, query, from, to, replace }: SaveQueryRequest): ActionResult<void> {
  if (!replace)
    assertNameIsFree(
      'saved query',
      name,
      listQueries(db).saved.map((saved) => saved.name),
    );
  const save = db.prepare(
    `INSERT INTO saved_queries (name, query, range_from, range_to) VALUES (:name, :query, round(:from), round(:to))
     ON CONFLICT DO UPDATE SET query = :query, range_from = round(:from), range_to = round(:to)`,
  );
  return runAuditedAction(
    db,
    { kind: 'queries.save', summary: `Saved the query “${name}”`, details: { query } },
    () => void save.run({ name, query, from: from ?? null, to: to ?? null }),
  );
}

export function deleteQuery(db: Database, name: string): ActionResult<void> {
  const remove = db.prepare('DELETE FROM saved_queries WHERE name = ?');
  return runAuditedAction(
    db,
    { kind: 'queries.delete', summary: `Deleted the saved query “${name}”` },
    () => void remove.run(name),
  );
}
