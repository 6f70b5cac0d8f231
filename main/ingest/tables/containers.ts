import { getEncodingHint } from '../non-flow-files.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { delimitedContainer } from './containers/delimited.ts';
import { cloudWatchContainer, jsonContainer } from './containers/json.ts';
import { parquetContainer } from './containers/parquet.ts';
import { workbookContainer } from './containers/workbook.ts';
import type { RawTable, TableContainer } from './raw-table.ts';

const CONTAINERS: TableContainer[] = [
  parquetContainer,
  workbookContainer,
  cloudWatchContainer,
  jsonContainer,
  delimitedContainer,
];

export function findContainer(input: Input): TableContainer | undefined {
  return CONTAINERS.find((container) => container.canRead(input));
}

export async function openRawTable(input: Input, options: ReadOptions): Promise<RawTable> {
  const container = findContainer(input);
  if (container) return container.open(input, options);
  throw new Error(
    input.head.length > 0
      ? `it is not a table in CSV, ARFF, JSON, Parquet or xlsx${getEncodingHint(input)}`
      : 'the file is empty',
  );
}
