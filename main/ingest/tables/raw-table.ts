import { Dictionary, type TextColumn } from '../../shared/flows/batch.ts';
import { createAppendOnlyDictionary, type TextDictionary } from '../column-operations.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { type DecimalMark, parseNumber, toFiniteOrNaN } from './numbers.ts';

export const SAMPLE_ROW_COUNT = 300;
export const MAX_BATCH_ROWS = 1 << 17;
const MAX_BATCH_CELLS = 1 << 23;

/** The header and first rows of a table, from which its producer is detected. */
export interface TableHead {
  /** The kind of file, such as `CSV`. */
  container?: string;
  headers: string[];
  sample: string[][];
}

/** A table in any file format, before its columns are interpreted. */
export interface RawTable extends TableHead {
  decimal?: DecimalMark;
  /** The columns that the file itself declares to be text. */
  declaredTextColumns?: Set<number>;
  /** Adds every row to `buffer`, and yields the batches as they fill. */
  readRows(buffer: RowBuffer, counters: IngestCounters, options: ReadOptions): AsyncIterable<RowBatch>;
}

/** A file format that holds a table. */
export interface TableContainer {
  canRead(input: Input): boolean;
  open(input: Input, options: ReadOptions): Promise<RawTable>;
}

export interface ColumnSelection {
  column: number;
  valueType: 'number' | 'text';
  /** True if values seldom repeat, as with times and ids, so that deduplication is skipped. */
  isMostlyUnique?: boolean;
}

export interface RowBatch {
  length: number;
  /** One for each selection. */
  columns: (Float64Array | TextColumn)[];
  lines: Float64Array;
  /** The error of each unreadable row, by row. The cells of such a row are undefined. */
  rowErrors: Map<number, string>;
  /** The rows with non-numeric text in a numeric column. */
  nonNumericRows: Set<number>;
}

export interface UnreadableCells {
  count: number;
  line: number;
  text: string;
}

export function toCellText(value: unknown): string {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? '' : value.toISOString().slice(0, -1);
  return typeof value === 'object' || value === undefined ? (Array.isArray(value) ? `[${value}]` : '') : String(value);
}

/** Collects the selected cells of a table into columnar batches. */
export class RowBuffer {
  readonly selections: ColumnSelection[];
  readonly decimal: DecimalMark;
  readonly capacity: number;
  /** By selection index. */
  readonly unreadableCells = new Map<number, UnreadableCells>();
  /** Full batches, which the caller drains. */
  readonly readyBatches: RowBatch[] = [];
  currentBatch!: RowBatch;
  dictionaries!: TextDictionary[];

  constructor(selections: ColumnSelection[], maxRowCount: number, decimal: DecimalMark = '.') {
    this.selections = selections;
    this.decimal = decimal;
    this.capacity = Math.min(maxRowCount, Math.ceil(MAX_BATCH_CELLS / (selections.length + 1)));
    this.#startBatch();
  }

  #startBatch(): void {
    this.dictionaries = this.selections.map(({ isMostlyUnique }) =>
      isMostlyUnique ? createAppendOnlyDictionary() : new Dictionary(),
    );
    const columns = this.selections.map(({ valueType }, selectionIndex) =>
      valueType === 'number'
        ? new Float64Array(this.capacity)
        : { codes: new Int32Array(this.capacity), values: this.dictionaries[selectionIndex].values },
    );
    this.currentBatch = {
      length: 0,
      columns,
      lines: new Float64Array(this.capacity),
      rowErrors: new Map(),
      nonNumericRows: new Set(),
    };
  }

  /** Returns NaN, and records the cell as unreadable, if `text` is not a number. */
  parseNumberCell(text: string, selectionIndex: number, row: number): number {
    const value = parseNumber(text, this.decimal);
    if (value !== undefined) return value;
    this.recordUnreadableCell(selectionIndex, text, this.currentBatch.lines[row]);
    this.currentBatch.nonNumericRows.add(row);
    return NaN;
  }

  recordUnreadableCell(selectionIndex: number, text: string, line: number): void {
    const existing = this.unreadableCells.get(selectionIndex);
    if (existing) existing.count++;
    else this.unreadableCells.set(selectionIndex, { count: 1, line, text });
  }

  /** `cells` is indexed by table column. */
  add(cells: readonly unknown[], line: number): void {
    const { length: row, columns, lines } = this.currentBatch;
    lines[row] = line;
    for (let selectionIndex = 0; selectionIndex < columns.length; selectionIndex++) {
      const column = columns[selectionIndex];
      const cell = cells[this.selections[selectionIndex].column];
      if (column instanceof Float64Array) {
        column[row] =
          typeof cell === 'number'
            ? toFiniteOrNaN(cell)
            : cell == null
              ? NaN
              : this.parseNumberCell(toCellText(cell), selectionIndex, row);
      } else column.codes[row] = this.dictionaries[selectionIndex].encode(toCellText(cell).trim() || null);
    }
    this.advance(1);
  }

  reject(reason: string, line: number): void {
    this.currentBatch.rowErrors.set(this.currentBatch.length, reason);
    this.add([], line);
  }

  /** Commits `count` rows whose cells have been written. */
  advance(count: number): void {
    this.currentBatch.length += count;
    if (this.currentBatch.length < this.capacity) return;
    this.readyBatches.push(this.currentBatch);
    this.#startBatch();
  }

  getPartialBatch(): RowBatch {
    const { length, columns } = this.currentBatch;
    const trimmedColumns = columns.map((column) =>
      column instanceof Float64Array ? column.slice(0, length) : { ...column, codes: column.codes.slice(0, length) },
    );
    return { ...this.currentBatch, columns: trimmedColumns };
  }
}
