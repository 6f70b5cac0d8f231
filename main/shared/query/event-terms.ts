import { isEventField } from './fields.ts';
import type { Query, Term } from './tree.ts';

export type ComparisonTerm = Extract<Term, { kind: 'compare' }>;

/**
 * Groups the comparisons among an AND's `parts` by event field. One value must pass a whole group, or a flow with the
 * statuses 200 and 500 would match `http_status:400..499`.
 */
export function groupEventComparisons(parts: Query[]): (Query | ComparisonTerm[])[] {
  const isEventComparison = (part: Query): part is ComparisonTerm =>
    part.kind === 'compare' && isEventField(part.field);
  const groups = Map.groupBy(parts.filter(isEventComparison), ({ field }) => field);
  return [...parts.filter((part) => !isEventComparison(part)), ...groups.values()];
}
