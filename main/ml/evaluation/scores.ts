import { computeMean } from '../../shared/sums.ts';
import { argmaxRows } from '../probabilities.ts';
import { computeCurves, type RankingCurves } from './curves.ts';

/** One class against the rest. */
export interface ClassScores {
  name: string;
  rowCount: number;
  precision: number;
  recall: number;
  f1: number;
  kappa: number;
  falsePositiveRate: number;
  falseNegativeRate: number;
  curves: RankingCurves | null;
}

/** Macro metrics are unweighted means over the classes that occur or are predicted. */
export interface Scores {
  rowCount: number;
  accuracy: number;
  macroPrecision: number;
  macroRecall: number;
  macroF1: number;
  kappa: number;
  /** The mean over the classes that have curves. */
  auc: number | null;
  /** The mean squared error of the probabilities, halved so that for two classes it is the Brier score. */
  mse: number;
  /** Binary metrics of flagged against not flagged. Null unless there are classes of both kinds. */
  detection: (ClassScores & { accuracy: number }) | null;
  classes: ClassScores[];
  /** Rows are true classes, and columns predicted ones. */
  confusion: number[][];
}

/** The sample standard deviation; 0 for one value. */
export function computeStandardDeviation(values: number[]): number {
  const mean = computeMean(values);
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / Math.max(1, values.length - 1));
}

const divideOrZero = (numerator: number, denominator: number): number =>
  denominator > 0 ? numerator / denominator : 0;

function sumCells(confusion: number[][], isIncluded: (actual: number, predicted: number) => boolean): number {
  let sum = 0;
  confusion.forEach((row, actual) =>
    row.forEach((count, predicted) => (sum += isIncluded(actual, predicted) ? count : 0)),
  );
  return sum;
}

function scoreOneVsRest(
  name: string,
  positiveClasses: number[],
  y: Uint16Array,
  probabilities: Float32Array,
  confusion: number[][],
): ClassScores {
  const isPositive = confusion.map((_, label) => positiveClasses.includes(label));
  const truePositives = sumCells(confusion, (actual, predicted) => isPositive[actual] && isPositive[predicted]);
  const rowCount = sumCells(confusion, (actual) => isPositive[actual]);
  const predictedCount = sumCells(confusion, (_, predicted) => isPositive[predicted]);
  const scores = new Float32Array(y.length);
  for (const label of positiveClasses)
    for (let row = 0; row < y.length; row++) scores[row] += probabilities[row * isPositive.length + label];
  return {
    name,
    rowCount,
    precision: divideOrZero(truePositives, predictedCount),
    recall: divideOrZero(truePositives, rowCount),
    f1: divideOrZero(2 * truePositives, rowCount + predictedCount),
    kappa: divideOrZero(
      2 * (truePositives * y.length - rowCount * predictedCount),
      (rowCount + predictedCount) * y.length - 2 * rowCount * predictedCount,
    ),
    falsePositiveRate: divideOrZero(predictedCount - truePositives, y.length - rowCount),
    falseNegativeRate: divideOrZero(rowCount - truePositives, rowCount),
    curves: computeCurves(scores, (row) => isPositive[y[row]]),
  };
}

/** Evaluates `probabilities` against the labels `y`. `flaggedClasses` lists the classes that count as a detection. */
export function computeScores(
  probabilities: Float32Array,
  y: Uint16Array,
  classNames: string[],
  flaggedClasses: number[] = [],
): Scores {
  const confusion = classNames.map(() => classNames.map(() => 0));
  argmaxRows(probabilities, classNames.length).forEach((predicted, row) => confusion[y[row]][predicted]++);
  const classes = classNames.map((name, label) => scoreOneVsRest(name, [label], y, probabilities, confusion));
  const predictedCounts = classNames.map((_, label) => confusion.reduce((sum, row) => sum + row[label], 0));
  const presentClasses = classes.filter(({ rowCount }, label) => rowCount + predictedCounts[label] > 0);
  const accuracy = sumCells(confusion, (actual, predicted) => actual === predicted) / y.length;
  const expectedAgreement =
    classes.reduce((sum, { rowCount }, label) => sum + rowCount * predictedCounts[label], 0) / y.length ** 2;
  const aucs = classes.flatMap(({ curves }) => curves?.auc ?? []);
  const getOneHotValue = (index: number): number =>
    Number(y[Math.floor(index / classNames.length)] === index % classNames.length);
  const correctDetectionCount = sumCells(
    confusion,
    (actual, predicted) => flaggedClasses.includes(actual) === flaggedClasses.includes(predicted),
  );
  const hasDetectionScores = flaggedClasses.length > 0 && flaggedClasses.length < classNames.length;
  return {
    rowCount: y.length,
    accuracy,
    macroPrecision: computeMean(presentClasses.map(({ precision }) => precision)),
    macroRecall: computeMean(presentClasses.map(({ recall }) => recall)),
    macroF1: computeMean(presentClasses.map(({ f1 }) => f1)),
    kappa: divideOrZero(accuracy - expectedAgreement, 1 - expectedAgreement),
    auc: aucs.length > 0 ? computeMean(aucs) : null,
    mse:
      probabilities.reduce((sum, probability, index) => sum + (probability - getOneHotValue(index)) ** 2, 0) /
      (2 * y.length),
    detection: hasDetectionScores
      ? {
          ...scoreOneVsRest('Flagged', flaggedClasses, y, probabilities, confusion),
          accuracy: correctDetectionCount / y.length,
        }
      : null,
    classes,
    confusion,
  };
}
