import fs from 'node:fs';
import { LABEL_COLUMN_NAME, toSnakeCase } from '../../detection/training/leak-guard.ts';
import { createFlowRowWriter, FLOW_ROW_COLUMNS } from '../../ingest/flow-row-writer.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { getNumber } from '../../shared/flows/batch.ts';
import { formatCsvLine } from '../../shared/format/csv.ts';
import type { Database } from '../../storage/database.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { readSnapshotBatch } from './snapshots.ts';
import { isTrainableColumn } from './training.ts';
import { labelTriageDecisions } from './triage.ts';

/** The columns ahead of the flow's own. */
export const LABEL_HEADERS = {
  task: 'label_task',
  class: 'label',
  how: 'label_how',
  analyst: 'label_by',
  at: 'label_at',
  audit: 'label_audit',
  /** The flow's `record_number` in its source. It needs its own column, because readers renumber rows. */
  record: 'label_record',
};

type Row = Record<Exclude<keyof typeof LABEL_HEADERS, 'at' | 'record'>, string> & { at: number; snapshotId: number };

/** Writes every active label with its flow's features, and returns the label count. */
export async function exportLabels(db: Database, file: string): Promise<number> {
  assertReplaceable(file, 'labels');
  const labels = db
    .prepare<[], Row>(
      `SELECT copy_id AS snapshotId, task, class, iif(twin_of IS NULL, how, 'twin') AS how, analyst, at, iif(audit, 'yes', 'no') AS audit
       FROM standing_labels WHERE answer = 'label' ORDER BY id`,
    )
    .all();
  const batch = readSnapshotBatch(db, labels);
  const isExtraFeature = (key: string): boolean =>
    isTrainableColumn(key) && !FLOW_ROW_COLUMNS.includes(key) && !LABEL_COLUMN_NAME.test(toSnakeCase(key));
  const write = createFlowRowWriter('csv', {
    extraColumns: ['file', ...Object.keys({ ...batch.numbers, ...batch.texts }).filter(isExtraFeature)],
  });
  const formatLine = (cells: string[], rows: number[]): string =>
    `${formatCsvLine(cells).trimEnd()},${[...write(batch, rows)].join('')}`;
  function* generateLines(): Generator<string> {
    yield formatLine(Object.values(LABEL_HEADERS), []);
    for (const [row, { task, class: name, how, analyst, at, audit }] of labels.entries()) {
      const record = String(getNumber(batch.numbers.record_number, row) ?? '');
      yield formatLine([task, name, how, analyst, new Date(at / 1000).toISOString(), audit, record], [row]);
    }
  }
  await replaceFile(file, (temporaryPath) => fs.promises.writeFile(temporaryPath, generateLines()));
  return labels.length;
}

export function runExportLabelsJob({ workspace, file }: { workspace: string; file: string }): Promise<number> {
  return withWorkspace(workspace, async (opened) => {
    await labelTriageDecisions(opened);
    return exportLabels(opened.db, file);
  });
}
