import { createScratchAllocator } from '../../shared/scratch.ts';
import { encodeVarint } from './thrift.ts';

/** Values as indexes into their distinct values. */
export interface DictionaryEncoded<Values> {
  distinct: Values;
  codes: Int32Array;
}

function encodeRun(count: number, value: number, bitWidth: number): Buffer {
  return Buffer.concat([
    Buffer.from(encodeVarint(count * 2)),
    Buffer.from(Uint32Array.of(value).buffer, 0, Math.ceil(bitWidth / 8)),
  ]);
}

/** Parquet's hybrid of run lengths and bit packing, as a single run of either kind. */
export function encodeRleHybrid(values: Int32Array, bitWidth: number): Buffer[] {
  let runLength = 1;
  while (runLength < values.length && values[runLength] === values[0]) runLength++;
  if (runLength === values.length) return [encodeRun(runLength, values[0], bitWidth)];
  const groups = Math.ceil(values.length / 8);
  const words = new Int32Array(Math.ceil((groups * bitWidth) / 4) + 1);
  let wordIndex = 0;
  let pendingWord = 0;
  let bits = 0;
  for (let index = 0; index < values.length; index++) {
    pendingWord |= values[index] << bits;
    bits += bitWidth;
    if (bits < 32) continue;
    words[wordIndex++] = pendingWord;
    bits -= 32;
    pendingWord = values[index] >> (bitWidth - bits);
  }
  words[wordIndex] = pendingWord;
  return [Buffer.from(encodeVarint(groups * 2 + 1)), Buffer.from(words.buffer, 0, groups * bitWidth)];
}

/** Encodes repetition or definition levels of 0 or 1, with a length prefix. */
export function encodeLevels(levels: Uint8Array): Buffer[] {
  const parts = levels.includes(0) ? encodeRleHybrid(new Int32Array(levels), 1) : [encodeRun(levels.length, 1, 1)];
  return [Buffer.from(Uint32Array.of(sumByteLengths(parts)).buffer), ...parts];
}

export function sumByteLengths(parts: Buffer[]): number {
  return parts.reduce((size, part) => size + part.length, 0);
}

const SLOT_BITS = 16;
const MAX_DISTINCT = 1 << (SLOT_BITS - 1);
/** Dictionary encoding is abandoned if a quarter of the dictionary fills within this many rows. */
const SAMPLE_ROWS = MAX_DISTINCT / 3;

// Reused by all calls, because allocating them costs as much as using them.
const slots = new Uint16Array(1 << SLOT_BITS);
const distinct = new Float64Array(MAX_DISTINCT + 1);
const allocateCodes = createScratchAllocator(Int32Array);

/**
 * The codes are valid until the next call. Null if there are too many distinct values. `values` must not contain NaN.
 */
export function dictionaryEncodeNumbers(values: Float64Array): DictionaryEncoded<Float64Array> | null {
  const codes = allocateCodes(values.length);
  const words = new Int32Array(values.buffer, values.byteOffset, values.length * 2);
  const maxDistinct = Math.min(MAX_DISTINCT, values.length >> 1);
  let count = 0;
  slots.fill(0);
  for (let row = 0; row < values.length; row++) {
    const high = words[row * 2 + 1];
    let slot = Math.imul(Math.imul(words[row * 2], 0x85ebca6b) ^ high ^ (high >>> 15), 0x9e3779b1) >>> (32 - SLOT_BITS);
    let entry = slots[slot];
    while (entry !== 0 && distinct[entry] !== values[row]) entry = slots[(slot = (slot + 1) & (slots.length - 1))];
    if (entry === 0) {
      if (count === maxDistinct || (count === MAX_DISTINCT / 4 && row < SAMPLE_ROWS)) return null;
      distinct[(slots[slot] = entry = ++count)] = values[row];
    }
    codes[row] = entry - 1;
  }
  return count === 0 ? null : { distinct: distinct.slice(1, count + 1), codes };
}

export function encodePlainFloats(values: Float32Array | Float64Array): Buffer {
  return Buffer.from(values.buffer, values.byteOffset, values.byteLength);
}

export function encodePlainIntegers(values: Float64Array): Buffer {
  const halves = new Int32Array(values.length * 2);
  for (let index = 0; index < values.length; index++) {
    halves[index * 2] = values[index];
    halves[index * 2 + 1] = Math.floor(values[index] / 2 ** 32);
  }
  return Buffer.from(halves.buffer);
}

export function encodePlainTexts(texts: string[]): Buffer {
  const bytes = Buffer.allocUnsafe(texts.reduce((size, text) => size + 4 + Buffer.byteLength(text), 0));
  let offset = 0;
  for (const text of texts) {
    const size = bytes.write(text, offset + 4);
    offset = bytes.writeUInt32LE(size, offset) + size;
  }
  return bytes;
}
