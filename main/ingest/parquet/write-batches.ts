// A batch is already columnar and dictionary-encoded, so it is written directly. See docs/architecture.md for the
// comparison with Parquet libraries.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { FlowBatch, NumberColumn } from '../../shared/flows/batch.ts';
import { encodeFooterChecksum } from './checksums.ts';
import {
  type ColumnChunk,
  encodeListChunk,
  encodeNumberChunk,
  encodeTextChunk,
  type NumberKind,
} from './column-chunks.ts';
import { buildStatement, queryRows, scanParquet } from './duckdb.ts';
import { sumByteLengths } from './encodings.ts';
import { encodeThrift } from './thrift.ts';

const MAGIC = Buffer.from('PAR1');
/** Columns that other programs expect as integers. */
const INTEGER_COLUMN =
  /^(nightjar_id|duration|(src_|dst_|peer_)port|proto|(src_|dst_)?(packets|bytes)|record_number|flow_row)$/;

function getNumberKind(name: string, column: NumberColumn): NumberKind {
  if (name === 'start') return 'time';
  if (INTEGER_COLUMN.test(name)) return 'integer';
  return column instanceof Float32Array ? 'float' : 'double';
}

/** Writes a file with one row group. */
export async function writeChunks(file: string, rowCount: number, chunks: ColumnChunk[]): Promise<void> {
  let offset = MAGIC.length;
  const columns = chunks.map(({ bytes, getMetadata }) => {
    const column = { 2: BigInt(offset), 3: getMetadata(offset) };
    offset += sumByteLengths(bytes);
    return column;
  });
  const footer = encodeThrift({
    1: 1,
    2: [{ 4: 'flows', 5: chunks.length }, ...chunks.flatMap((chunk) => chunk.schema)],
    3: BigInt(rowCount),
    4: [{ 1: columns, 2: BigInt(offset - MAGIC.length), 3: BigInt(rowCount) }],
    6: 'Nightjar',
    7: chunks.map(() => ({ 1: {} })),
  });
  const parts = [
    MAGIC,
    ...chunks.flatMap((chunk) => chunk.bytes),
    encodeFooterChecksum(footer),
    footer,
    Buffer.from(Uint32Array.of(footer.length).buffer),
    MAGIC,
  ];
  const handle = await fs.open(file, 'w', 0o600);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => handle.close());
  const { bytesWritten } = await handle.writev(parts);
  // A short write does not fail; writing the remainder throws the real error.
  if (bytesWritten < sumByteLengths(parts)) await handle.writeFile(Buffer.concat(parts).subarray(bytesWritten));
  await handle.sync();
}

/** Writes a batch's own columns, not its windows. Missing values become nulls, and `start` a timestamp in UTC. */
export function writeParquet(file: string, { length, texts, numbers, lists }: FlowBatch): Promise<void> {
  const encodeColumns = <Column>(
    columns: Partial<Record<string, Column>>,
    encode: (name: string, column: Column) => ColumnChunk,
  ): [string, ColumnChunk][] =>
    Object.entries(columns).flatMap(([name, column]): [string, ColumnChunk][] =>
      column ? [[name, encode(name, column)]] : [],
    );
  const chunks = new Map([
    ...encodeColumns(texts, (name, { codes, values }) =>
      encodeTextChunk(name, { codes: codes.subarray(0, length), values }),
    ),
    ...encodeColumns(numbers, (name, column) =>
      encodeNumberChunk(name, column.subarray(0, length), getNumberKind(name, column)),
    ),
    ...encodeColumns(lists, (name, { offsets, values }) =>
      encodeListChunk(name, { offsets: offsets.subarray(0, length + 1), values }),
    ),
  ]);
  // DuckDB renames the later of two names that differ only in case, which must not be one of ours.
  const getClashRank = (name: string): number => Number(name !== name.toLowerCase() && chunks.has(name.toLowerCase()));
  const ordered = [...chunks].sort(([a], [b]) => getClashRank(a) - getClashRank(b));
  return writeChunks(
    file,
    length,
    ordered.map(([, chunk]) => chunk),
  );
}

/** Writes one file atomically from any number of batches, whose columns may differ. */
export async function writeParquetBatches(
  file: string,
  produce: (add: (batch: FlowBatch) => Promise<void>) => Promise<unknown>,
): Promise<void> {
  const directory = await fs.mkdtemp(`${path.resolve(file)}.part-`);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.rm(directory, { recursive: true, force: true }));
  const parts: string[] = [];
  await produce(async (batch) => {
    if (batch.length > 0) await writeParquet(parts[parts.push(path.join(directory, String(parts.length))) - 1], batch);
  });
  const mergedFile = parts.length === 1 ? parts[0] : path.join(directory, 'whole');
  if (parts.length !== 1) {
    await queryRows(
      buildStatement(
        (bind) =>
          `COPY (FROM ${scanParquet(bind, parts, { unionByName: true })}) TO ${bind(mergedFile)} (FORMAT parquet)`,
      ),
    );
  }
  await fs.rename(mergedFile, file);
}
