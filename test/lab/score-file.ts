import { createDetector } from '../../main/detection/detector.ts';
import type { FlowBatch } from '../../main/shared/flows/batch.ts';
import { readFlowFile, type Row } from '../support/flow-rows.ts';
import { scoreRows } from '../support/scan.ts';

const RECORD_NUMBER_COLUMNS = ['start', 'duration', 'proto', 'src_port', 'dst_port', 'packets', 'bytes'].concat(
  ['src', 'dst'].flatMap((side) => [`${side}_packets`, `${side}_bytes`]),
);

/** Retains only the columns that a flow exporter provides. */
export function reduceToFlowRecords({ length, numbers, texts: { src_ip, dst_ip, byte_basis } }: FlowBatch): FlowBatch {
  const retainedColumns = Object.fromEntries(RECORD_NUMBER_COLUMNS.map((name) => [name, numbers[name]]));
  return { length, numbers: retainedColumns, texts: { src_ip, dst_ip, byte_basis }, lists: {} };
}

/** Returns a file's flows with their scores. Like `scan`, it reads only the columns that the analyzers require. */
export async function scoreFile(file: string, transformBatch = (batch: FlowBatch) => batch): Promise<Row[]> {
  const { batches } = await readFlowFile(file, { requiredColumns: createDetector().requiredColumns });
  return scoreRows(batches.map(transformBatch));
}
