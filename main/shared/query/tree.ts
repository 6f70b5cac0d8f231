export type Comparison = '<' | '<=' | '>' | '>=';

/** A predicate on one stored field. Numbers are in the field's unit. A missing value never matches. */
export type Term =
  /** Text matches case-insensitively. Addresses are in canonical form. */
  | { kind: 'is'; field: string; values: (string | number)[] }
  /** `*` is any text and `?` any one character; a backslash makes the next character literal. Any letter case. */
  | { kind: 'like'; field: string; pattern: string }
  | { kind: 'within'; field: string; cidr: string }
  | { kind: 'compare'; field: string; comparison: Comparison; value: number }
  | { kind: 'exists'; field: string };

/** A parsed query. Units, relative times and either-side fields are already resolved. */
export type Query = Term | { kind: 'and' | 'or'; of: Query[] } | { kind: 'not'; of: Query };

export const MATCH_ALL: Query = { kind: 'and', of: [] };

function combineQueries(kind: 'and' | 'or', queries: Query[]): Query {
  const of = queries.flatMap((query) => (query.kind === kind ? query.of : [query]));
  return of.length === 1 ? of[0] : { kind, of };
}

export function matchAll(...queries: Query[]): Query {
  return combineQueries('and', queries);
}

export function matchAny(...queries: Query[]): Query {
  return combineQueries('or', queries);
}

export function negateQuery(query: Query): Query {
  return { kind: 'not', of: query };
}

/** Matches flows whose `field` equals `value`, or any element of it. Null matches a missing value. */
export function matchValue(field: string, value: string | number | (string | number)[] | null): Query {
  return value === null ? negateQuery({ kind: 'exists', field }) : { kind: 'is', field, values: [value].flat() };
}

export function matchComparison(field: string, comparison: Comparison, value: number): Query {
  return { kind: 'compare', field, comparison, value };
}

/** Flows that start from `from` up to, but not at, `to`, in microseconds since 1970. Either end may be open. */
export function matchTimeRange({ from, to }: { from?: number | null; to?: number | null }): Query {
  return matchAll(
    from == null ? MATCH_ALL : matchComparison('start', '>=', from),
    to == null ? MATCH_ALL : matchComparison('start', '<', to),
  );
}

/** Merges the `is` terms of an OR by field, so that a store evaluates one clause for each field. */
export function mergeEqualityTerms(parts: Query[]): Query[] {
  const lists = Map.groupBy(
    parts.flatMap((part) => (part.kind === 'is' ? part : [])),
    ({ field }) => field,
  );
  const merged = [...lists].map(([field, terms]): Query => ({
    kind: 'is',
    field,
    values: terms.flatMap(({ values }) => values),
  }));
  return [...merged, ...parts.filter((part) => part.kind !== 'is')];
}
