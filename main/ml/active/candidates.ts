import { gatherValues } from '../dataset.ts';
import type { Random } from '../random.ts';
import type { Pool } from './pool.ts';

/** Rows that may be queried, each with the number of pool rows that it represents. */
export interface Candidates {
  rows: Int32Array;
  counts: Float32Array;
}

/**
 * Returns one row per set of duplicates, omitting `excludedRows`. Duplicates of an excluded row are added only as
 * needed to reach `minCount`.
 */
export function findCandidateRows(
  { firstDuplicate }: Pool,
  excludedRows: Iterable<number>,
  minCount: number,
): Candidates {
  const isExcluded = new Uint8Array(firstDuplicate.length);
  const hasExcludedDuplicate = new Uint8Array(firstDuplicate.length);
  for (const row of excludedRows) isExcluded[row] = hasExcludedDuplicate[firstDuplicate[row]] = 1;
  const duplicateCounts = new Float32Array(firstDuplicate.length);
  const preferredRows: number[] = [];
  const fallbackRows: number[] = [];
  for (let row = 0; row < firstDuplicate.length; row++) {
    if (!isExcluded[row] && duplicateCounts[firstDuplicate[row]]++ === 0)
      (hasExcludedDuplicate[firstDuplicate[row]] ? fallbackRows : preferredRows).push(row);
  }
  const rows = new Int32Array(
    preferredRows.concat(fallbackRows.slice(0, Math.max(0, minCount - preferredRows.length))),
  );
  return { rows, counts: gatherValues(duplicateCounts, gatherValues(firstDuplicate, rows)) };
}

/** A weight so large that its row is effectively always sampled. */
export const ALWAYS_SAMPLED_WEIGHT = 1e20;

/**
 * Priority sampling (Duffield, Lund and Thorup, 2007): draws `limit` indexes in proportion to their positive `weights`.
 * Sums weighted by `inverseProbabilities` estimate sums over the population.
 */
export function drawPrioritySample(
  weights: Float32Array,
  limit: number,
  random: Random,
): { indexes: Int32Array; inverseProbabilities: Float32Array } {
  const priorities = new Float64Array(weights.length);
  for (let index = 0; index < priorities.length; index++) priorities[index] = weights[index] / (1 - random.next());
  const threshold = priorities.length > limit ? priorities.slice().sort()[priorities.length - limit - 1] : 0;
  const indexes: number[] = [];
  for (let index = 0; index < priorities.length; index++) if (priorities[index] > threshold) indexes.push(index);
  return {
    indexes: Int32Array.from(indexes),
    inverseProbabilities: gatherValues(weights, indexes).map((weight) => Math.max(1, threshold / weight)),
  };
}
