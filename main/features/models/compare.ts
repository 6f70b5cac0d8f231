import { compareModelKinds, type CompareOptions } from '../../detection/training/compare.ts';
import { buildTrainingSet } from '../../detection/training/training-set.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { addComparison } from './comparisons.ts';
import { readTrainingData, type TrainingDataRequest } from './training-data.ts';

export type CompareInput = TrainingDataRequest & Pick<CompareOptions, 'kinds' | 'folds' | 'seed'>;

export function runCompareModelsJob(input: CompareInput, jobContext: JobContext): Promise<number> {
  const { kinds, folds, seed } = input;
  return withWorkspace(input.workspace, async (workspace) => {
    const { table, options, notes } = await readTrainingData(workspace, input, jobContext);
    for (const note of notes) jobContext.onWarning?.(note);
    const trainingSet = buildTrainingSet(table, options);
    const results = await compareModelKinds(trainingSet, { kinds, folds, seed, split: 'both', ...jobContext });
    const comparison = { source: table.name, target: trainingSet.target.header, groupedBy: trainingSet.groupedBy };
    return addComparison(workspace.db, comparison, results).result;
  });
}
