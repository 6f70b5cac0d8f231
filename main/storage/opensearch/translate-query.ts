import { parseNetwork } from '../../shared/flows/addresses.ts';
import { type ComparisonTerm, groupEventComparisons } from '../../shared/query/event-terms.ts';
import { isEventField, requireStoredField } from '../../shared/query/fields.ts';
import { mergeEqualityTerms, type Query, type Term } from '../../shared/query/tree.ts';
import { isIndexedField } from './flow-records.ts';
import { buildAndQuery, buildNotQuery, buildOrQuery, buildTermsQuery } from './search.ts';

const RANGE_OPERATORS = { '<': 'lt', '<=': 'lte', '>': 'gt', '>=': 'gte' };

/** Maps a query field to its name in the verdict index. Throws if the field is not indexed. */
export function resolveIndexedField(queryField: string): string {
  const { name } = requireStoredField(queryField);
  if (!isIndexedField(name) && !isEventField(name))
    throw new Error(`On a cluster, ${name} cannot be searched, listed or grouped by. A flow’s details show it`);
  return name;
}

/** OpenSearch maps IPv4 into the IPv6 space, so IPv6 networks such as ::/0 must exclude it explicitly. */
export function buildCidrQuery(field: string, cidr: string): object {
  const network = parseNetwork(cidr)?.cidr;
  if (!network) throw new Error(`${cidr} is not a valid CIDR network`);
  const termQuery = { term: { [field]: network } };
  return network.includes(':')
    ? buildAndQuery(termQuery, buildNotQuery({ term: { [field]: '0.0.0.0/0' } }))
    : termQuery;
}

/** One range query, which a single value of a multi-valued field must satisfy. */
function translateComparisons(terms: ComparisonTerm[]): object {
  const bounds: Record<string, number> = {};
  for (const side of ['<', '>']) {
    const sign = side === '<' ? 1 : -1;
    const strictest = terms
      .filter(({ comparison }) => comparison.startsWith(side))
      .sort((a, b) => sign * (a.value - b.value) || a.comparison.length - b.comparison.length)
      .at(0);
    if (strictest) bounds[RANGE_OPERATORS[strictest.comparison]] = strictest.value;
  }
  return { range: { [resolveIndexedField(terms[0].field)]: bounds } };
}

function translateTerm(term: Term): object {
  const field = resolveIndexedField(term.field);
  const { type, choices } = requireStoredField(field);
  // Use the `folded` subfield, because the `case_insensitive` option folds ASCII only.
  const isCaseFolded = type === 'text' && !choices;
  switch (term.kind) {
    case 'exists':
      return { exists: { field } };
    case 'compare':
      return translateComparisons([term]);
    case 'within':
      return buildCidrQuery(`${field}.ip`, term.cidr);
    case 'like':
      return { wildcard: { [isCaseFolded ? `${field}.folded` : field]: { value: term.pattern.toLowerCase() } } };
    case 'is':
      return buildTermsQuery(
        isCaseFolded ? `${field}.folded` : field,
        term.values.map((value) => (type === 'number' ? Number(value) : String(value))),
      );
  }
}

/** Translates a parsed query to the OpenSearch query DSL. User input appears only as values. */
export function translateQuery(query: Query): object {
  if (query.kind === 'not') return buildNotQuery(translateQuery(query.of));
  if ('field' in query) return translateTerm(query);
  return query.kind === 'and'
    ? buildAndQuery(
        ...groupEventComparisons(query.of).map((part) =>
          Array.isArray(part) ? translateComparisons(part) : translateQuery(part),
        ),
      )
    : buildOrQuery(...mergeEqualityTerms(query.of).map(translateQuery));
}
