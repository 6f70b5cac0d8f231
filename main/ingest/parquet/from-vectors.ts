import duckdb from '@duckdb/node-bindings';
import {
  createEmptyBatch,
  Dictionary,
  type FlowBatch,
  type ListColumn,
  type NumberColumn,
  type TextColumn,
} from '../../shared/flows/batch.ts';

/** One chunk's vector for a column, and the batch row at which it begins. */
interface VectorSlice {
  vector: duckdb.Vector;
  rowCount: number;
  firstRow: number;
}

/** A DuckDB string: its length, then its bytes if there are at most 12, and otherwise a prefix and a pointer. */
const STRING_BYTES = 16;
const INLINE_BYTES = 12;
const SEEN_SLOTS = 4096;

function getVectorData(vector: duckdb.Vector, bytes: number): [buffer: ArrayBuffer, offset: number] {
  const data = duckdb.vector_get_data(vector, bytes);
  return [data.buffer as ArrayBuffer, data.byteOffset];
}

function getValidityMask({ vector, rowCount }: VectorSlice): Uint8Array | null {
  return duckdb.vector_get_validity(vector, Math.ceil(rowCount / 64) * 8);
}

function isMissing(validity: Uint8Array | null, row: number): boolean {
  return validity !== null && (validity[row >> 3] & (1 << (row & 7))) === 0;
}

function toNumberColumn(slices: VectorSlice[], length: number, type: duckdb.Type): NumberColumn {
  const column = type === duckdb.Type.FLOAT ? new Float32Array(length) : new Float64Array(length);
  for (const slice of slices) {
    const { vector, rowCount, firstRow } = slice;
    const data = getVectorData(vector, rowCount * column.BYTES_PER_ELEMENT);
    if (type === duckdb.Type.FLOAT) column.set(new Float32Array(...data, rowCount), firstRow);
    else if (type === duckdb.Type.DOUBLE) column.set(new Float64Array(...data, rowCount), firstRow);
    else {
      const halves = new Int32Array(...data, rowCount * 2);
      for (let row = 0; row < rowCount; row++)
        column[firstRow + row] = halves[row * 2 + 1] * 2 ** 32 + (halves[row * 2] >>> 0);
    }
    const validity = getValidityMask(slice);
    if (validity) for (let row = 0; row < rowCount; row++) if (isMissing(validity, row)) column[firstRow + row] = NaN;
  }
  return column;
}

/** Rows with the same 16 bytes hold the same text, which is decoded only for the first of them. */
function toTextColumn(slices: VectorSlice[], length: number): TextColumn {
  const codes = new Int32Array(length);
  const dictionary = new Dictionary();
  const seen = new Int32Array(SEEN_SLOTS);
  for (const slice of slices) {
    const [buffer, offset] = getVectorData(slice.vector, slice.rowCount * STRING_BYTES);
    const words = new Int32Array(buffer, offset, slice.rowCount * 4);
    const bytes = Buffer.from(buffer, offset);
    const validity = getValidityMask(slice);
    const decode = (byteOffset: number, size: number): string => {
      if (size <= INLINE_BYTES) return bytes.toString('utf8', byteOffset + 4, byteOffset + 4 + size);
      const external = duckdb.vector_get_string_data(slice.vector, byteOffset / STRING_BYTES) as Uint8Array;
      return Buffer.from(external.buffer, external.byteOffset, size).toString();
    };
    seen.fill(-1);
    for (let row = 0; row < slice.rowCount; row++) {
      if (isMissing(validity, row)) {
        codes[slice.firstRow + row] = -1;
        continue;
      }
      const size = words[row * 4];
      const a = words[row * 4 + 1];
      const b = words[row * 4 + 2];
      const c = words[row * 4 + 3];
      const slot = Math.imul(Math.imul(Math.imul(a, 31) + b, 31) + c, 0x9e3779b1) >>> 20;
      const cachedOffset = seen[slot] * 4;
      const isCached =
        cachedOffset >= 0 &&
        words[cachedOffset] === size &&
        words[cachedOffset + 1] === a &&
        words[cachedOffset + 2] === b &&
        words[cachedOffset + 3] === c;
      codes[slice.firstRow + row] = isCached
        ? codes[slice.firstRow + seen[slot]]
        : dictionary.encode(decode(row * STRING_BYTES, size));
      seen[slot] = row;
    }
  }
  return { codes, values: dictionary.values };
}

function toListColumn(slices: VectorSlice[], length: number): ListColumn {
  const offsets = new Uint32Array(length + 1);
  const values = new Float32Array(slices.reduce((sum, { vector }) => sum + duckdb.list_vector_get_size(vector), 0));
  for (const slice of slices) {
    const entries = new Uint32Array(...getVectorData(slice.vector, slice.rowCount * 16), slice.rowCount * 4);
    const size = duckdb.list_vector_get_size(slice.vector);
    const items =
      size === 0 ? [] : new Float32Array(...getVectorData(duckdb.list_vector_get_child(slice.vector), size * 4), size);
    const validity = getValidityMask(slice);
    for (let row = 0, end = offsets[slice.firstRow]; row < slice.rowCount; row++) {
      const count = isMissing(validity, row) ? 0 : entries[row * 4 + 2];
      for (let item = 0; item < count; item++) values[end++] = items[entries[row * 4] + item];
      offsets[slice.firstRow + row + 1] = end;
    }
  }
  return { offsets, values: values.subarray(0, offsets[length]) };
}

/** Chunks whose columns are VARCHAR, FLOAT[], FLOAT, DOUBLE or 64-bit integers, as one batch. */
export function chunksToBatch(chunks: duckdb.DataChunk[], names: string[], types: number[]): FlowBatch {
  const batch = createEmptyBatch(0);
  const spans = chunks.map((chunk) => {
    const rowCount = duckdb.data_chunk_get_size(chunk);
    const firstRow = batch.length;
    batch.length += rowCount;
    return { chunk, rowCount, firstRow };
  });
  names.forEach((name, column) => {
    const slices = spans.map(({ chunk, ...span }) => ({
      ...span,
      vector: duckdb.data_chunk_get_vector(chunk, column),
    }));
    if (types[column] === duckdb.Type.VARCHAR) batch.texts[name] = toTextColumn(slices, batch.length);
    else if (types[column] === duckdb.Type.LIST) batch.lists[name] = toListColumn(slices, batch.length);
    else batch.numbers[name] = toNumberColumn(slices, batch.length, types[column]);
  });
  return batch;
}
