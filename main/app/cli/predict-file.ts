import path from 'node:path';
import type { Model } from '../../detection/training/model.ts';
import { predictBatch } from '../../detection/training/predict.ts';
import { readTableForModel } from '../../detection/training/read-labelled.ts';
import type { Table } from '../../ingest/tables/whole-table.ts';
import { type ReadFlags, resolveReadOptions } from './options/reading.ts';
import { printIngestStats } from './output/ingest-stats.ts';
import { printToStderr } from './output/terminal.ts';

/**
 * Reads a table, prints its ingest statistics, and returns each stage's probabilities. `labelColumns` are read as text.
 */
export async function predictFile(
  model: Model,
  file: string,
  flags: ReadFlags,
  labelColumns: string[] = [],
): Promise<{ table: Table; probabilities: Float32Array[] }> {
  const table = await readTableForModel(file, model, {
    ...(await resolveReadOptions(flags)),
    textColumns: labelColumns,
  });
  printIngestStats(path.basename(file), table.ingestStats);
  const { probabilities, lacksContext } = await predictBatch(model, table.batch);
  if (lacksContext)
    printToStderr(
      '  warning: it lacks the addresses, times or counts for host context, so each flow is classified alone',
    );
  return { table, probabilities };
}
