import {
  createTextColumn,
  type FlowBatch,
  getList,
  getNumber,
  getText,
  type TextColumn,
} from '../../../shared/flows/batch.ts';
import { mapTexts, parseTextColumn } from '../../column-operations.ts';
import type { Input } from '../../reader.ts';
import { parseNumber, toFiniteOrNaN } from '../numbers.ts';
import { type RawTable, SAMPLE_ROW_COUNT, type TableContainer } from '../raw-table.ts';

function formatCell({ numbers, texts, lists }: FlowBatch, name: string, row: number): string | null {
  const list = getList(lists[name], row);
  return list ? `[${list.join()}]` : (getText(texts[name], row) ?? getNumber(numbers[name], row)?.toString() ?? null);
}

function readTextColumn(batch: FlowBatch, name: string): TextColumn {
  const texts = batch.texts[name];
  if (texts) return mapTexts(texts, (text) => text.trim() || null);
  return createTextColumn(Array.from({ length: batch.length }, (_, row) => formatCell(batch, name, row)));
}

function readNumberColumn(batch: FlowBatch, name: string): Float64Array {
  const numbers = batch.numbers[name];
  if (!numbers) return parseTextColumn(readTextColumn(batch, name), (text) => parseNumber(text) ?? NaN);
  const values = numbers instanceof Float64Array ? numbers : new Float64Array(numbers);
  for (let row = 0; row < values.length; row++) values[row] = toFiniteOrNaN(values[row]);
  return values;
}

async function openParquetTable(input: Input): Promise<RawTable> {
  const { listParquetColumns, readParquet } = await import('../../parquet/read-batches.ts');
  const columns = await listParquetColumns(input.path).catch((error: Error) => {
    throw new Error('the Parquet file is cut short or damaged', { cause: error });
  });
  const names = columns.map(([name]) => name);
  const sample: string[][] = [];
  for await (const batch of readParquet(input.path, { minRows: SAMPLE_ROW_COUNT })) {
    for (let row = 0; row < Math.min(batch.length, SAMPLE_ROW_COUNT); row++)
      sample.push(names.map((name) => formatCell(batch, name, row) ?? ''));
    break;
  }
  return {
    container: 'Parquet',
    headers: names.map((name) => name.trim()),
    sample,
    async *readRows({ selections }, _counters, { signal }) {
      const requiredColumns = new Set([names[0], ...selections.map(({ column }) => names[column])]);
      let rowNumber = 0;
      for await (const batch of readParquet(input.path, { requiredColumns, signal })) {
        const columns = selections.map(({ column, valueType }) =>
          (valueType === 'text' ? readTextColumn : readNumberColumn)(batch, names[column]),
        );
        const lines = new Float64Array(batch.length).map(() => ++rowNumber);
        yield { length: batch.length, columns, lines, rowErrors: new Map(), nonNumericRows: new Set() };
      }
    },
  };
}

export const parquetContainer: TableContainer = {
  canRead: ({ head, compression }) => compression === 'none' && head.toString('latin1', 0, 4) === 'PAR1',
  open: openParquetTable,
};
