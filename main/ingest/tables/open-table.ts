import { estimateRowCapacity } from '../input.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { planColumns, type PlannedColumn } from './column-plan.ts';
import { openRawTable } from './containers.ts';
import type { Layout } from './layout.ts';
import { detectKnownLayout } from './layouts.ts';
import { GENERIC_LAYOUT } from './layouts/generic.ts';
import { createMappedLayout, findMapping } from './layouts/mapped.ts';
import { MAX_BATCH_ROWS, type RawTable } from './raw-table.ts';

export interface TableOptions extends ReadOptions {
  /** Headers, as the user typed them, of columns to keep as text even if they hold numbers. */
  textColumns?: string[];
}

export interface OpenTable {
  rawTable: RawTable;
  batchRowCount: number;
  layout: Layout;
  /** True if a producer's layout or a mapping defines the columns. */
  isKnownFormat: boolean;
  columns: PlannedColumn[];
  /** The caller's options, with defaults from the mapping. */
  options: ReadOptions;
}

export async function openTable(input: Input, tableOptions: TableOptions): Promise<OpenTable> {
  const rawTable = await openRawTable(input, tableOptions);
  const headers = rawTable.headers.map((header, column) => header || `column ${column + 1}`);
  const producerLayout = detectKnownLayout(rawTable);
  const mapping =
    findMapping(headers, tableOptions.mappings) ??
    (producerLayout ? undefined : findMapping(headers, tableOptions.savedMappings));
  const layout = mapping ? createMappedLayout(mapping) : producerLayout;
  const isKnownFormat = layout !== undefined;
  const columns = planColumns(
    { ...rawTable, headers },
    layout ?? GENERIC_LAYOUT,
    isKnownFormat,
    tableOptions.textColumns,
  );
  const options = {
    ...tableOptions,
    timeZone: tableOptions.timeZone ?? mapping?.timeZone,
    dateOrder: tableOptions.dateOrder ?? mapping?.dateOrder,
  };
  return {
    rawTable,
    batchRowCount: estimateRowCapacity(input, MAX_BATCH_ROWS),
    layout: layout ?? GENERIC_LAYOUT,
    isKnownFormat,
    columns,
    options,
  };
}
