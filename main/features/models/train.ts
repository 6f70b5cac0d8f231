import { trainModel, type TrainOptions } from '../../detection/training/train.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { listModels, type StoredModel } from '../../storage/model-registry.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { registerTrainedModel } from './register.ts';
import { readTrainingData, type TrainingDataRequest } from './training-data.ts';

export interface TrainInput extends TrainingDataRequest, Pick<TrainOptions, 'kind' | 'seed' | 'settings' | 'validate'> {
  name: string;
}

export function runTrainModelJob(input: TrainInput, jobContext: JobContext): Promise<StoredModel> {
  const { name, kind, seed, settings, validate } = input;
  return withWorkspace(input.workspace, async (workspace) => {
    const { table, options, notes } = await readTrainingData(workspace, input, jobContext);
    for (const note of notes) jobContext.onWarning?.(note);
    const model = await trainModel(table, { ...options, kind, seed, settings, validate, ...jobContext });
    jobContext.onProgress?.({ stage: 'Saving the model' });
    const earlierIds = listModels(workspace.db).map(({ id }) => id);
    const stored = await registerTrainedModel(workspace, model, { name, origin: 'trained' });
    if (earlierIds.includes(stored.id))
      jobContext.onWarning?.(`The result is identical to the model ${stored.name}, so no model was added.`);
    return stored;
  });
}
