import type { DuckDBConnection, DuckDBInstance, DuckDBResult, DuckDBValue } from '@duckdb/node-api';

type Parameter = string | number | string[] | number[];

/** SQL text with `$1`-style placeholders, and the values that are bound to them. */
export interface Statement {
  sql: string;
  parameters?: Parameter[];
}

/** Adds a bound value to a statement, and returns its placeholder. */
export type Bind = (value: Parameter) => string;

export type Cell = string | number | null;

export interface Session extends Disposable {
  connection: DuckDBConnection;
  /** Starts a statement, whose rows are produced as they are fetched. */
  stream(statement: Statement): Promise<DuckDBResult>;
  /** Runs a statement to its end, on all of DuckDB's threads. */
  run(statement: Statement): Promise<DuckDBResult>;
}

let instance: Promise<DuckDBInstance> | undefined;

export function buildStatement(buildSql: (bind: Bind) => string): Statement {
  const parameters: Parameter[] = [];
  const sql = buildSql((value) => `$${parameters.push(value)}`);
  return { sql, parameters };
}

async function createInstance(): Promise<DuckDBInstance> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const created = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    // By default DuckDB spills to the working directory, and caches every file that it reads in memory.
    temp_directory: '',
    enable_external_file_cache: 'false',
  });
  const connection = await created.connect();
  await connection.run('SET GLOBAL parquet_metadata_cache = true');
  connection.closeSync();
  return created;
}

/** Connects to this process's DuckDB instance, which is loaded on first use. Aborting `signal` interrupts the query. */
export async function openSession(signal?: AbortSignal): Promise<Session> {
  const { BIGINT, DOUBLE, LIST, VARCHAR, listValue } = await import('@duckdb/node-api');
  const connection = await (await (instance ??= createInstance())).connect();
  const interrupt = (): void => connection.interrupt();
  signal?.addEventListener('abort', interrupt);

  // Integers are bound as BIGINT: comparing an integer column with a DOUBLE casts it, and disables row group skipping.
  const execute = (method: 'stream' | 'run', { sql, parameters = [] }: Statement): Promise<DuckDBResult> => {
    signal?.throwIfAborted();
    const typed = parameters.map((parameter) => {
      const items = [parameter].flat();
      const type = items.every(Number.isSafeInteger) ? BIGINT : typeof items[0] === 'number' ? DOUBLE : VARCHAR;
      const values = type === BIGINT ? items.map(BigInt) : items;
      return Array.isArray(parameter) ? { value: listValue(values), type: LIST(type) } : { value: values[0], type };
    });
    return connection[method](
      sql,
      typed.map(({ value }) => value),
      typed.map(({ type }) => type),
    );
  };
  return {
    connection,
    stream: (statement) => execute('stream', statement),
    run: (statement) => execute('run', statement),
    [Symbol.dispose]() {
      signal?.removeEventListener('abort', interrupt);
      connection.closeSync();
    },
  };
}

function toCell(value: DuckDBValue): Cell {
  if (typeof value === 'bigint') return Number(value);
  const isUnion = typeof value === 'object' && value !== null && 'tag' in value;
  return isUnion ? toCell(value.value) : (value as Cell);
}

/** Runs a statement whose columns are text, numbers, or unions of the two. */
export async function queryRows(statement: Statement, signal?: AbortSignal): Promise<Cell[][]> {
  using session = await openSession(signal);
  const rows = await (await session.run(statement)).getRows();
  return rows.map((row) => row.map(toCell));
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""').replaceAll('\0', '') || ' '}"`;
}

/** DuckDB treats a path as a glob pattern. */
export function escapeGlob(file: string): string {
  return file.replace(/[*?[]/g, '[$&]');
}

/** A table function over `files`. Hive partitioning is off, or a directory named `a=b` would add a column. */
export function scanParquet(bind: Bind, files: string[], { unionByName = false, rowNumbers = false } = {}): string {
  const options = `hive_partitioning = false, union_by_name = ${unionByName}, file_row_number = ${rowNumbers}`;
  return `read_parquet(${bind(files.map(escapeGlob))}, ${options})`;
}
