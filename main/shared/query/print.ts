import { PROTOCOL_NAMES } from '../flows/protocols.ts';
import { formatIsoTime } from '../format/time.ts';
import { findField } from './fields.ts';
import { tokenize } from './tokens.ts';
import { matchValue, negateQuery, type Query } from './tree.ts';

const UNQUOTED_VALUE = /^(?!(and|or|not)$)[\w*?][\w.:/@*?+-]*$/i;

function quoteIfNeeded(escaped: string): string {
  return UNQUOTED_VALUE.test(escaped) ? escaped : `"${escaped.replaceAll('"', '\\"')}"`;
}

/** Formats and escapes `value` so that it parses back as a literal. */
export function printValue(field: string, value: string | number): string {
  if (typeof value === 'string')
    return value.startsWith('::') && !/[^\da-f:]/.test(value) ? value : quoteIfNeeded(value.replace(/[\\*?]/g, '\\$&'));
  const unit = findField(field)?.unit;
  if (unit === 'epoch-us') return formatIsoTime(value);
  if (unit === 'us') return value % 1e6 === 0 ? `${value / 1e6}s` : `${value}us`;
  return (field === 'proto' && PROTOCOL_NAMES.get(value)?.toLowerCase()) || String(value);
}

function printWithParentheses(query: Query, kinds: Query['kind'][]): string {
  return kinds.includes(query.kind) ? `(${printQuery(query)})` : printQuery(query);
}

/** Text that parses back to a query of the same meaning. */
export function printQuery(query: Query): string {
  switch (query.kind) {
    case 'and':
      return query.of.map((part) => printWithParentheses(part, ['or'])).join(' AND ') || '*';
    case 'or':
      return query.of.map(printQuery).join(' OR ') || 'NOT *';
    case 'not':
      return `NOT ${printWithParentheses(query.of, ['and', 'or'])}`;
    case 'is': {
      const values = query.values.map((value) => printValue(query.field, value));
      return values.length === 0
        ? 'NOT *'
        : `${query.field}:${values.length === 1 ? values[0] : `[${values.join(', ')}]`}`;
    }
    case 'like':
      return `${query.field}:${quoteIfNeeded(query.pattern)}`;
    case 'within':
      return `${query.field}:${query.cidr}`;
    case 'compare':
      return `${query.field}${query.comparison}${printValue(query.field, query.value)}`;
    case 'exists':
      return `${query.field}:*`;
  }
}

/** Query text that matches, or excludes, the flows with this value. Null is a missing value. */
export function printEqualityTerm(field: string, value: string | number | null, { exclude = false } = {}): string {
  const term = matchValue(field, value);
  return printQuery(exclude ? (term.kind === 'not' ? term.of : negateQuery(term)) : term);
}

/** Appends `AND term` to the query text, adding parentheses if needed. */
export function appendTerm(text: string, term: string): string {
  const trimmed = text.trim();
  if (trimmed === '' || trimmed === '*') return term;
  let depth = 0;
  const hasTopLevelOr = tokenize(trimmed).some(({ kind }) => {
    depth += Number(kind === 'open') - Number(kind === 'close');
    return kind === 'or' && depth === 0;
  });
  return `${hasTopLevelOr ? `(${trimmed})` : trimmed} AND ${term}`;
}
