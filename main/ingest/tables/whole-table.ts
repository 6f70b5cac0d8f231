import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { clearRow, concatBatches } from '../column-operations.ts';
import { IngestCounters } from '../ingest-counters.ts';
import type { Input } from '../reader.ts';
import { matchColumn, type TableColumn } from './column-plan.ts';
import { openTable, type TableOptions } from './open-table.ts';
import { TableConverter } from './table-converter.ts';
import { withTableInput } from './table-input.ts';

export type { TableColumn, TableOptions };

export interface Table {
  /** One row for each row of the file, in order. It also has derived columns, such as `bytes`. */
  batch: FlowBatch;
  /** The file's own columns, in order. */
  columns: TableColumn[];
  /** Rows that could not be read. They are in the batch, with every value missing. */
  rejectedRows: { row: number; line: number; reason: string }[];
  ingestStats: IngestStats;
}

async function readWholeTable(input: Input, options: TableOptions): Promise<Table> {
  const table = await openTable(input, options);
  const counters = new IngestCounters();
  const converter = new TableConverter(table, counters, { requiresTimes: false });
  const batches: FlowBatch[] = [];
  const rejectedRows: Table['rejectedRows'] = [];
  let rowCount = 0;
  for await (const { batch, rowErrors, lines } of converter.readBatches()) {
    for (const [row, reason] of [...rowErrors].sort(([a], [b]) => a - b)) {
      clearRow(batch, row);
      rejectedRows.push({ row: rowCount + row, line: lines[row], reason });
      counters.skip(reason, lines[row]);
    }
    batches.push(batch);
    rowCount += batch.length;
  }
  counters.usedCount = counters.flowCount = rowCount - rejectedRows.length;
  if (counters.usedCount === 0)
    throw new Error(
      rowCount === 0
        ? 'the table has no rows'
        : `no row can be read: line ${rejectedRows[0].line} ${rejectedRows[0].reason}`,
    );
  // In a sorted table, the sample can make a text column look numeric.
  const misclassifiedColumns = table.columns.filter(
    ({ isRecognized }, index) => !isRecognized && converter.countUnreadableCells(index) > rowCount / 5,
  );
  if (misclassifiedColumns.length > 0) {
    return readWholeTable(input, {
      ...options,
      textColumns: [...(options.textColumns ?? []), ...misclassifiedColumns.map(({ header }) => header)],
    });
  }
  const batch = concatBatches(batches);
  const columns = table.columns
    .filter(({ key }) => batch.numbers[key] ?? batch.texts[key])
    .map(({ header, key }) => ({ header, key }));
  return { batch, columns, rejectedRows, ingestStats: converter.getStats() };
}

/** Reads every row of a table of any format, for training or prediction. */
export function readTable(path: string, options: TableOptions = {}): Promise<Table> {
  return withTableInput(path, options, (input) => readWholeTable(input, options));
}

/** Finds the column named `typedName`, ignoring case and spacing, or throws. A second `Label` is `Label.1`. */
export function findColumn(columns: TableColumn[], typedName: string): TableColumn {
  const column = matchColumn(columns, typedName);
  if (column) return column;
  const headers = columns.map(({ header }) => header);
  const listedHeaders = headers.length > 12 ? [...headers.slice(0, 4), '…', ...headers.slice(-6)] : headers;
  throw new Error(`no column is named "${typedName}"; the table has ${listedHeaders.join(', ')}`);
}
