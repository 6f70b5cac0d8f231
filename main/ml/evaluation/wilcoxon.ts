import { computeSum } from '../../shared/sums.ts';

/**
 * The exact two-sided p-value of Wilcoxon's signed-rank test on paired scores, from all sign assignments. Zero
 * differences are dropped, and ties get their mean rank.
 */
export function computeWilcoxonPValue(first: number[], second: number[]): number {
  const differences = first
    .map((value, index) => Number((value - second[index]).toFixed(12)))
    .filter((value) => value !== 0);
  const magnitudes = differences.map(Math.abs).sort((a, b) => a - b);
  // Ranks are doubled, so that mean ranks stay integers.
  const ranks = differences.map(
    (value) => magnitudes.indexOf(Math.abs(value)) + magnitudes.lastIndexOf(Math.abs(value)) + 2,
  );
  const total = computeSum(ranks);
  const positiveRankSum = ranks.reduce((sum, rank, index) => sum + (differences[index] > 0 ? rank : 0), 0);
  const probabilities = new Float64Array(Math.min(positiveRankSum, total - positiveRankSum) + 1);
  probabilities[0] = 1;
  for (const rank of ranks) {
    for (let sum = probabilities.length - 1; sum >= 0; sum--)
      probabilities[sum] = (probabilities[sum] + (probabilities[sum - rank] ?? 0)) / 2;
  }
  return Math.min(1, 2 * computeSum(probabilities));
}
