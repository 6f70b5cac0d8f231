import { appendAuditEntry, type AuditRow } from './audit.ts';
import { encodeChanges, parseChanges, recordChanges, revertChanges, type RowChange } from './changes.ts';
import { type Database, runTransaction } from './database.ts';
import { readSettings } from './settings.ts';

export interface Action {
  /** Such as `alerts.close`. */
  kind: string;
  /** The text in the history, such as "Closed 3 alerts". */
  summary: string;
  /** The entities whose history lists it, such as `alert:12` or `case:7`. */
  subjects?: string[];
  details?: Record<string, unknown>;
  /** False if the action has effects outside the database, such as deleting files. */
  undoable?: boolean;
}

export interface ActionResult<Result> {
  result: Result;
  /** The argument for `undoAction`. */
  actionId: number;
  summary: string;
}

/**
 * Runs `change` in one transaction with its audit entry. Every row that it writes is recorded for undo. `action` may be
 * a function of the result, for a summary that needs a count or an id.
 */
export function runAuditedAction<Result>(
  db: Database,
  action: Action | ((result: Result) => Action),
  change: () => Result,
): ActionResult<Result> {
  return runTransaction(db, () => {
    const isPermanent = typeof action !== 'function' && action.undoable === false;
    const { result, changes } = isPermanent ? { result: change(), changes: [] } : recordChanges(db, change);
    const entry = typeof action === 'function' ? action(result) : action;
    return { result, actionId: logAction(db, entry, changes, null), summary: entry.summary };
  });
}

/** Reverts an action, unless a later one depends on it. An undo is itself an action, so undoing it is a redo. */
export function undoAction(db: Database, actionId: number): ActionResult<null> {
  return runTransaction(db, () => {
    const entry = db.prepare<[number], AuditRow>('SELECT * FROM audit WHERE id = ?').get(actionId);
    if (!entry) throw new Error(`There is no action ${actionId} to undo`);
    const createUndoError = (reason: string): Error => new Error(`Cannot undo “${entry.summary}”: ${reason}`);
    if (entry.changes === null) throw createUndoError('it is permanent');
    if (db.prepare('SELECT 1 FROM audit WHERE undoes = ?').get(actionId)) throw createUndoError('it is already undone');
    const original = parseChanges(entry.changes);
    const { result: reverted, changes } = recordChanges(
      db,
      () => !hasDependentAction(db, actionId, original) && revertChanges(db, original),
    );
    // More changes than the original means that a cascade deleted rows that were added later.
    if (!reverted || changes.length > original.length || violatesForeignKeys(db, changes)) {
      throw createUndoError('what it changed has been changed again since');
    }
    const summary = entry.undoes === null ? `Undid: ${entry.summary}` : invertUndoSummary(entry.summary);
    const action = { kind: 'undo', summary, subjects: JSON.parse(entry.subjects) as string[] };
    return { result: null, actionId: logAction(db, action, changes, actionId), summary };
  });
}

function invertUndoSummary(summary: string): string {
  return summary.replace(/^(Un|Re)/, (prefix) => (prefix === 'Un' ? 'Re' : 'Un'));
}

/** True if a later action that has not been undone changed a row that this one inserted. */
function hasDependentAction(db: Database, actionId: number, changes: RowChange[]): boolean {
  const getRowKey = ({ table, key }: RowChange): string => JSON.stringify([table, key]);
  const insertedRows = new Set(changes.filter((change) => !change.before).map(getRowKey));
  if (insertedRows.size === 0) return false;
  const later = db.prepare<[number], Pick<AuditRow, 'id' | 'undoes'> & { changes: string }>(
    'SELECT id, changes, undoes FROM audit WHERE id > ? AND changes IS NOT NULL ORDER BY id DESC',
  );
  const cancelled = new Set<number>();
  for (const { id, changes: json, undoes } of later.iterate(actionId)) {
    if (cancelled.has(id)) continue;
    if (undoes !== null && undoes > actionId) cancelled.add(undoes);
    else if (parseChanges(json).some((change) => insertedRows.has(getRowKey(change)))) return true;
  }
  return false;
}

function violatesForeignKeys(db: Database, changes: RowChange[]): boolean {
  const check = db.prepare<{ tables: string; parents: string }>(
    `SELECT 1 FROM sqlite_schema AS child, pragma_foreign_key_check(child.name)
     WHERE child.type = 'table' AND (child.name IN (SELECT value FROM json_each(:tables)) OR EXISTS (
       SELECT 1 FROM pragma_foreign_key_list(child.name) WHERE "table" IN (SELECT value FROM json_each(:parents))))`,
  );
  const listTables = (subset: RowChange[]): string => JSON.stringify([...new Set(subset.map(({ table }) => table))]);
  // Primary keys are never updated, so only a deletion can orphan the rows of another table.
  const parents = listTables(changes.filter(({ after }) => !after));
  return check.get({ tables: listTables(changes), parents }) !== undefined;
}

function logAction(db: Database, action: Action, changes: RowChange[], undoes: number | null): number {
  return appendAuditEntry(db, {
    analyst: readSettings(db).analyst,
    kind: action.kind,
    summary: action.summary,
    subjects: JSON.stringify(action.subjects ?? []),
    details: JSON.stringify(action.details ?? {}),
    changes: action.undoable === false ? null : encodeChanges(changes),
    undoes,
  });
}
