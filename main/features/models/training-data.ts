import type { LabelledTable } from '../../detection/training/labelled-table.ts';
import { LABEL_COLUMN_NAME, toSnakeCase } from '../../detection/training/leak-guard.ts';
import { readLabelledTables } from '../../detection/training/read-labelled.ts';
import type { TrainingSetOptions } from '../../detection/training/training-set.ts';
import { previewTable } from '../../ingest/tables/preview.ts';
import { findColumn } from '../../ingest/tables/whole-table.ts';
import type { JobContext } from '../../platform/job-context.ts';
import type { LabelTask } from '../../shared/api/labels.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { pluralize } from '../../shared/format/format.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { LABEL_COLUMN, readLabelTable } from '../labels/index.ts';

/** The data to train on: labelled tables, or the workspace's labels for one task. */
export interface TrainingDataRequest extends Partial<TrainingSetOptions> {
  workspace: string;
  data: { files: string[] } | { task: LabelTask };
}

export interface TrainingData {
  table: LabelledTable;
  options: TrainingSetOptions;
  /** Skipped rows and warnings. */
  notes: string[];
}

export function listIngestNotes(name: string, { skipped, warnings }: IngestStats): string[] {
  const rows = skipped.map(({ reason, count }) => `skipped ${pluralize(count, 'row')}: ${reason}`);
  return [...rows, ...warnings].map((note) => `${name}: ${note}`);
}

/** The first column that is named like a label, or else the last. */
async function guessTargetColumn(file: string): Promise<string> {
  const { headers } = await previewTable(file);
  return headers.find((header) => LABEL_COLUMN_NAME.test(toSnakeCase(header))) ?? headers[headers.length - 1];
}

export async function readTrainingData(
  workspace: Workspace,
  request: TrainingDataRequest,
  jobContext: JobContext,
): Promise<TrainingData> {
  const { data, group, context, keep, drop } = request;
  const notes: string[] = [];
  const createResult = (table: LabelledTable, target: string): TrainingData => ({
    table,
    options: { target: findColumn(table.columns, target).header, group, context, keep, drop },
    notes,
  });
  jobContext.onProgress?.({ stage: 'Reading the labelled flows' });
  if ('task' in data) return createResult(await readLabelTable(workspace, data.task), LABEL_COLUMN);
  const target = request.target ?? (await guessTargetColumn(data.files[0]));
  const onRead = (name: string, stats: IngestStats): void => void notes.push(...listIngestNotes(name, stats));
  return createResult(
    await readLabelledTables(data.files, { textColumns: [target].concat(group ?? []), onRead }),
    target,
  );
}
