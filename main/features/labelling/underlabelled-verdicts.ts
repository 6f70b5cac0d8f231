import type { QueryChoice } from '../../ml/active/round.ts';
import { VERDICT_TITLES, VERDICTS } from '../../shared/flows/verdicts.ts';
import { type FlowPool, getSampleKey } from './pool.ts';
import { TEST_INTERVAL } from './promotion-checks.ts';

const MAX_PER_ROUND = 2;
const RANDOM_STREAM = 2;

/**
 * Samples one flagged flow for each of the verdicts with the fewest labels. Uncertainty sampling never selects a class
 * that the model has not seen, and a candidate could not be tested on it.
 */
export function sampleUnderlabelledVerdicts(
  { pool, verdicts, ids }: FlowPool,
  answeredRows: number[],
  excludedRows: number[],
): QueryChoice[] {
  const answeredByVerdict = VERDICTS.map((): Set<number> => new Set());
  for (const row of answeredRows) answeredByVerdict[verdicts[row]]?.add(pool.firstDuplicate[row]);
  const needsLabels = VERDICTS.map(
    (verdict, index) => verdict !== 'benign' && answeredByVerdict[index].size < TEST_INTERVAL,
  );
  const excludedGroups = new Set(excludedRows.map((row) => pool.firstDuplicate[row]));
  const samples = new Map<number, { row: number; sampleKey: number }>();
  verdicts.forEach((verdict, row) => {
    if (!needsLabels[verdict] || pool.firstDuplicate[row] !== row || excludedGroups.has(row)) return;
    const sampleKey = getSampleKey(ids[row], RANDOM_STREAM);
    if (sampleKey < (samples.get(verdict)?.sampleKey ?? 1)) samples.set(verdict, { row, sampleKey });
  });
  return [...samples]
    .sort(([a], [b]) => answeredByVerdict[a].size - answeredByVerdict[b].size)
    .slice(0, MAX_PER_ROUND)
    .map(([verdict, { row }]) => {
      const text = `Its verdict is “${VERDICT_TITLES[VERDICTS[verdict]]}”, and few such flows have an answer`;
      return { row, reason: { type: 'suspected', text } };
    });
}
