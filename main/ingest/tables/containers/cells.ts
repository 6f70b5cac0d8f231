import type { TextDictionary } from '../../column-operations.ts';
import { parseNumberBytes } from '../numbers.ts';
import type { RowBuffer } from '../raw-table.ts';

export interface Delimiters {
  separator: string;
  quote: string;
}

const MAX_CACHE_SLOTS = 1 << 15;

export function unquoteCell(cell: string, quote: string): string {
  const text = cell.trim();
  if (text.length < 2 || text[0] !== quote || text.at(-1) !== quote) return text;
  return text
    .slice(1, -1)
    .replaceAll(quote + quote, quote)
    .trim();
}

export function splitLine(line: string, { separator, quote }: Delimiters): string[] {
  const cells: string[] = [];
  let isInQuotes = false;
  for (const fragment of line.split(separator)) {
    if (isInQuotes) cells[cells.length - 1] += separator + fragment;
    else cells.push(fragment);
    const hasOddQuoteCount = fragment.includes(quote) && fragment.split(quote).length % 2 === 0;
    isInQuotes = isInQuotes ? !hasOddQuoteCount : hasOddQuoteCount && fragment.trimStart()[0] === quote;
  }
  return cells.map((cell) => unquoteCell(cell, quote));
}

/** A direct-mapped cache that avoids decoding recently seen texts, such as addresses and times. */
class TextCodeCache {
  readonly dictionary: TextDictionary;
  readonly #rawTexts: string[];
  readonly #codes: Int32Array;

  constructor(dictionary: TextDictionary, rowCount: number) {
    const slotCount = Math.min(MAX_CACHE_SLOTS, 2 ** Math.floor(Math.log2(rowCount)));
    this.#rawTexts = new Array<string>(slotCount).fill('');
    this.#codes = new Int32Array(slotCount).fill(-1);
    this.dictionary = dictionary;
  }

  encode(bytes: Buffer, start: number, end: number, quote: string): number {
    let hash = 0;
    for (let offset = start; offset < end; offset++) hash = Math.imul(hash ^ bytes[offset], 0x01000193);
    const slot = (hash ^ (hash >>> 15)) & (this.#codes.length - 1);
    const raw = this.#rawTexts[slot];
    let matchLength = 0;
    if (raw.length === end - start)
      while (matchLength < raw.length && raw.charCodeAt(matchLength) === bytes[start + matchLength]) matchLength++;
    if (matchLength === raw.length && matchLength === end - start) return this.#codes[slot];
    const text = (this.#rawTexts[slot] = bytes.toString('utf8', start, end));
    return (this.#codes[slot] = this.dictionary.encode(unquoteCell(text, quote) || null));
  }
}

/** Rows of delimited text that are split into cells but not yet parsed. */
export interface CellBlock {
  bytes: Buffer;
  rowCount: number;
  /** For each row, the offset of each cell and one more entry. A cell ends one byte before the next offset. */
  cellOffsets: Int32Array;
  stride: number;
}

/** Parses a block column by column: a column's cells are similar, which improves branch prediction. */
export class CellReader {
  readonly #buffer: RowBuffer;
  readonly #quote: string;
  readonly #textCaches: TextCodeCache[] = [];

  constructor(buffer: RowBuffer, quote: string) {
    this.#buffer = buffer;
    this.#quote = quote;
  }

  /** `columns` holds the index in this block of each selected column, or -1 if it is absent. */
  read(block: CellBlock, columns: number[]): void {
    const { length: firstRow, columns: targets } = this.#buffer.currentBatch;
    targets.forEach((target, selectionIndex) => {
      const column = columns[selectionIndex];
      if (target instanceof Float64Array) {
        if (column < 0) target.fill(NaN, firstRow, firstRow + block.rowCount);
        else this.#readNumbers(block, column, selectionIndex, target, firstRow);
      } else if (column < 0) target.codes.fill(-1, firstRow, firstRow + block.rowCount);
      else this.#readTexts(block, column, selectionIndex, target.codes, firstRow);
    });
    this.#buffer.advance(block.rowCount);
  }

  #readNumbers(
    { bytes, cellOffsets, stride, rowCount }: CellBlock,
    column: number,
    selectionIndex: number,
    output: Float64Array,
    firstRow: number,
  ): void {
    const decimalMark = this.#buffer.decimal.charCodeAt(0);
    for (let row = firstRow, offset = column; row < firstRow + rowCount; row++, offset += stride) {
      let start = cellOffsets[offset];
      let end = cellOffsets[offset + 1] - 1;
      while (bytes[start] === 32 && start < end) start++;
      if (bytes[start] === 34 && bytes[end - 1] === 34 && end - start > 1) {
        start++;
        end--;
      }
      const value = start === end ? NaN : parseNumberBytes(bytes, start, end, decimalMark);
      if (!Number.isNaN(value) || start === end) output[row] = value;
      else
        output[row] = this.#buffer.parseNumberCell(
          unquoteCell(bytes.toString('utf8', start, end), this.#quote),
          selectionIndex,
          row,
        );
    }
  }

  #readTexts(
    { bytes, cellOffsets, stride, rowCount }: CellBlock,
    column: number,
    selectionIndex: number,
    output: Int32Array,
    firstRow: number,
  ): void {
    const dictionary = this.#buffer.dictionaries[selectionIndex];
    if (this.#textCaches[selectionIndex]?.dictionary !== dictionary)
      this.#textCaches[selectionIndex] = new TextCodeCache(dictionary, this.#buffer.capacity);
    const cache = this.#textCaches[selectionIndex];
    for (let row = firstRow, offset = column; row < firstRow + rowCount; row++, offset += stride) {
      output[row] = cache.encode(bytes, cellOffsets[offset], cellOffsets[offset + 1] - 1, this.#quote);
    }
  }
}
