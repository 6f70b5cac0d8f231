import { findColumn } from '../../ingest/tables/whole-table.ts';
import { createPool } from '../../ml/active/pool.ts';
import { replayLabelling, type ReplayOptions } from '../../ml/active/replay.ts';
import { STRATEGIES, type StrategyName } from '../../ml/active/strategies.ts';
import { validateSettings } from '../../ml/classifier.ts';
import { createIndexRange, gatherValues, selectMatrixRows } from '../../ml/dataset.ts';
import { computeScores } from '../../ml/evaluation/scores.ts';
import type { Feature, Matrix } from '../../ml/learner.ts';
import { appendContextFeatures } from './context/context-features.ts';
import { CONTEXT_FEATURES } from './context/host-time-slots.ts';
import { extractTraffic, listAvailableColumns } from './context/traffic.ts';
import { buildFeatureMatrix } from './features.ts';
import { encodeByClassName, encodeLabels, getColumnAsText, type LabelledTable } from './labelled-table.ts';
import type { TrainingSet } from './training-set.ts';

export interface SimulateOptions extends Omit<ReplayOptions, 'strategy'> {
  strategies: StrategyName[];
}

/** A point on a strategy's learning curve. */
export interface CurvePoint {
  strategy: StrategyName;
  labelCount: number;
  accuracy: number;
  macroF1: number;
  /** How many classes have a label so far. */
  classesFound: number;
}

/** Feature matrices of both tables, with host context if both have the columns for it. */
function buildSimulationMatrices(
  { inputs, target }: TrainingSet,
  test: LabelledTable,
): { features: Feature[]; x: Matrix; testX: Matrix } {
  const { features, x, traffic } = target.examples;
  const withoutContext = { features, x, testX: buildFeatureMatrix(test.batch, inputs) };
  if (!traffic) return withoutContext;
  const testTraffic = extractTraffic(test.batch);
  const known = listAvailableColumns(testTraffic);
  if (!['start', ...listAvailableColumns(traffic)].every((name) => known.includes(name))) return withoutContext;
  return {
    features: [...features, ...CONTEXT_FEATURES],
    x: appendContextFeatures(x, traffic),
    testX: appendContextFeatures(withoutContext.testX, testTraffic),
  };
}

/** The test table's labelled rows. Classes that only it has come last, and can only count as errors. */
function encodeTestLabels(
  { target }: TrainingSet,
  test: LabelledTable,
): { classes: string[]; rows: Int32Array; y: Uint16Array } {
  const column = findColumn(test.columns, target.header);
  const found = encodeLabels(test.batch, column).classes;
  const modelCodes = encodeByClassName(
    { codes: createIndexRange(found.length), values: found },
    target.examples.classes,
  );
  if (modelCodes.every((code) => code < 0))
    throw new Error(`${test.name} has none of the classes to be learnt in ${column.header}`);
  const classes = [...target.examples.classes, ...found.filter((_, index) => modelCodes[index] < 0)];
  const codes = encodeByClassName(getColumnAsText(test.batch, column.key), classes);
  const rows = createIndexRange(codes.length).filter((row) => codes[row] >= 0);
  return { classes, rows, y: new Uint16Array(gatherValues(codes, rows)) };
}

/** Replays the training set's labels through each query strategy, and scores each round's model on `test`. */
export async function* simulateActiveLearning(
  trainingSet: TrainingSet,
  test: LabelledTable,
  options: SimulateOptions,
): AsyncGenerator<CurvePoint> {
  const { strategies, kind, settings } = options;
  await validateSettings(
    strategies.map((strategy) => kind ?? STRATEGIES[strategy].kind),
    settings,
  );
  const { classes, rows, y } = encodeTestLabels(trainingSet, test);
  const { features, x, testX } = buildSimulationMatrices(trainingSet, test);
  const pool = createPool(features, x);
  const scored = selectMatrixRows(testX, rows);
  const oracle = (row: number): number => trainingSet.target.examples.y[row];
  for (const strategy of strategies) {
    for await (const { labels, probabilities } of replayLabelling(pool, classes, oracle, scored, {
      ...options,
      strategy,
    })) {
      const { accuracy, macroF1 } = computeScores(probabilities, y, classes, []);
      yield { strategy, labelCount: labels.length, accuracy, macroF1, classesFound: new Set(labels).size };
    }
  }
}
