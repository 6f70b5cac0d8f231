// A flow document has the query language's fields by name, and the other columns as JSON in `rest`.
import {
  createEmptyBatch,
  createListColumn,
  createTextColumn,
  type FlowBatch,
  getList,
  getText,
} from '../../shared/flows/batch.ts';
import { SCORE_COLUMNS } from '../../shared/flows/columns.ts';
import { STORED_FIELDS } from '../../shared/query/fields.ts';
import type { CellValue } from '../flow-store.ts';

/** Every column of the source is present, with null for a missing value. */
export type FlowRecord = Record<string, CellValue> & Partial<Record<'rest', string>>;

type ColumnValues = Record<string, CellValue | number[]>;
type ColumnKind = 'numbers' | 'texts' | 'lists';
type ExtraColumns = Partial<Record<ColumnKind, ColumnValues>>;

/** A source's flow ids start at `sourceId * FLOW_IDS_PER_SOURCE`. */
export const FLOW_IDS_PER_SOURCE: number = 2 ** 35;

const FIELD_KINDS = new Map(
  STORED_FIELDS.map(({ name, type }): [string, ColumnKind] => [name, type === 'number' ? 'numbers' : 'texts']),
);

/** Columns that scoring and storage add. An input column with one of these names is dropped. */
const RESERVED_COLUMNS = new Set([...Object.keys(SCORE_COLUMNS), 'id', 'source', 'file', 'community_id']);

export function isIndexedField(field: string): boolean {
  return FIELD_KINDS.has(field);
}

function createColumnAccessors({
  numbers,
  texts,
  lists,
}: FlowBatch): [ColumnKind, string, (row: number) => ColumnValues[string]][] {
  const accessors: ReturnType<typeof createColumnAccessors> = [];
  for (const [name, column] of Object.entries(numbers))
    if (column) accessors.push(['numbers', name, (row) => (Number.isFinite(column[row]) ? column[row] : null)]);
  for (const [name, column] of Object.entries(texts))
    if (column) accessors.push(['texts', name, (row) => getText(column, row)]);
  for (const [name, column] of Object.entries(lists))
    if (column) accessors.push(['lists', name, (row) => [...(getList(column, row) ?? [])]]);
  return accessors;
}

/** Returns a function that encodes one row's flow columns or score columns, as `part` selects. */
export function createRecordEncoder(batch: FlowBatch, part: 'flow' | 'scores'): (row: number) => FlowRecord {
  const accessors = createColumnAccessors(batch).filter(([, name]) =>
    part === 'flow' ? !RESERVED_COLUMNS.has(name) : Object.hasOwn(SCORE_COLUMNS, name),
  );
  const { named = [], others = [] } = Object.groupBy(accessors, ([kind, name]) =>
    FIELD_KINDS.get(name) === kind ? 'named' : 'others',
  );
  return (row) => {
    const record: FlowRecord = {};
    for (const [, name, getValue] of named) record[name] = getValue(row) as CellValue;
    if (others.length === 0) return record;
    const rest: ExtraColumns = {};
    for (const [kind, name, getValue] of others) (rest[kind] ??= {})[name] = getValue(row);
    record.rest = JSON.stringify(rest);
    return record;
  };
}

function parseExtraColumns({ rest }: FlowRecord): ExtraColumns {
  return rest ? (JSON.parse(rest) as ExtraColumns) : {};
}

/** Merges a record's named fields with the columns in `rest`. */
export function flattenRecord(record: FlowRecord): ColumnValues {
  const { numbers, texts, lists } = parseExtraColumns(record);
  return {
    ...numbers,
    ...texts,
    ...lists,
    ...Object.fromEntries(Object.entries(record).filter(([name]) => FIELD_KINDS.has(name))),
  };
}

function addColumn(batch: FlowBatch, kind: ColumnKind, name: string, rows: ColumnValues[]): void {
  const values = rows.map((row) => row[name]);
  if (kind === 'numbers') batch.numbers[name] = new Float64Array(values.map((value) => Number(value ?? NaN)));
  else if (kind === 'texts') batch.texts[name] = createTextColumn(values as string[]);
  else batch.lists[name] = createListColumn(values.map((value) => (value ?? []) as number[]));
}

function collectColumnNames(rows: ColumnValues[]): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name in row) names.add(name);
  return [...names];
}

export function convertRecordsToBatch(
  records: FlowRecord[],
  isIncluded: (column: string) => boolean = () => true,
): FlowBatch {
  const batch = createEmptyBatch(records.length);
  const extraColumns = records.map(parseExtraColumns);
  for (const kind of ['numbers', 'texts', 'lists'] as const) {
    const rows = extraColumns.map((rest) => rest[kind] ?? {});
    for (const name of collectColumnNames(rows).filter(isIncluded)) addColumn(batch, kind, name, rows);
  }
  for (const name of collectColumnNames(records).filter(isIncluded)) {
    const kind = FIELD_KINDS.get(name);
    if (kind) addColumn(batch, kind, name, records);
  }
  return batch;
}
