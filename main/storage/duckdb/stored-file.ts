// Reads the files that our encoder wrote. Each column is verified once, before its first read.
import fs from 'node:fs';
import { LRUCache } from 'lru-cache';
import {
  computeChunkChecksum,
  encodeFooterChecksum,
  FOOTER_CHECKSUM_BYTES,
  FOOTER_CHECKSUM_MARKER,
} from '../../ingest/parquet/checksums.ts';
import { PHYSICAL_TYPES } from '../../ingest/parquet/column-chunks.ts';
import { type Bind, buildStatement, escapeGlob, queryRows, scanParquet } from '../../ingest/parquet/duckdb.ts';
import { queryBatches } from '../../ingest/parquet/read-batches.ts';
import { createEmptyBatch, type FlowBatch } from '../../shared/flows/batch.ts';

export interface StoredColumn {
  name: string;
  type: keyof typeof PHYSICAL_TYPES;
  isList: boolean;
  offset: number;
  size: number;
  checksum: string;
  verification?: Promise<void>;
}

export interface StoredFile {
  path: string;
  rowCount: number;
  columns: StoredColumn[];
}

/** The footer's length and `PAR1`. */
const TRAILER_BYTES = 8;
const LIST_SUFFIX = ', list, element';
const MAX_CACHED_COLUMNS = 200_000;

const METADATA_SQL = `
  SELECT path_in_schema, type, coalesce(dictionary_page_offset, data_page_offset), total_compressed_size,
    decode(map_values(key_value_metadata)[1]), row_group_num_rows
  FROM parquet_metadata($1) ORDER BY column_id`;

/** A negative `offset` counts from the end of the file. */
async function readRange(path: string, offset: number, size: number): Promise<Buffer> {
  const handle = await fs.promises.open(path);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => handle.close());
  const { size: fileSize } = await handle.stat();
  const position = offset < 0 ? fileSize + offset : offset;
  if (position < 0 || position + size > fileSize) throw new Error('the file is truncated');
  return (await handle.read(Buffer.allocUnsafe(size), 0, size, position)).buffer;
}

/** Files from before footer checksums have no marker, and only their columns are verified. */
async function verifyFooter(path: string): Promise<void> {
  const trailer = await readRange(path, -TRAILER_BYTES, TRAILER_BYTES);
  if (trailer.toString('latin1', 4) !== 'PAR1') throw new Error('the file is truncated');
  const size = trailer.readUInt32LE() + FOOTER_CHECKSUM_BYTES;
  const bytes = await readRange(path, -TRAILER_BYTES - size, size);
  const checksum = bytes.subarray(0, FOOTER_CHECKSUM_BYTES);
  if (checksum.indexOf(FOOTER_CHECKSUM_MARKER) !== 0) return;
  if (!checksum.equals(encodeFooterChecksum(bytes.subarray(FOOTER_CHECKSUM_BYTES))))
    throw new Error('the footer checksum does not match');
}

async function readMetadata(path: string): Promise<StoredFile> {
  await verifyFooter(path);
  const rows = await queryRows({ sql: METADATA_SQL, parameters: [escapeGlob(path)] });
  const columns = rows.map(([schemaPath, type, offset, size, checksum]) => {
    const isList = String(schemaPath).endsWith(LIST_SUFFIX);
    const name = String(schemaPath).slice(0, isList ? -LIST_SUFFIX.length : undefined);
    return { name, type, isList, offset, size, checksum } as StoredColumn;
  });
  return { path, rowCount: Number(rows.at(0)?.at(-1)), columns };
}

/** Identifies a file's contents without reading them: the key changes when the file is written or replaced. */
export function getFileVersionKey(path: string): string {
  const { ino, size, ctimeMs } = fs.statSync(path);
  return `${ino}:${size}:${ctimeMs}:${path}`;
}

const storedFiles = new LRUCache<string, StoredFile, string>({
  maxSize: MAX_CACHED_COLUMNS,
  sizeCalculation: ({ columns }) => columns.length + 1,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context: path }) => readMetadata(path),
});

export async function describeStoredFile(path: string): Promise<StoredFile> {
  return storedFiles.forceFetch(getFileVersionKey(path), { context: path });
}

/** Throws if the checksum of any of `columns` does not match. Only a successful verification is cached. */
export async function verifyColumns({ path }: StoredFile, columns: StoredColumn[]): Promise<void> {
  for (const column of columns) {
    column.verification ??= verifyColumn(path, column).catch((error: unknown) => {
      column.verification = undefined;
      throw error;
    });
    await column.verification;
  }
}

async function verifyColumn(path: string, { name, type, offset, size, checksum }: StoredColumn): Promise<void> {
  if (computeChunkChecksum(PHYSICAL_TYPES[type], [await readRange(path, offset, size)]) !== checksum)
    throw new Error(`the checksum of column ${name} does not match`);
}

/** A bit mask is a condition on one column, which DuckDB evaluates inside the scan, before it decodes the others. */
function compileRowFilter(bind: Bind, rows: ArrayLike<number>, rowCount: number): string {
  if (rows.length === rowCount) return 'true';
  const mask = Buffer.alloc(rowCount, '0');
  for (let index = 0; index < rows.length; index++) mask.write('1', rows[index]);
  return `get_bit(${bind(mask.toString())}::BIT, row_index::INTEGER) = 1`;
}

/** Reads `columns`, under the map's keys, for the ascending row indexes in `rows` or for every row. */
export async function readColumns(
  { path, rowCount, columns: allColumns }: StoredFile,
  columns: Map<string, StoredColumn>,
  rows?: ArrayLike<number>,
): Promise<FlowBatch> {
  if (columns.size === 0) return createEmptyBatch(rows?.length ?? rowCount);
  const aliases = allColumns.map((_, index) => `c${index}`);
  const selected = [...columns.values()].map((column) => aliases[allColumns.indexOf(column)]);
  const statement = buildStatement(
    (bind) => `
      SELECT ${selected.join()} FROM ${scanParquet(bind, [path], { rowNumbers: true })} AS t(${aliases.join()}, row_index)
      WHERE ${rows ? compileRowFilter(bind, rows, rowCount) : 'true'}`,
  );
  return (await Array.fromAsync(queryBatches(statement, [...columns.keys()], { minRows: Infinity })))[0];
}
