import type { IngestCounters } from '../../ingest-counters.ts';
import { CR, LF, LINE_TOO_LONG_REASON, type LineConsumer } from '../../text/lines.ts';
import { isBlankRow, isTotalLabel } from '../headers.ts';
import { toHeaderKey } from '../layout.ts';
import type { RowBatch, RowBuffer, TableHead } from '../raw-table.ts';
import { type CellBlock, CellReader, type Delimiters, splitLine } from './cells.ts';
import { skipUnquotedCells } from './skip-cells.ts';

const MAX_BLOCK_CELLS = 1 << 14;
/** A quote that is not closed within this many bytes is treated as a literal character. */
const MAX_QUOTED_BYTES = 1 << 18;
/** If a line ends in more unread cells than this, they are counted but not split. */
const SKIP_THRESHOLD_CELLS = 8;
const UNFINISHED = -1;
/** The first bytes of "Total" and comment lines, which can hold numbers without being rows. */
const [TOTAL_FIRST_BYTE, COMMENT_FIRST_BYTE] = Buffer.from('T#');

export interface Dialect extends Delimiters {
  /** The number of lines up to and including the header. */
  headerLineCount: number;
  commentPrefix?: string;
}

/** Splits delimited text into rows and cells. A malformed line does not affect other lines. */
export class DelimitedSplitter implements LineConsumer<RowBatch> {
  readonly results: RowBatch[];
  readonly #dialect: Dialect;
  readonly #buffer: RowBuffer;
  readonly #counters: IngestCounters;
  readonly #cellReader: CellReader;
  readonly #headerKeys: string[];
  /** A numeric column. A line whose cell there does not start with a digit goes through `#screenLine`. */
  readonly #probeColumn: number;
  #block!: CellBlock;
  #columns!: number[];
  #view!: DataView;
  #columnCount = 0;
  /** The number of cells up to and including the last one that is read. */
  #usedCellCount = 0;
  #line = 0;
  #lineCellCount = 0;
  #lineBreakCount = 0;
  #isInSummary = false;

  constructor({ headers, sample }: TableHead, dialect: Dialect, buffer: RowBuffer, counters: IngestCounters) {
    this.results = buffer.readyBatches;
    this.#dialect = dialect;
    this.#buffer = buffer;
    this.#counters = counters;
    this.#cellReader = new CellReader(buffer, dialect.quote);
    this.#headerKeys = headers.map(toHeaderKey);
    const numericColumn = headers.findIndex((_, column) =>
      sample.slice(0, 5).every((cells) => /^\d/.test(cells[column])),
    );
    this.#probeColumn = Math.max(0, numericColumn);
    this.#applyHeader(this.#headerKeys);
  }

  /** Maps the selected columns to a header's order, which can change within concatenated files. */
  #applyHeader(keys: string[]): void {
    this.#columnCount = keys.length;
    this.#columns = this.#buffer.selections.map(({ column }) =>
      keys[column] === this.#headerKeys[column] ? column : keys.indexOf(this.#headerKeys[column]),
    );
    this.#usedCellCount = Math.max(this.#probeColumn, ...this.#columns) + 1;
    const stride = keys.length + 1;
    const bytes = this.#block?.bytes ?? Buffer.alloc(0);
    this.#block = { bytes, rowCount: 0, cellOffsets: new Int32Array(MAX_BLOCK_CELLS + 2 * stride), stride };
  }

  consume(bytes: Buffer, isFinal: boolean): number {
    this.#block.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let start = 0;
    while (start < bytes.length) {
      let end = this.#splitLine(bytes, start, isFinal, this.#line >= this.#dialect.headerLineCount);
      if (this.#lineBreakCount > 0 && end !== UNFINISHED && !this.#matchesHeaderWidth(end))
        end = this.#splitLine(bytes, start, isFinal, false);
      if (end === UNFINISHED || (bytes[end] === CR && end + 2 >= bytes.length && bytes.at(-1) === CR && !isFinal))
        break;
      if (++this.#line > this.#dialect.headerLineCount && end > start) this.#acceptLine(bytes, start, end);
      this.#line += this.#lineBreakCount;
      if (bytes[end] === CR && bytes[end + 1] === CR && bytes[end + 2] === LF) end++;
      start = end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
    }
    this.#flush();
    return Math.min(start, bytes.length);
  }

  onLineTooLong(): void {
    if (++this.#line > this.#dialect.headerLineCount) this.#buffer.reject(LINE_TOO_LONG_REASON, this.#line);
  }

  /** Records the offsets of a line's cells. Returns the offset of its end, or UNFINISHED. */
  #splitLine(bytes: Buffer, start: number, isFinal: boolean, isQuotingEnabled: boolean): number {
    const { cellOffsets, rowCount, stride } = this.#block;
    const separator = this.#dialect.separator.charCodeAt(0);
    const quote = this.#dialect.quote.charCodeAt(0);
    const length = bytes.length;
    let nextIndex = rowCount * stride;
    const lastUsedIndex =
      this.#columnCount - this.#usedCellCount > SKIP_THRESHOLD_CELLS ? nextIndex + this.#usedCellCount + 1 : -1;
    let offset = start;
    this.#lineBreakCount = 0;
    cellOffsets[nextIndex++] = start;
    for (; offset < length; offset++) {
      const byte = bytes[offset];
      if (byte === separator) {
        cellOffsets[nextIndex++] = offset + 1;
        if (nextIndex !== lastUsedIndex) continue;
        const end = skipUnquotedCells(
          this.#view,
          offset + 1,
          separator,
          quote,
          this.#columnCount - this.#usedCellCount,
        );
        if (end < 0) continue;
        this.#lineCellCount = this.#columnCount;
        return end;
      } else if (byte > quote) continue;
      else if (byte === LF || byte === CR) break;
      else if (byte === quote && isQuotingEnabled && (offset - cellOffsets[nextIndex - 1] <= 1 || offset === start)) {
        if (offset === cellOffsets[nextIndex - 1] || bytes[offset - 1] === 32)
          offset = this.#findClosingQuote(bytes, offset, isFinal);
      }
    }
    cellOffsets[nextIndex] = offset + 1;
    this.#lineCellCount = nextIndex - rowCount * stride;
    return offset < length || isFinal ? offset : UNFINISHED;
  }

  #findClosingQuote(bytes: Buffer, openOffset: number, isFinal: boolean): number {
    const limit = Math.min(bytes.length, openOffset + MAX_QUOTED_BYTES);
    let lineBreakCount = 0;
    for (let offset = openOffset + 1; offset < limit; offset++) {
      if (bytes[offset] === LF) lineBreakCount++;
      if (bytes[offset] !== bytes[openOffset] || bytes[++offset] === bytes[openOffset]) continue;
      // A quote that spans lines and closes in mid-cell is treated as two literal quotes.
      const endsCell =
        offset === bytes.length || bytes[offset] <= 32 || bytes[offset] === this.#dialect.separator.charCodeAt(0);
      if (lineBreakCount > 0 && !endsCell) return openOffset;
      this.#lineBreakCount += lineBreakCount;
      return offset - 1;
    }
    return limit === bytes.length && !isFinal ? limit : openOffset;
  }

  /** True if the last split line has the header's cell count, ignoring trailing separators. */
  #matchesHeaderWidth(end: number): boolean {
    const { cellOffsets, rowCount, stride } = this.#block;
    const extraCellCount = this.#lineCellCount - this.#columnCount;
    return (
      extraCellCount === 0 ||
      (extraCellCount > 0 && end - cellOffsets[rowCount * stride + this.#columnCount] === extraCellCount - 1)
    );
  }

  #acceptLine(bytes: Buffer, start: number, end: number): void {
    const block = this.#block;
    const matchesWidth = this.#matchesHeaderWidth(end);
    let offset = block.cellOffsets[block.rowCount * block.stride + this.#probeColumn];
    while (offset < end && (bytes[offset] === 32 || bytes[offset] === 34)) offset++;
    const isPlainRow =
      matchesWidth &&
      (bytes[offset] - 48) >>> 0 <= 9 &&
      bytes[start] !== TOTAL_FIRST_BYTE &&
      bytes[start] !== COMMENT_FIRST_BYTE;
    if (!isPlainRow && !this.#screenLine(bytes.toString('utf8', start, end), matchesWidth)) return;
    const { length, lines } = this.#buffer.currentBatch;
    lines[length + block.rowCount++] = this.#line;
    if (block.rowCount * block.stride >= MAX_BLOCK_CELLS || length + block.rowCount === this.#buffer.capacity)
      this.#flush();
  }

  /** Returns true for a data row. Otherwise handles the line as blank, a comment, a header, totals or malformed. */
  #screenLine(line: string, matchesWidth: boolean): boolean {
    const cells = splitLine(line, this.#dialect);
    if (isBlankRow(cells) || (this.#dialect.commentPrefix && line.startsWith(this.#dialect.commentPrefix)))
      return false;
    const keys = /\d/.test(cells[this.#probeColumn] ?? '') && matchesWidth ? [] : cells.map(toHeaderKey);
    const headerKeys = new Set(keys.length > 0 ? this.#headerKeys : []);
    const isHeader =
      keys.filter((key) => key && headerKeys.has(key)).length > Math.max(1, this.#headerKeys.length * 0.6);
    this.#isInSummary = (this.#isInSummary && !matchesWidth && !isHeader) || /^Summary\b/.test(line);
    if (matchesWidth && !isHeader && !isTotalLabel(cells[0])) return true;
    this.#flush();
    if (isHeader) {
      this.#counters.skip('repeats the header', this.#line);
      this.#applyHeader(keys.slice(0, cells.findLastIndex(Boolean) + 1));
    } else if (matchesWidth || this.#isInSummary) this.#counters.skip('holds totals', this.#line);
    else
      this.#buffer.reject(
        `has ${cells.length < this.#columnCount ? 'fewer' : 'more'} cells than the header's ${this.#columnCount}`,
        this.#line,
      );
    return false;
  }

  #flush(): void {
    if (this.#block.rowCount > 0) this.#cellReader.read(this.#block, this.#columns);
    this.#block.rowCount = 0;
  }
}
