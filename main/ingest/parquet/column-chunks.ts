// Field ids and constants are those of parquet.thrift, in apache/parquet-format.
import type { ListColumn, NumberColumn, TextColumn } from '../../shared/flows/batch.ts';
import { createScratchAllocator } from '../../shared/scratch.ts';
import { computeChunkChecksum } from './checksums.ts';
import {
  type DictionaryEncoded,
  dictionaryEncodeNumbers,
  encodeLevels,
  encodePlainFloats,
  encodePlainIntegers,
  encodePlainTexts,
  encodeRleHybrid,
  sumByteLengths,
} from './encodings.ts';
import { encodeThrift, type ThriftStruct } from './thrift.ts';

export const PHYSICAL_TYPES = { INT64: 2, FLOAT: 4, DOUBLE: 5, BYTE_ARRAY: 6 };
const { INT64, FLOAT, DOUBLE, BYTE_ARRAY } = PHYSICAL_TYPES;
const REQUIRED = 0;
const OPTIONAL = 1;
const REPEATED = 2;
const UTF8 = 0;
const LIST = 3;
const TIMESTAMP_MICROS = 10;
const PLAIN = 0;
const RLE = 3;
const RLE_DICTIONARY = 8;
const DATA_PAGE = 0;
const DICTIONARY_PAGE = 2;
/** A text column gets min/max statistics only if neither its distinct count nor any value's length exceeds this. */
const MAX_TEXTS_FOR_BOUNDS = 32;

export type NumberKind = 'integer' | 'time' | 'float' | 'double';

/** An encoded column chunk, independent of its offset in a file. */
export interface ColumnChunk {
  schema: ThriftStruct[];
  bytes: Buffer[];
  /** Its ColumnMetaData, when its bytes begin at this offset. */
  getMetadata(offset: number): ThriftStruct;
}

interface ChunkContents {
  type: number;
  /** Repetition levels, if any, then definition levels. */
  levels: Uint8Array[];
  presentCount: number;
  values: Buffer | DictionaryEncoded<{ count: number; plain: Buffer }>;
  bounds?: Buffer[];
}

function encodePage(type: number, header: ThriftStruct, parts: Buffer[]): Buffer[] {
  return [encodeThrift({ 1: type, 2: sumByteLengths(parts), 3: sumByteLengths(parts), ...header }), ...parts];
}

function encodeChunk(
  schema: ThriftStruct[],
  { type, levels, presentCount, values, bounds }: ChunkContents,
): ColumnChunk {
  const levelCount = levels[0].length;
  const coded = 'codes' in values ? values : null;
  const width = 32 - Math.clz32(Math.max(1, (coded?.distinct.count ?? 0) - 1));
  const body = 'codes' in values ? [Buffer.of(width), ...encodeRleHybrid(values.codes, width)] : [values];
  const dictionary = coded
    ? encodePage(DICTIONARY_PAGE, { 7: { 1: coded.distinct.count, 2: PLAIN } }, [coded.distinct.plain])
    : [];
  const header = { 1: levelCount, 2: coded ? RLE_DICTIONARY : PLAIN, 3: RLE, 4: RLE };
  const bytes = [...dictionary, ...encodePage(DATA_PAGE, { 5: header }, [...levels.flatMap(encodeLevels), ...body])];
  const fixed: ThriftStruct = {
    1: type,
    2: coded ? [PLAIN, RLE, RLE_DICTIONARY] : [PLAIN, RLE],
    3: schema.map((element) => element[4] as string),
    4: 0,
    5: BigInt(levelCount),
    6: BigInt(sumByteLengths(bytes)),
    7: BigInt(sumByteLengths(bytes)),
    8: [{ 1: 'nightjar.checksum', 2: computeChunkChecksum(type, bytes) }],
    12: levels.length > 1 ? undefined : { 3: BigInt(levelCount - presentCount), 5: bounds?.[1], 6: bounds?.[0] },
  };
  return { schema, bytes, getMetadata: createMetadataFactory(fixed, sumByteLengths(dictionary)) };
}

/** Separate from `encodeChunk`, so that the closure does not retain the source arrays. */
function createMetadataFactory(fixed: ThriftStruct, dictionarySize: number): ColumnChunk['getMetadata'] {
  return (offset) => ({
    ...fixed,
    9: BigInt(offset + dictionarySize),
    11: dictionarySize > 0 ? BigInt(offset) : undefined,
  });
}

function encodeNumberValues(
  values: Float64Array,
  encodePlain: (values: Float64Array) => Buffer,
): ChunkContents['values'] {
  const coded = dictionaryEncodeNumbers(values);
  return coded
    ? { codes: coded.codes, distinct: { count: coded.distinct.length, plain: encodePlain(coded.distinct) } }
    : encodePlain(values);
}

const encodeDoubles = (values: Float64Array): Buffer => encodePlainFloats(values.slice());
const encodeFloats = (values: Float64Array): Buffer => encodePlainFloats(new Float32Array(values));

// Reused by all columns, because allocating these arrays costs as much as filling them.
const allocateLevels = createScratchAllocator(Uint8Array);
const allocateValues = createScratchAllocator(Float64Array);

/** Copies the non-missing values, clears the definition level of each missing one, and returns the number copied. */
function copyPresentValues(
  column: NumberColumn,
  isInteger: boolean,
  values: Float64Array,
  definitionLevels: Uint8Array,
): number {
  let count = 0;
  for (let row = 0; row < column.length; row++) {
    const value = isInteger && !Number.isInteger(column[row]) ? Math.round(column[row]) : column[row];
    if (Number.isNaN(value) || (isInteger && Math.abs(value) >= 2 ** 63)) definitionLevels[row] = 0;
    else values[count++] = value;
  }
  return count;
}

function computeBounds(values: Float64Array): number[] {
  const bounds = [Infinity, -Infinity];
  for (let index = 0; index < values.length; index++) {
    if (values[index] < bounds[0]) bounds[0] = values[index];
    if (values[index] > bounds[1]) bounds[1] = values[index];
  }
  return bounds;
}

/** The arrays are valid until the next call. */
function collectPresentNumbers(
  column: NumberColumn,
  isInteger: boolean,
): { definitionLevels: Uint8Array; values: Float64Array; bounds: number[] } {
  const definitionLevels = allocateLevels(column.length).fill(1);
  const buffer = allocateValues(column.length);
  const values = buffer.subarray(0, copyPresentValues(column, isInteger, buffer, definitionLevels));
  return { definitionLevels, values, bounds: isInteger && values.length > 0 ? computeBounds(values) : [] };
}

export function encodeNumberChunk(name: string, column: NumberColumn, kind: NumberKind): ColumnChunk {
  const type = kind === 'float' ? FLOAT : kind === 'double' ? DOUBLE : INT64;
  const { definitionLevels, values, bounds } = collectPresentNumbers(column, type === INT64);
  return encodeChunk([{ 1: type, 3: OPTIONAL, 4: name, 6: kind === 'time' ? TIMESTAMP_MICROS : undefined }], {
    type,
    levels: [definitionLevels],
    presentCount: values.length,
    values: encodeNumberValues(
      values,
      type === INT64 ? encodePlainIntegers : type === FLOAT ? encodeFloats : encodeDoubles,
    ),
    bounds: bounds.length > 0 ? bounds.map((bound) => encodePlainIntegers(Float64Array.of(bound))) : undefined,
  });
}

export function encodeTextChunk(name: string, column: TextColumn): ColumnChunk {
  const { length } = column.codes;
  const definitionLevels = new Uint8Array(length);
  const codes = new Int32Array(length);
  const recoded = new Int32Array(column.values.length);
  const used: string[] = [];
  let count = 0;
  for (let row = 0; row < length; row++) {
    const code = column.codes[row];
    if (code < 0) continue;
    definitionLevels[row] = 1;
    codes[count++] = (recoded[code] ||= used.push(column.values[code])) - 1;
  }
  const hasBounds =
    count > 0 && used.length <= MAX_TEXTS_FOR_BOUNDS && used.every((text) => text.length <= MAX_TEXTS_FOR_BOUNDS);
  const sorted = hasBounds ? used.map((text) => Buffer.from(text)).sort(Buffer.compare) : undefined;
  return encodeChunk([{ 1: BYTE_ARRAY, 3: OPTIONAL, 4: name, 6: UTF8 }], {
    type: BYTE_ARRAY,
    presentCount: count,
    levels: [definitionLevels],
    values:
      count === 0
        ? Buffer.alloc(0)
        : { codes: codes.subarray(0, count), distinct: { count: used.length, plain: encodePlainTexts(used) } },
    bounds: sorted && [sorted[0], sorted[sorted.length - 1]],
  });
}

export function encodeListChunk(name: string, { offsets, values }: ListColumn): ColumnChunk {
  const rowCount = offsets.length - 1;
  const items = values.subarray(offsets[0], offsets[rowCount]);
  const repetitionLevels = new Uint8Array(items.length + rowCount).fill(1);
  const definitionLevels = new Uint8Array(items.length + rowCount).fill(1);
  let levelCount = 0;
  for (let row = 0; row < rowCount; row++) {
    const size = offsets[row + 1] - offsets[row];
    repetitionLevels[levelCount] = 0;
    // An empty list still has one level entry.
    if (size === 0) definitionLevels[levelCount] = 0;
    levelCount += size || 1;
  }
  const schema = [
    { 3: REQUIRED, 4: name, 5: 1, 6: LIST },
    { 3: REPEATED, 4: 'list', 5: 1 },
    { 1: FLOAT, 3: REQUIRED, 4: 'element' },
  ];
  const levels = [repetitionLevels.subarray(0, levelCount), definitionLevels.subarray(0, levelCount)];
  return encodeChunk(schema, {
    type: FLOAT,
    presentCount: items.length,
    levels,
    values: items.includes(NaN) ? encodePlainFloats(items) : encodeNumberValues(new Float64Array(items), encodeFloats),
  });
}
