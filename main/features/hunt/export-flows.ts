import fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createFlowRowWriter, type RowFormat, SCORED_ROW_COLUMNS } from '../../ingest/flow-row-writer.ts';
import { writeParquetBatches } from '../../ingest/parquet/write-batches.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { createEmptyBatch, type FlowBatch } from '../../shared/flows/batch.ts';
import { isEventField, requireColumnField } from '../../shared/query/fields.ts';
import type { Query } from '../../shared/query/tree.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import { withWorkspace } from '../../storage/workspace.ts';

export interface ExportInput {
  workspace: string;
  where: Query;
  format: RowFormat | 'parquet';
  /** Fields to write after those that every scored row has. Parquet holds every column anyway. */
  fields: string[];
  path: string;
}

type BatchReader = (columns?: string[]) => AsyncIterable<FlowBatch>;

/** Scored rows as text, beginning with the header if the format has one. */
export async function* formatFlowRows(
  readBatches: BatchReader,
  format: RowFormat,
  fields: string[] = [],
): AsyncGenerator<string> {
  for (const field of fields.filter(isEventField)) requireColumnField(field);
  const extra = [...new Set(['id', 'file', ...fields])].filter(
    (field) => field !== 'community_id' && !SCORED_ROW_COLUMNS.includes(field),
  );
  const formatRows = createFlowRowWriter(format, { isScored: true, extraColumns: extra });
  yield* formatRows(createEmptyBatch(0));
  for await (const batch of readBatches([...SCORED_ROW_COLUMNS, ...extra])) yield* formatRows(batch);
}

async function exportFlows(
  flows: FlowStore,
  { where, format, fields, path }: ExportInput,
  jobContext: JobContext,
): Promise<number> {
  assertReplaceable(path, 'flows');
  const flowCount = await flows.count({ where });
  if (flowCount === 0) throw new Error('No flow matches');
  let writtenCount = 0;
  async function* readBatches(columns?: string[]): AsyncGenerator<FlowBatch> {
    for await (const batch of flows.batches({ where, columns })) {
      yield batch;
      jobContext.onProgress?.({ stage: 'Writing flows', fraction: (writtenCount += batch.length) / flowCount });
    }
  }
  await replaceFile(path, async (temporaryPath) => {
    if (format !== 'parquet')
      return pipeline(formatFlowRows(readBatches, format, fields), fs.createWriteStream(temporaryPath));
    await writeParquetBatches(temporaryPath, async (add) => {
      for await (const batch of readBatches()) await add(batch);
    });
  });
  return writtenCount;
}

/** Returns the number of flows written. */
export function runExportFlowsJob(input: ExportInput, jobContext: JobContext = {}): Promise<number> {
  return withWorkspace(input.workspace, ({ flows }) => exportFlows(flows, input, jobContext));
}
