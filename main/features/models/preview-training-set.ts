import type { FeatureExclusion } from '../../detection/training/leak-guard.ts';
import type { StageCard } from '../../detection/training/model.ts';
import { buildTrainingSet, type TrainingTarget } from '../../detection/training/training-set.ts';
import { countRowsByClass } from '../../ml/dataset.ts';
import { formatError } from '../../shared/errors.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { readTrainingData, type TrainingData, type TrainingDataRequest } from './training-data.ts';

export interface TrainingSetOutline {
  stages: Pick<StageCard, 'target' | 'classes' | 'mergedSpellings'>[];
  /** The headers of the columns that the model would read. */
  features: string[];
  excludedFeatures: FeatureExclusion[];
  groupedBy: string;
}

/** If the options are invalid for the table, it still has the headers, so that the user can choose again. */
export type TrainingSetPreview = { headers: string[]; target: string; notes: string[] } & (
  { outline: TrainingSetOutline } | { problem: string }
);

function outlineStage({
  header,
  mergedSpellings,
  examples: { classes, y },
}: TrainingTarget): TrainingSetOutline['stages'][number] {
  const counts = countRowsByClass(y, classes.length);
  return {
    target: header,
    mergedSpellings,
    classes: classes.map((name, label) => ({ name, rowCount: counts[label] })),
  };
}

function outlineTrainingSet({ table, options }: TrainingData): TrainingSetOutline {
  const { inputs, excludedFeatures, groupedBy, target, category } = buildTrainingSet(table, options);
  const keys = new Set(inputs.map(({ key }) => key));
  const features = table.columns.flatMap(({ key, header }) => (keys.has(key) ? header : []));
  return { stages: [target].concat(category ?? []).map(outlineStage), features, excludedFeatures, groupedBy };
}

export async function runPreviewTrainingSetJob(request: TrainingDataRequest): Promise<TrainingSetPreview> {
  const read = await withWorkspace(request.workspace, (workspace) => readTrainingData(workspace, request, {}));
  const headers = read.table.columns.map(({ header }) => header);
  const common = { headers, target: read.options.target, notes: read.notes };
  try {
    return { ...common, outline: outlineTrainingSet(read) };
  } catch (error) {
    return { ...common, problem: formatError(error) };
  }
}
