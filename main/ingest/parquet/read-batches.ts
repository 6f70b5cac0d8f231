import type { DuckDBDataChunk } from '@duckdb/node-api';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { buildStatement, openSession, queryRows, quoteIdentifier, scanParquet, type Statement } from './duckdb.ts';

const BATCH_ROWS = 1 << 16;

interface BatchOptions {
  signal?: AbortSignal;
  /** A batch ends once it has at least this many rows. */
  minRows?: number;
}

/** Streams a statement's rows as batches, with `names` for its columns in order. An empty result yields no batch. */
export async function* queryBatches(
  statement: Statement,
  names: string[],
  { signal, minRows = BATCH_ROWS }: BatchOptions = {},
): AsyncGenerator<FlowBatch> {
  const { chunksToBatch } = await import('./from-vectors.ts');
  using session = await openSession(signal);
  const result = await session.stream(statement);
  const types = names.map((_, index) => result.columnTypeId(index));
  let chunks: DuckDBDataChunk['chunk'][] = [];
  let rowCount = 0;
  for await (const chunk of result) {
    chunks.push(chunk.chunk);
    rowCount += chunk.rowCount;
    if (rowCount < minRows) continue;
    yield chunksToBatch(chunks, names, types);
    chunks = [];
    rowCount = 0;
  }
  signal?.throwIfAborted();
  if (rowCount > 0) yield chunksToBatch(chunks, names, types);
}

/** Casts a column to a type that a batch can hold: VARCHAR, FLOAT[], FLOAT, DOUBLE, BIGINT or TIMESTAMP. */
function castToBatchType(name: string, type: string): string {
  const column = quoteIdentifier(name);
  if (/^(VARCHAR|FLOAT|DOUBLE|BIGINT|TIMESTAMP)$/.test(type)) return column;
  if (/^(DATE|TIMESTAMP[\w ]*)$/.test(type)) return `epoch_us(${column})`;
  const isNumeric = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))(\[\])?$/.test(type);
  return `${column}::${isNumeric ? (type.endsWith('[]') ? 'FLOAT[]' : 'DOUBLE') : 'VARCHAR'}`;
}

export interface ParquetOptions extends BatchOptions {
  /** The columns to read, of those that the file has. All by default. */
  requiredColumns?: ReadonlySet<string>;
}

export async function listParquetColumns(file: string): Promise<[name: string, type: string][]> {
  const described = await queryRows(buildStatement((bind) => `DESCRIBE FROM ${scanParquet(bind, [file])}`));
  return described.map(([name, type]) => [String(name), String(type)]);
}

/** Reads any Parquet file as batches, under its own column names. Times become microseconds since 1970. */
export async function* readParquet(file: string, options: ParquetOptions = {}): AsyncGenerator<FlowBatch> {
  const columns = await listParquetColumns(file);
  const requested = columns.filter(([name]) => options.requiredColumns?.has(name) ?? true);
  const selected = requested.length > 0 ? requested : columns.slice(0, 1);
  const expressions = selected.map(([name, type]) => castToBatchType(name, type));
  const statement = buildStatement((bind) => `SELECT ${expressions.join()} FROM ${scanParquet(bind, [file])}`);
  const names = selected.map(([name]) => name);
  yield* queryBatches(statement, names, options);
}
