import { CodedError } from '../../shared/errors.ts';
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import {
  createEmptyBatch,
  createListColumn,
  type FlowBatch,
  type NumberColumn,
  type TextColumn,
} from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { createConstantTextColumn, mapTexts, parseTextColumn } from '../column-operations.ts';
import { deriveMissingCounts } from '../derive-counts.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import { parseProtocol } from '../protocols.ts';
import { TimeParser, toEpochMicros } from '../text/times.ts';
import type { ColumnKind } from './column-plan.ts';
import { isMissingValue, parseNumber } from './numbers.ts';
import type { OpenTable } from './open-table.ts';
import { type RowBatch, RowBuffer } from './raw-table.ts';
import { MISSING_YEAR_WARNING } from './warnings.ts';

const MAX_WARNED_COLUMNS = 5;
const KIND_DESCRIPTIONS: Partial<Record<ColumnKind, string>> = { time: 'a time', protocol: 'an IP protocol' };

export interface ConvertedBatch extends Pick<RowBatch, 'lines' | 'rowErrors'> {
  batch: FlowBatch;
  /** Valid rows that are not flows, with the reason, by row. */
  droppedRows: Map<number, string>;
}

function scaleColumn(numbers: Float64Array, scale: number): Float64Array {
  if (scale === 1) return numbers;
  // Rounded, so that 0.001055 s is exactly 1055 µs.
  for (let row = 0; row < numbers.length; row++) numbers[row] = Math.round(numbers[row] * scale * 1e3) / 1e3;
  return numbers;
}

function replaceWithNull(cells: TextColumn, nullMarker: string): TextColumn {
  return cells.values.includes(nullMarker) ? mapTexts(cells, (text) => (text === nullMarker ? null : text)) : cells;
}

function parseAddresses(cells: TextColumn, droppedRows: Map<number, string>): TextColumn {
  const addresses = mapTexts(cells, canonicalizeAddress);
  for (let row = 0; row < cells.codes.length; row++) {
    const isInvalid = addresses.codes[row] < 0 && cells.codes[row] >= 0;
    if (isInvalid && !isMissingValue(cells.values[cells.codes[row]])) droppedRows.set(row, 'has no IP address');
  }
  return addresses;
}

/** Drops rows with no number and no address. Those with text in numeric columns, such as a row of units, are errors. */
function markEmptyRows({ batch, rowErrors, droppedRows }: ConvertedBatch, nonNumericRows: Set<number>): void {
  const numbers = Object.values(batch.numbers) as NumberColumn[];
  const addresses = batch.texts.src_ip?.codes;
  for (let row = 0; row < batch.length && numbers.length > 0; row++) {
    if ((addresses && addresses[row] >= 0) || numbers.some((column) => !Number.isNaN(column[row]))) continue;
    (nonNumericRows.has(row) ? rowErrors : droppedRows).set(row, 'holds no numbers');
  }
}

function parseLists({ codes, values }: TextColumn): number[][] {
  const lists = values.map((text) => (text.match(/-?[\d.]+(e[+-]?\d+)?/g) ?? []).map(Number));
  return Array.from(codes, (code) => lists[code] ?? []);
}

/** Reads the planned columns of a table, and converts them to the catalogue's names and units. */
export class TableConverter {
  readonly #table: OpenTable;
  readonly #kinds: ColumnKind[];
  readonly #counters: IngestCounters;
  readonly #buffer: RowBuffer;
  readonly #timeParser: TimeParser;
  readonly #requiresTimes: boolean;
  #precedingRowCount = 0;

  /** If `requiresTimes` is false, an ambiguous date becomes a missing value instead of an error. */
  constructor(table: OpenTable, counters: IngestCounters, { requiresTimes = true } = {}) {
    this.#table = table;
    this.#kinds = table.columns.map(({ kind }) => kind);
    this.#counters = counters;
    this.#buffer = new RowBuffer(table.columns, table.batchRowCount, table.rawTable.decimal);
    this.#timeParser = new TimeParser(table.options);
    this.#requiresTimes = requiresTimes;
  }

  async *readBatches(): AsyncGenerator<ConvertedBatch> {
    const { rawTable, options } = this.#table;
    for await (const rows of rawTable.readRows(this.#buffer, this.#counters, options)) yield this.#convertRows(rows);
    if (this.#buffer.currentBatch.length > 0) yield this.#convertRows(this.#buffer.getPartialBatch());
  }

  countUnreadableCells(index: number): number {
    return this.#buffer.unreadableCells.get(index)?.count ?? 0;
  }

  getStats(): IngestStats {
    const { layout, rawTable } = this.#table;
    this.#warnAboutUnreadableCells();
    const format = rawTable.container === 'CSV' ? layout.format : `${layout.format} in ${rawTable.container}`;
    return this.#counters.toStats({
      format,
      unit: 'rows',
      visibilityNote: layout.visibilityNote,
      assumedTimeZone: this.#timeParser.assumedZone,
    });
  }

  #convertRows(rows: RowBatch): ConvertedBatch {
    const { columns, layout } = this.#table;
    const converted = {
      batch: createEmptyBatch(rows.length),
      lines: rows.lines,
      rowErrors: rows.rowErrors,
      droppedRows: new Map(),
    };
    const { batch, droppedRows } = converted;
    rows.columns.forEach((cells, index) => {
      if (cells instanceof Float64Array) batch.numbers[columns[index].key] = scaleColumn(cells, columns[index].scale);
      else this.#readTexts(converted, cells, index);
    });
    markEmptyRows(converted, rows.nonNumericRows);
    if (layout.byteBasis) batch.texts.byte_basis = createConstantTextColumn(rows.length, layout.byteBasis);
    layout.postprocess?.(batch, { warn: this.#counters.warn, dropRow: (row, reason) => droppedRows.set(row, reason) });
    deriveMissingCounts(batch, this.#precedingRowCount);
    this.#precedingRowCount += rows.length;
    return converted;
  }

  #readTexts(converted: ConvertedBatch, cells: TextColumn, index: number): void {
    const { rawTable, columns } = this.#table;
    const { batch, droppedRows } = converted;
    const { key } = columns[index];
    const parseCell = (text: string): number | undefined => parseNumber(text, rawTable.decimal);
    if (this.#kinds[index] === 'open') {
      const isNumeric =
        cells.values.every((text) => parseCell(text) !== undefined) && !cells.values.every(isMissingValue);
      this.#kinds[index] = isNumeric ? 'number' : 'label';
    }
    switch (this.#kinds[index]) {
      case 'label':
        return void (batch.texts[key] = rawTable.container === 'ARFF' ? replaceWithNull(cells, '?') : cells);
      case 'text':
        return void (batch.texts[key] = replaceWithNull(cells, '-'));
      case 'address':
        return void (batch.texts[key] = parseAddresses(cells, droppedRows));
      case 'list':
        return void (batch.lists[key] = createListColumn(parseLists(cells)));
      case 'protocol':
        return this.#readNumbers(converted, cells, index, parseProtocol);
      case 'time':
        this.#inferDateOrder(cells, converted.lines);
        return this.#readNumbers(
          converted,
          cells,
          index,
          (text) => this.#timeParser.parse(text) || toEpochMicros(parseCell(text) ?? NaN),
        );
      default:
        return this.#readNumbers(converted, cells, index, (text) => parseCell(text) ?? NaN);
    }
  }

  #readNumbers(
    { batch, lines, rowErrors }: ConvertedBatch,
    cells: TextColumn,
    index: number,
    parse: (text: string) => number,
  ): void {
    const numbers = (batch.numbers[this.#table.columns[index].key] = parseTextColumn(cells, parse));
    for (let row = 0; row < numbers.length; row++) {
      if (!Number.isNaN(numbers[row]) || cells.codes[row] < 0 || rowErrors.has(row)) continue;
      const text = cells.values[cells.codes[row]];
      if (!isMissingValue(text)) this.#buffer.recordUnreadableCell(index, text, lines[row]);
    }
  }

  #inferDateOrder(cells: TextColumn, lines: Float64Array): void {
    const code = this.#timeParser.inferDateOrder(cells.values, this.#table.layout.dateOrder);
    if (code < 0 || !this.#requiresTimes) return;
    throw new CodedError(
      'ambiguous-date-order',
      `the date "${cells.values[code]}" on line ${lines[cells.codes.indexOf(code)]} may have the day or the month first`,
    );
  }

  #warnAboutUnreadableCells(): void {
    const { lacksYear } = this.#timeParser;
    const { warn } = this.#counters;
    if (lacksYear) warn(MISSING_YEAR_WARNING);
    const unreadable = [...this.#buffer.unreadableCells].filter(
      ([index]) => !lacksYear || this.#kinds[index] !== 'time',
    );
    for (const [index, { count, line, text }] of unreadable.slice(0, MAX_WARNED_COLUMNS)) {
      const location = `"${text.slice(0, 40)}" in ${this.#table.columns[index].header} on line ${line}`;
      const others = count > 1 ? `, as are ${count - 1} more` : '';
      warn(
        `${location} cannot be read as ${KIND_DESCRIPTIONS[this.#kinds[index]] ?? 'a number'} and is left out${others}.`,
      );
    }
    if (unreadable.length > MAX_WARNED_COLUMNS)
      warn(`${unreadable.length - MAX_WARNED_COLUMNS} more columns have unreadable cells.`);
  }
}
