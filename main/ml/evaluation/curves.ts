type Point = [x: number, y: number];

/** ROC and precision-recall curves of one class against the rest. */
export interface RankingCurves {
  auc: number;
  averagePrecision: number;
  /** False positive rate against true positive rate. */
  roc: Point[];
  /** Recall against precision. */
  precisionRecall: Point[];
}

/** The minimum Manhattan distance between consecutive points of a curve. */
const RESOLUTION = 0.01;

function appendPoint(curve: Point[], x: number, y: number, isLast: boolean): void {
  const [previousX, previousY] = curve[curve.length - 1];
  if (isLast || Math.abs(x - previousX) + Math.abs(y - previousY) >= RESOLUTION) curve.push([x, y]);
}

/** Returns null unless there are both positive and negative rows. */
export function computeCurves(scores: Float32Array, isPositive: (row: number) => boolean): RankingCurves | null {
  const positives = scores.filter((_, row) => isPositive(row)).sort();
  const negatives = scores.filter((_, row) => !isPositive(row)).sort();
  if (positives.length === 0 || positives.length === scores.length) return null;
  const curves: RankingCurves = { auc: 0, averagePrecision: 0, roc: [[0, 0]], precisionRecall: [[0, 1]] };
  let truePositives = 0;
  let falsePositives = 0;
  let recall = 0;
  let falsePositiveRate = 0;
  const peekScore = (sorted: Float32Array, consumedCount: number): number =>
    sorted[sorted.length - 1 - consumedCount] ?? -Infinity;
  while (truePositives + falsePositives < scores.length) {
    const threshold = Math.max(peekScore(positives, truePositives), peekScore(negatives, falsePositives));
    while (truePositives < positives.length && !(peekScore(positives, truePositives) < threshold)) truePositives++;
    while (falsePositives < negatives.length && !(peekScore(negatives, falsePositives) < threshold)) falsePositives++;
    const newRecall = truePositives / positives.length;
    const newFalsePositiveRate = falsePositives / negatives.length;
    const precision = truePositives / (truePositives + falsePositives);
    curves.auc += ((newFalsePositiveRate - falsePositiveRate) * (newRecall + recall)) / 2;
    curves.averagePrecision += (newRecall - recall) * precision;
    recall = newRecall;
    falsePositiveRate = newFalsePositiveRate;
    appendPoint(curves.roc, falsePositiveRate, recall, truePositives + falsePositives === scores.length);
    appendPoint(curves.precisionRecall, recall, precision, truePositives + falsePositives === scores.length);
  }
  return curves;
}
