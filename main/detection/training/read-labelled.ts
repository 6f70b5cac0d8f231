import path from 'node:path';
import { concatBatches } from '../../ingest/column-operations.ts';
import { readTable, type Table, type TableColumn, type TableOptions } from '../../ingest/tables/whole-table.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import type { LabelledTable } from './labelled-table.ts';
import type { Model } from './model.ts';

interface ReadLabelledOptions extends TableOptions {
  onRead?: (name: string, ingestStats: IngestStats) => void;
}

/** The model's text features are read as text even if this file has only digits in them. */
export function readTableForModel(file: string, { inputs }: Model, options: TableOptions = {}): Promise<Table> {
  const texts = inputs.flatMap(({ name, categories }) => (categories ? [name] : []));
  return readTable(file, { ...options, textColumns: [...texts, ...(options.textColumns ?? [])] });
}

/** Concatenates files that have the same columns. */
export async function readLabelledTables(
  files: string[],
  { onRead, ...options }: ReadLabelledOptions,
): Promise<LabelledTable> {
  const names = files.map((file) => path.basename(file));
  const tables: Table[] = [];
  for (const [index, file] of files.entries()) {
    tables.push(await readTable(file, options));
    onRead?.(names[index], tables[index].ingestStats);
  }
  const isMixed = ({ key }: TableColumn): boolean => new Set(tables.map(({ batch }) => !batch.texts[key])).size > 1;
  // A column that only some files have would tell a model which file, and so which class, a row came from.
  const everyColumn = tables.flatMap(({ columns }) => columns);
  for (const [index, { columns }] of tables.entries()) {
    const keys = new Set(columns.map(({ key }) => key));
    const absent = everyColumn.find(({ key }) => !keys.has(key));
    if (absent) throw new Error(`${names[index]} lacks the column ${absent.header}, which another of the files has`);
  }
  const { textColumns = [] } = options;
  const mixed = tables[0].columns.filter((column) => isMixed(column) && !textColumns.includes(column.header));
  if (mixed.length > 0)
    return readLabelledTables(files, {
      ...options,
      textColumns: [...textColumns, ...mixed.map(({ header }) => header)],
    });
  return { name: names.join(', '), batch: concatBatches(tables.map(({ batch }) => batch)), columns: tables[0].columns };
}
