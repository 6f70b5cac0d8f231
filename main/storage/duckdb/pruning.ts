import type { Query } from '../../shared/query/tree.ts';
import type { Segment } from '../segments.ts';

function getFieldRange(segment: Segment, field: string): [low: number, high: number] | null {
  if (field === 'id') return [segment.firstId, segment.firstId + segment.length - 1];
  if (field === 'source') return [segment.sourceId, segment.sourceId];
  return field === 'start' ? [segment.firstStart ?? NaN, segment.lastStart ?? NaN] : null;
}

/** False when a segment's ids, source, times or flagged count rule out any match, so that its files need not be opened. */
export function mayMatch(segment: Segment, query: Query): boolean {
  if (query.kind === 'and') return query.of.every((part) => mayMatch(segment, part));
  if (query.kind === 'or') return query.of.some((part) => mayMatch(segment, part));
  if (query.kind !== 'is' && query.kind !== 'compare') return true;
  if (query.kind === 'is' && query.field === 'verdict' && segment.flagged === 0)
    return query.values.some((value) => String(value).toLowerCase() === 'benign');
  const range = getFieldRange(segment, query.field);
  if (!range) return true;
  const [low, high] = range;
  if (query.kind === 'is') return query.values.some((value) => Number(value) >= low && Number(value) <= high);
  return query.comparison.startsWith('<') ? low <= query.value : high >= query.value;
}
