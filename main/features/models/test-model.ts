import path from 'node:path';
import { loadModel } from '../../detection/training/model-io.ts';
import { predictBatch, scoreStages } from '../../detection/training/predict.ts';
import { readTableForModel } from '../../detection/training/read-labelled.ts';
import type { Scores } from '../../ml/evaluation/scores.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { listIngestNotes } from './training-data.ts';

export interface ModelTestResult {
  source: string;
  /** For each stage whose labels the table has. */
  stages: Scores[];
  notes: string[];
}

/** Scores a model against a labelled table that has the columns it was trained on. */
export async function runTestModelJob(
  { modelFile, file }: { modelFile: string; file: string },
  jobContext: JobContext,
): Promise<ModelTestResult> {
  const model = await loadModel(modelFile);
  const source = path.basename(file);
  const [{ target }] = model.card.stages;
  jobContext.onProgress?.({ stage: `Scoring ${source}` });
  const table = await readTableForModel(file, model, { textColumns: [target] });
  const { probabilities, lacksContext } = await predictBatch(model, table.batch);
  const notes = listIngestNotes(source, table.ingestStats);
  for (const note of notes) jobContext.onWarning?.(note);
  if (lacksContext) notes.push(`${source} lacks the addresses, times or counts for host context.`);
  if (model.card.source.split(', ').includes(source)) {
    notes.push(`The model was trained on a file called ${source}. Scores on its own training rows prove nothing.`);
  }
  return { source, stages: scoreStages(model, table, probabilities), notes };
}
