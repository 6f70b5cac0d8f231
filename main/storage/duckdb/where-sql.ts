// Compiles a parsed query to a SQL condition over the columns of `relation.ts`. Every value is bound.
import { type Bind, quoteIdentifier } from '../../ingest/parquet/duckdb.ts';
import { parseNetwork, toAddressBytes } from '../../shared/flows/addresses.ts';
import { groupEventComparisons } from '../../shared/query/event-terms.ts';
import { isEventField, isExtraField, requireStoredField } from '../../shared/query/fields.ts';
import { mergeEqualityTerms, type Query, type Term } from '../../shared/query/tree.ts';

/** A longer list is bound as one value and joined, which skips no row groups but plans in constant time. */
const MAX_INLINE_VALUES = 64;

function toText(field: string): string {
  const column = quoteIdentifier(field);
  if (!isExtraField(field)) return `${column}::VARCHAR`;
  return `coalesce(${column}.text, regexp_replace(${column}.number::VARCHAR, '\\.0$', ''))`;
}

function toNumber(field: string): string {
  const column = quoteIdentifier(field);
  if (requireStoredField(field).type === 'number') return column;
  const parsed = `nullif(try_cast(${isExtraField(field) ? `${column}.text` : column} AS DOUBLE), 'NaN')`;
  return isExtraField(field) ? `coalesce(${column}.number, ${parsed})` : parsed;
}

function compileMembership(
  bind: Bind,
  operand: string,
  values: string[] | number[],
  wrap = (sql: string) => sql,
): string {
  if (values.length === 0) return 'false';
  if (values.length > MAX_INLINE_VALUES) return `${wrap(operand)} IN (SELECT ${wrap(`unnest(${bind(values)})`)})`;
  return `${wrap(operand)} IN (${values.map((value) => wrap(bind(value))).join()})`;
}

function compileEquality(bind: Bind, field: string, values: (string | number)[]): string {
  const column = quoteIdentifier(field);
  const { type, choices } = requireStoredField(field);
  const numbers = values.flatMap((value) => (value === '' || Number.isNaN(Number(value)) ? [] : Number(value)));
  const texts = values.map(String);
  const lower = (sql: string): string => `lower(${sql})`;
  if (isExtraField(field))
    return `${compileMembership(bind, `${column}.number`, numbers)} OR ${compileMembership(bind, `${column}.text`, texts, lower)}`;
  if (type === 'number') return compileMembership(bind, column, numbers);
  if (type !== 'address' && !choices) return compileMembership(bind, column, texts, lower);
  // These are stored in lower case, and a bare column can be tested against row group statistics and Bloom filters.
  const lowerCaseTexts = texts.map((text) => text.toLowerCase());
  return compileMembership(bind, column, lowerCaseTexts);
}

/** Uses a regular expression unless the only wildcards are at the ends: LIKE backtracks, and RE2 runs in linear time. */
function compileWildcard(bind: Bind, field: string, pattern: string): string {
  const tokens = Array.from(pattern.matchAll(/\\(.)|./gsu), ([token, escaped]) => ({
    token,
    literal: escaped ?? token,
  }));
  const translate = (anyText: string, anyCharacter: string, special: RegExp): string =>
    tokens
      .map(({ token, literal }) =>
        token === '*' ? anyText : token === '?' ? anyCharacter : literal.replace(special, '\\$&'),
      )
      .join('');
  const text = `lower(${toText(field)})`;
  if (tokens.slice(1, -1).some(({ token }) => token === '*'))
    return `regexp_full_match(${text}, lower(${bind(translate('.*', '.', /[$()*+.?[\\\]^{|}]/))}), 's')`;
  const like = translate('%', '_', /[%_\\]/);
  return `${text} LIKE lower(${bind(like)})${like.includes('\\') ? " ESCAPE '\\'" : ''}`;
}

/** A prefix test for the whole octets, and a range test for a partial one. */
function compileIpv4Network(bind: Bind, column: string, cidr: string): string {
  const [address, prefixLength] = cidr.split('/');
  if (prefixLength === '32') return `${column} = ${bind(address)}`;
  const octets = toAddressBytes(address);
  const wholeOctets = Number(prefixLength) >> 3;
  const partialBits = Number(prefixLength) & 7;
  const prefix = `${octets.slice(0, wholeOctets).join('.')}.`;
  const hasPrefix = wholeOctets > 0 ? `prefix(${column}, ${bind(prefix)})` : `contains(${column}, '.')`;
  if (partialBits === 0) return hasPrefix;
  const low = octets[wholeOctets];
  const octet = `try_cast(split_part(${column}, '.', ${wholeOctets + 1}) AS BIGINT)`;
  return `CASE WHEN ${hasPrefix} THEN ${octet} BETWEEN ${bind(low)} AND ${bind(low | (0xff >> partialBits))} END`;
}

function compileNetwork(bind: Bind, field: string, cidr: string): string {
  const column = quoteIdentifier(field);
  const network = parseNetwork(cidr);
  if (!network) throw new Error(`${cidr} is not a network in CIDR notation`);
  if (!network.cidr.includes(':')) return compileIpv4Network(bind, column, network.cidr);
  const expandGroups = (part: number): string =>
    `array_to_string([lpad(hex, 4, '0') FOR hex IN split(split_part(${column}, '::', ${part}), ':')], '')`;
  const key = `rpad(${expandGroups(1)}, (32 - length(${expandGroups(2)}))::INTEGER, '0') || ${expandGroups(2)}`;
  const fullKey = `CASE WHEN contains(${column}, '::') THEN ${key} ELSE ${expandGroups(1)} END`;
  return `CASE WHEN contains(${column}, ':') THEN ${fullKey} BETWEEN ${bind(network.first)} AND ${bind(network.last)} END`;
}

function compileTerm(bind: Bind, term: Term): string {
  const field = requireStoredField(term.field).name;
  switch (term.kind) {
    case 'exists':
      return `${quoteIdentifier(field)} IS NOT NULL`;
    case 'compare':
      return `${toNumber(field)} ${term.comparison} ${bind(term.value)}`;
    case 'like':
      return compileWildcard(bind, field, term.pattern);
    case 'within':
      return compileNetwork(bind, field, term.cidr);
    case 'is':
      return compileEquality(bind, field, term.values);
  }
}

/** True if one value of an event field, which is a list, passes all of `terms`. */
function compileEventTerms(bind: Bind, terms: Term[]): string {
  const [term] = terms;
  const { name, type } = requireStoredField(term.field);
  const column = quoteIdentifier(name);
  // A lambda cannot contain the subquery that `compileMembership` uses for a long list.
  if (term.kind === 'is') {
    if (term.values.length === 0) return 'false';
    if (type === 'number') return `list_has_any(${column}, ${bind(term.values.map(Number))}::DOUBLE[])`;
    const lowerAll = (list: string): string => `list_transform(${list}, lambda item: lower(item))`;
    return `list_has_any(${lowerAll(column)}, ${lowerAll(bind(term.values.map(String)))})`;
  }
  // The lambda's parameter shadows the column, so each term applies to one value.
  const conditions = terms.map((part) => compileTerm(bind, part)).join(' AND ');
  return `(len(list_filter(${column}, lambda ${column}: ${conditions})) > 0)`;
}

export function listQueryFields(query: Query): string[] {
  return 'field' in query ? [requireStoredField(query.field).name] : [query.of].flat().flatMap(listQueryFields);
}

function compileNegation(bind: Bind, query: Query): string {
  // Unlike IS NOT TRUE, this form lets DuckDB skip the row groups that hold no flagged flow.
  if (query.kind === 'is' && query.field === 'verdict' && query.values.length === 1)
    return `(verdict IS DISTINCT FROM ${bind(String(query.values[0]).toLowerCase())})`;
  return `(${compileWhere(bind, query)} IS NOT TRUE)`;
}

/** A missing value fails every term, and therefore passes its negation. */
export function compileWhere(bind: Bind, query: Query): string {
  if ('field' in query)
    return isEventField(query.field) ? compileEventTerms(bind, [query]) : `(${compileTerm(bind, query)})`;
  if (query.kind === 'not') return compileNegation(bind, query.of);
  const parts = query.kind === 'or' ? mergeEqualityTerms(query.of) : query.of;
  if (parts.length === 0) return String(query.kind === 'and');
  const compileAll = (queries: Query[]): string => {
    const conditions = (query.kind === 'and' ? groupEventComparisons(queries) : queries).map((part) =>
      Array.isArray(part) ? compileEventTerms(bind, part) : compileWhere(bind, part),
    );
    return `(${conditions.join(` ${query.kind} `)})`;
  };
  // A Community ID costs a hash for each row, so it is computed only for the rows that pass every other term.
  const { hashed, others } = Object.groupBy(parts, (part) =>
    listQueryFields(part).includes('community_id') ? 'hashed' : 'others',
  );
  if (query.kind === 'or' || !hashed || !others) return compileAll(parts);
  return `(${compileAll(others)} AND CASE WHEN ${compileAll(others)} THEN ${compileAll(hashed)} END)`;
}
