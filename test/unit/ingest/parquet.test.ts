import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildStatement, openSession, scanParquet } from '../../../main/ingest/parquet/duckdb.ts';
import { readParquet } from '../../../main/ingest/parquet/read-batches.ts';
import { writeParquet, writeParquetBatches } from '../../../main/ingest/parquet/write-batches.ts';
import {
  createListColumn,
  createTextColumn,
  type FlowBatch,
  getList,
  getNumber,
  getText,
} from '../../../main/shared/flows/batch.ts';
import { describeStoredFile, readColumns, verifyColumns } from '../../../main/storage/duckdb/stored-file.ts';
import { scratchDirectory } from '../../support/temp-files.ts';

const flowArbitrary = fc.record({
  start: fc.option(fc.integer({ min: -1e15, max: 4e15 })),
  rate: fc.option(fc.double({ noNaN: true }).map((value) => value + 0 || 0)),
  mean: fc.option(fc.float({ noNaN: true }).map((value) => value || 0)),
  name: fc.option(
    fc.oneof(fc.string({ unit: 'binary', maxLength: 30 }), fc.constantFrom('', 'a\0b', 'a text past twelve bytes')),
  ),
  sizes: fc.array(fc.integer({ min: -1500, max: 1500 })),
});
type Flow = typeof flowArbitrary extends fc.Arbitrary<infer Value> ? Value : never;

const QUOTED_COLUMN = 'the "name"';

function createBatch(flows: Flow[]): FlowBatch {
  return {
    length: flows.length,
    numbers: {
      start: Float64Array.from(flows, (row) => row.start ?? NaN),
      rate: Float64Array.from(flows, (row) => row.rate ?? NaN),
      mean: Float32Array.from(flows, (row) => row.mean ?? NaN),
    },
    texts: { [QUOTED_COLUMN]: createTextColumn(flows.map((row) => row.name)) },
    lists: { sizes: createListColumn(flows.map((row) => row.sizes)) },
  };
}

function toFlows({ length, numbers, texts, lists }: FlowBatch) {
  return Array.from({ length }, (_, row) => ({
    start: getNumber(numbers.start, row),
    rate: getNumber(numbers.rate, row),
    mean: getNumber(numbers.mean, row),
    name: getText(texts[QUOTED_COLUMN], row),
    sizes: [...(getList(lists.sizes, row) ?? [])],
  }));
}

test('a batch round-trips through Parquet, across vector boundaries and under any path', async () => {
  const directory = path.join(scratchDirectory(), "rate=it's [a]*");
  fs.mkdirSync(directory);
  let runCount = 0;
  const property = fc.asyncProperty(
    fc.array(flowArbitrary, { minLength: 1 }),
    fc.constantFrom(1, 2048, 4500),
    async (baseFlows, length) => {
      const flows = Array.from({ length }, (_, row) => ({ ...baseFlows[row % baseFlows.length] }));
      const file = path.join(directory, `${runCount++}.parquet`);
      await writeParquet(file, createBatch(flows));
      expect((await Array.fromAsync(readParquet(file))).flatMap(toFlows)).toEqual(flows);
      const stored = await describeStoredFile(file);
      await verifyColumns(stored, stored.columns);
      const columns = new Map(stored.columns.map((column) => [column.name, column]));
      expect(toFlows(await readColumns(stored, columns))).toEqual(flows);
    },
  );
  await fc.assert(property, { numRuns: 12 });
});

test('batches with different columns make one file, with times as timestamps and missing values as nulls', async () => {
  const directory = scratchDirectory();
  const file = path.join(directory, 'flows.parquet');
  await writeParquetBatches(file, async (add) => {
    await add({
      length: 1,
      numbers: { start: Float64Array.of(1_500_000), dst_port: Float64Array.of(443) },
      texts: {},
      lists: {},
    });
    await add({
      length: 1,
      numbers: { dst_port: Float64Array.of(NaN) },
      texts: { app: createTextColumn(['dns']) },
      lists: {},
    });
  });
  using session = await openSession();
  const result = await session.run(buildStatement((bind) => `FROM ${scanParquet(bind, [file])}`));
  const rows = await result.getRowObjectsJS();
  expect(rows).toEqual([
    { start: new Date(1500), dst_port: 443n, app: null },
    { start: null, dst_port: null, app: 'dns' },
  ]);
  expect(fs.readdirSync(directory)).toEqual(['flows.parquet']);
});
