import type { LabelledTable } from '../../detection/training/labelled-table.ts';
import { readLabelledTables } from '../../detection/training/read-labelled.ts';
import { type CurvePoint, simulateActiveLearning } from '../../detection/training/simulate.ts';
import { buildTrainingSet } from '../../detection/training/training-set.ts';
import { filterRows } from '../../ingest/column-operations.ts';
import type { StrategyName } from '../../ml/active/strategies.ts';
import type { ModelKind } from '../../ml/kinds.ts';
import { Random } from '../../ml/random.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { STRATEGY_TITLES } from '../../shared/api/labels.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { listIngestNotes } from '../models/index.ts';

export interface SimulateInput {
  file: string;
  /** Without one, a random part of `file` is kept for the test. */
  testFile?: string;
  target: string;
  budget: number;
  strategy: StrategyName;
  kind?: ModelKind;
}

const TEST_FRACTION = 0.3;

function splitTrainTest(table: LabelledTable): LabelledTable[] {
  const random = new Random(1);
  const isTest = Array.from({ length: table.batch.length }, () => random.next() < TEST_FRACTION);
  return [false, true].map((side) => ({ ...table, batch: filterRows(table.batch, (row) => isTest[row] === side) }));
}

export async function runSimulateLabellingJob(
  { file, testFile, target, budget, strategy, kind }: SimulateInput,
  jobContext: JobContext,
): Promise<CurvePoint[]> {
  const onRead = (name: string, stats: IngestStats): void => {
    for (const note of listIngestNotes(name, stats)) jobContext.onWarning?.(note);
  };
  const table = await readLabelledTables([file], { textColumns: [target], onRead });
  const [pool, testPart] = testFile ? [table] : splitTrainTest(table);
  // Under a random split, train and test rows share host context, which would inflate every score.
  const trainingSet = buildTrainingSet(pool, { target, context: testFile !== undefined });
  const textColumns = [target, ...trainingSet.inputs.filter((input) => input.categories).map(({ name }) => name)];
  const test = testFile ? await readLabelledTables([testFile], { textColumns, onRead }) : testPart;
  const points: CurvePoint[] = [];
  for await (const point of simulateActiveLearning(trainingSet, test, {
    strategies: [strategy],
    kind,
    budget,
    seed: 1,
  })) {
    jobContext.onProgress?.({ stage: STRATEGY_TITLES[strategy], fraction: point.labelCount / budget });
    points.push(point);
  }
  return points;
}
