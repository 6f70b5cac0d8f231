import { matchColumn } from '../../ingest/tables/column-plan.ts';
import { findColumn } from '../../ingest/tables/whole-table.ts';
import { createIndexRange, gatherValues } from '../../ml/dataset.ts';
import { computeScores, type Scores } from '../../ml/evaluation/scores.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { listFlaggedClasses } from './class-mappings.ts';
import { extractTraffic } from './context/traffic.ts';
import { buildFeatureMatrix } from './features.ts';
import { encodeByClassName, encodeLabels, getColumnAsText, type LabelledTable } from './labelled-table.ts';
import type { Model } from './model.ts';
import { getContextTraffic, predictStage, type Stage } from './stage.ts';

export interface Predictions {
  /** For each stage, `rows × classes` probabilities. */
  probabilities: Float32Array[];
  /** True if the model was trained with host context and these flows lack the columns for it. */
  lacksContext: boolean;
}

export function usesTraffic({ contextClassifier, pooling }: Stage): boolean {
  return contextClassifier !== undefined || pooling !== undefined;
}

/** Throws when the batch lacks any of the model's features. */
export async function predictBatch({ inputs, stages }: Model, batch: FlowBatch): Promise<Predictions> {
  const flows = {
    x: buildFeatureMatrix(batch, inputs),
    traffic: stages.some(usesTraffic) ? extractTraffic(batch) : undefined,
  };
  const probabilities: Float32Array[] = [];
  for (const stage of stages) probabilities.push(await predictStage(stage, flows));
  return {
    probabilities,
    lacksContext: stages.some((stage) => stage.contextClassifier && !getContextTraffic(stage, flows)),
  };
}

/** Scores one stage's predictions against a table's labels. A class that the model never saw counts as errors. */
export function scoreStagePredictions(
  table: Omit<LabelledTable, 'name'>,
  target: string,
  stage: Stage,
  probabilities: Float32Array,
): Scores {
  const column = findColumn(table.columns, target);
  const { classes: tableClasses } = encodeLabels(table.batch, column);
  const modelCodes = encodeByClassName(
    { codes: createIndexRange(tableClasses.length), values: tableClasses },
    stage.classes,
  );
  if (modelCodes.every((code) => code < 0)) throw new Error(`${column.header} holds none of the model's classes`);
  const classes = [...stage.classes, ...tableClasses.filter((_, index) => modelCodes[index] < 0)];
  const codes = encodeByClassName(getColumnAsText(table.batch, column.key), classes);
  const rows = createIndexRange(codes.length).filter((row) => codes[row] >= 0);
  const classCount = stage.classes.length;
  const widened = new Float32Array(rows.length * classes.length);
  rows.forEach((row, index) =>
    widened.set(probabilities.subarray(row * classCount, (row + 1) * classCount), index * classes.length),
  );
  return computeScores(widened, new Uint16Array(gatherValues(codes, rows)), classes, listFlaggedClasses(classes));
}

/** The first stage's scores against `target`, and the second's if the table has its labels too. */
export function scoreStages(
  { card, stages }: Model,
  table: Omit<LabelledTable, 'name'>,
  probabilities: Float32Array[],
  target: string = card.stages[0].target,
): Scores[] {
  const later = card.stages.slice(1).flatMap((stage) => (matchColumn(table.columns, stage.target) ? stage.target : []));
  return [target, ...later].map((header, index) =>
    scoreStagePredictions(table, header, stages[index], probabilities[index]),
  );
}
