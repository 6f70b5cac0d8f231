import { STRATEGIES } from '../../ml/active/strategies.ts';
import { fitClassifier, predictProbabilities } from '../../ml/classifier.ts';
import { createIndexRange, selectDatasetRows } from '../../ml/dataset.ts';
import type { Dataset } from '../../ml/learner.ts';
import { argmaxRows } from '../../ml/probabilities.ts';
import type { LabellingOptions } from './queue.ts';

/** Holdout accuracy, with its 95% interval, of the model trained on the first `labelCount` labels. */
export interface CurveStep {
  labelCount: number;
  accuracy: number;
  low: number;
  high: number;
}

export interface Curve {
  steps: CurveStep[];
  /** Whether the later half of the labels improved accuracy. `unclear` while the holdout set is too small. */
  trend: 'rising' | 'flat' | 'unclear';
}

const Z = 1.96;
const ONE_SIDED_Z = 1.645;
/** Labels have stopped helping when doubling them is unlikely to have gained this much. */
const MIN_USEFUL_GAIN = 0.05;
const MIN_LABELS_FOR_TREND = 20;

/** Wilson's score interval (1927). */
export function computeWilsonInterval(correctCount: number, totalCount: number): Omit<CurveStep, 'labelCount'> {
  const centre = (correctCount + Z ** 2 / 2) / (totalCount + Z ** 2);
  const halfWidth =
    (Z * Math.sqrt((correctCount * (totalCount - correctCount)) / totalCount + Z ** 2 / 4)) / (totalCount + Z ** 2);
  return {
    accuracy: correctCount / totalCount,
    low: Math.max(0, centre - halfWidth),
    high: Math.min(1, centre + halfWidth),
  };
}

/** A paired sign test on per-flow correctness: only flows on which the models disagree count. */
export function computeTrend(earlier: boolean[], later: boolean[]): Curve['trend'] {
  const won = later.filter((isCorrect, index) => isCorrect && !earlier[index]).length;
  const lost = later.filter((isCorrect, index) => !isCorrect && earlier[index]).length;
  const error = Math.sqrt(won + lost + 1);
  if (won - lost > error) return 'rising';
  return (won - lost + ONE_SIDED_Z * error) / later.length < MIN_USEFUL_GAIN ? 'flat' : 'unclear';
}

/** 1, 4, 8, 16, 24, 32, 48..., which stay fixed as labels are added, and then `labelCount`. */
function listCurveSizes(labelCount: number): number[] {
  const sizes = [1, 4, 8];
  for (let power = 16; power < labelCount; power *= 2) sizes.push(power, power * 1.5);
  return [...sizes.filter((size) => size < labelCount), labelCount];
}

/** Returns the cached predictions of the model trained on the first `size` labels, or calls `predict`. */
export type PredictionCache = (size: number, predict: () => Promise<Uint16Array>) => Promise<Uint16Array>;

/** Every step is scored on the whole current holdout set. */
export async function computeLearningCurve(
  training: Dataset,
  holdout: Dataset,
  options: LabellingOptions,
  getPredictions: PredictionCache,
): Promise<Curve> {
  const { strategy = 'default', kind = STRATEGIES[strategy].kind } = options;
  const labelCount = training.x.rowCount;
  if (labelCount === 0 || holdout.x.rowCount === 0 || training.features.length === 0)
    return { steps: [], trend: 'unclear' };
  const sizes = listCurveSizes(labelCount);
  const hits: boolean[][] = [];
  for (const size of sizes) {
    const predicted = await getPredictions(size, async () => {
      const first = selectDatasetRows(training, createIndexRange(size));
      if (new Set(first.y).size < 2) return holdout.y.map(() => first.y[0]);
      return argmaxRows(
        await predictProbabilities(await fitClassifier(first, { kind, seed: 1 }), holdout.x),
        holdout.classes.length,
      );
    });
    hits.push(Array.from(holdout.y, (truth, row) => predicted[row] === truth));
  }
  const half = sizes.findLastIndex((size) => size <= labelCount / 2);
  return {
    steps: hits.map((isCorrect, index) => ({
      labelCount: sizes[index],
      ...computeWilsonInterval(isCorrect.filter(Boolean).length, isCorrect.length),
    })),
    trend: labelCount < MIN_LABELS_FOR_TREND ? 'unclear' : computeTrend(hits[half], hits[hits.length - 1]),
  };
}
