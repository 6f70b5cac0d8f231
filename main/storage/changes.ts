import { isDeepStrictEqual } from 'node:util';
import type { Database, Statement } from 'better-sqlite3';

type Cells = Record<string, unknown>;

/** One row's change. An insert has no `before` and a delete no `after`; an update holds only the cells that differ. */
export interface RowChange {
  table: string;
  key: Cells;
  before?: Cells;
  after?: Cells;
}

interface TableShape {
  key: string[];
  columns: string[];
}

interface Recorder {
  changes: RowChange[] | null;
}

/** Tables that are derived from other tables. Undo restores their inputs, so their rows are not recorded. */
const DERIVED_TABLES = new Set([
  'alert_flows',
  'alert_tallies',
  'citation_sequences',
  'past_alert_flows',
  'removed_suppressions',
  'stale_alerts',
  'stale_suppressions',
  'suppression_hits',
  'tallied_suppressions',
]);

const recorders = new WeakMap<Database, Recorder>();

/** Runs `callback`, and returns every row change that it made, including cascades. */
export function recordChanges<Result>(db: Database, callback: () => Result): { result: Result; changes: RowChange[] } {
  const recorder = recorders.get(db);
  if (!recorder) throw new Error('This database was not opened as a workspace');
  if (recorder.changes) throw new Error('One action cannot begin inside another');
  const changes: RowChange[] = (recorder.changes = []);
  try {
    return { result: callback(), changes };
  } finally {
    recorder.changes = null;
  }
}

/** Creates temporary triggers on every table, so that features need no undo code. */
export function installChangeTriggers(db: Database): void {
  const recorder: Recorder = { changes: null };
  const shapes: Record<string, TableShape> = {};
  recorders.set(db, recorder);
  db.function('recording', () => Number(recorder.changes !== null));
  db.function('record', { varargs: true }, (...args: unknown[]) => {
    const [table, event, ...values] = args as [string, string, ...unknown[]];
    const change = createChange(table, shapes[table], event, values);
    if (change) recorder.changes?.push(change);
    return null;
  });
  const tables = db.prepare<[], string>(
    `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'audit*'`,
  );
  const selectColumns = db.prepare<[string], { name: string; pk: number }>('SELECT name, pk FROM pragma_table_info(?)');
  for (const table of tables.pluck().all()) {
    if (DERIVED_TABLES.has(table)) continue;
    const columns = selectColumns.all(table);
    const key = columns.filter((column) => column.pk > 0).map((column) => column.name);
    const names = columns.map((column) => column.name);
    shapes[table] = key.length > 0 ? { key, columns: names } : { key: ['rowid'], columns: ['rowid', ...names] };
    db.exec(buildTriggerSql(table, shapes[table].columns));
  }
}

function buildTriggerSql(table: string, columns: string[]): string {
  const images = { INSERT: ['new'], UPDATE: ['old', 'new'], DELETE: ['old'] };
  return Object.entries(images)
    .map(([event, rows]) => {
      const values = rows.flatMap((row) => columns.map((column) => `${row}."${column}"`));
      return `CREATE TEMP TRIGGER "record ${event} ${table}" AFTER ${event} ON main."${table}" WHEN recording()
        BEGIN SELECT record('${table}', '${event}', ${values.join()}); END;`;
    })
    .join('');
}

/** `values` holds one row in the order of `columns` or, for an UPDATE, the old row followed by the new row. */
function createChange(table: string, shape: TableShape, event: string, values: unknown[]): RowChange | null {
  const newRowOffset = values.length - shape.columns.length;
  const key: Cells = {};
  const before: Cells = {};
  const after: Cells = {};
  let hasChanges = false;
  for (const [index, name] of shape.columns.entries()) {
    const oldValue = values[index];
    const newValue = values[newRowOffset + index];
    if (shape.key.includes(name)) key[name] = newValue;
    if (
      event === 'UPDATE' &&
      (oldValue === newValue || (Buffer.isBuffer(oldValue) && isDeepStrictEqual(oldValue, newValue)))
    )
      continue;
    before[name] = oldValue;
    after[name] = newValue;
    hasChanges = true;
  }
  if (!hasChanges) return null;
  return { table, key, before: event === 'INSERT' ? undefined : before, after: event === 'DELETE' ? undefined : after };
}

/** The audit log's form. It is mapped by hand, because one action can hold a hundred thousand changes. */
type StoredChange = Record<'table', string> & Record<'key', Cells> & Partial<Record<'before' | 'after', Cells>>;

export function encodeChanges(changes: RowChange[]): string {
  return JSON.stringify(changes.map(({ table, key, before, after }): StoredChange => ({ table, key, before, after })));
}

export function parseChanges(json: string): RowChange[] {
  return parseStoredChanges(json).map(({ table, key, before, after }) => ({ table, key, before, after }));
}

function parseStoredChanges(json: string): StoredChange[] {
  // A reviver makes parsing several times slower, and only BLOB cells need it.
  if (!json.includes('"Buffer"')) return JSON.parse(json) as StoredChange[];
  return JSON.parse(json, (_, value: { type?: unknown; data?: unknown } | null) =>
    value?.type === 'Buffer' && Array.isArray(value.data) ? Buffer.from(value.data as number[]) : value,
  ) as StoredChange[];
}

/** Returns false if a row has been modified since `changes` were recorded. */
export function revertChanges(db: Database, changes: RowChange[]): boolean {
  const statements = new Map<string, Statement>();
  db.pragma('defer_foreign_keys = ON');
  return changes.toReversed().every((change) => {
    const { table, key, before, after } = change;
    const signature = `${table} ${Object.keys(before ?? {}).join()} ${after !== undefined}`;
    const statement = statements.get(signature) ?? db.prepare(buildInverseSql(change));
    statements.set(signature, statement);
    const cells = before ? [before, ...(after ? [key, after] : [])] : [key];
    return statement.run(...cells.map((row) => Object.values(row))).changes === 1;
  });
}

/** The statement's parameters are the values of `before`, `key` and `after`, in that order, where it uses them. */
function buildInverseSql({ table, key, before, after }: RowChange): string {
  const formatColumns = (cells: Cells, suffix: string): string[] =>
    Object.keys(cells).map((name) => `"${name}"${suffix}`);
  // An inserted row is deleted whatever its current values; an updated cell must still hold the recorded value.
  if (!before) return `DELETE FROM "${table}" WHERE ${formatColumns(key, ' IS ?').join(' AND ')}`;
  if (!after) {
    const placeholders = Object.keys(before).map(() => '?');
    return `INSERT OR IGNORE INTO "${table}" (${formatColumns(before, '').join()}) VALUES (${placeholders.join()})`;
  }
  const conditions = [...formatColumns(key, ' IS ?'), ...formatColumns(after, ' IS ?')];
  return `UPDATE OR IGNORE "${table}" SET ${formatColumns(before, ' = ?').join()} WHERE ${conditions.join(' AND ')}`;
}
