import type { OverviewRequest } from '../../../main/features/overview/overview.ts';
import { formatBytes, pluralize, toTitle } from '../../../main/shared/format/format.ts';

export type Measure = OverviewRequest['measure'];

/** The query for the flows that the overview counts. */
export const FLAGGED_QUERY = 'NOT verdict:benign';

export function formatAmount(amount: number, measure: Measure): string {
  return measure === 'bytes' ? formatBytes(amount) : pluralize(amount, 'flow');
}

export function formatCategory(category: string | null): string {
  return category === null ? 'Not estimated' : toTitle(category);
}

/** Sums the measure by key, largest first. */
export function sumByKey<Item extends Record<Measure, number | null>, Key>(
  items: Item[],
  measure: Measure,
  getKey: (item: Item) => Key,
): [Key, number][] {
  const totals = new Map<Key, number>();
  for (const item of items) totals.set(getKey(item), (totals.get(getKey(item)) ?? 0) + (item[measure] ?? 0));
  return [...totals].sort((a, b) => b[1] - a[1]);
}
