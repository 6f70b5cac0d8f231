import { formatCount } from '../format/format.ts';
import { getNowMicros } from '../format/time.ts';
import { type Field, findField, formatUnknownFieldError } from './fields.ts';
import { parseQuantity } from './quantities.ts';
import { parseBareValue, parseComparisonTerm, parseMatchTerm } from './terms.ts';
import type { TimeContext } from './times.ts';
import { QueryError, type TextRange, type Token, tokenize } from './tokens.ts';
import { type Comparison, MATCH_ALL, matchAll, matchAny, negateQuery, type Query } from './tree.ts';

export const MAX_QUERY_LENGTH = 200_000;
const MAX_DEPTH = 64;

/** Recursive descent. NOT binds tightest, then AND, which may be left out, then OR. */
class Parser {
  readonly #tokens: Token[];
  readonly #timeContext: TimeContext;
  #position = 0;

  constructor(tokens: Token[], timeContext: TimeContext) {
    this.#tokens = tokens;
    this.#timeContext = timeContext;
  }

  parse(): Query {
    const query = this.#parseOr(0);
    if (this.#peek()) this.#fail('AND, OR or the end of the query');
    return query;
  }

  #peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#position + ahead];
  }

  #accept(kind: Token['kind']): Token | undefined {
    return this.#peek()?.kind === kind ? this.#tokens[this.#position++] : undefined;
  }

  #fail(expected: string): never {
    const found = this.#peek();
    const last = this.#tokens[this.#position - 1];
    if (!found) throw new QueryError(`Expected ${expected} after “${last.text}”`, last);
    const isUnclosed = found.kind === 'stray' && /["'“]/.test(found.text);
    throw new QueryError(
      isUnclosed ? 'This quote is never closed' : `Expected ${expected}, not “${found.text}”`,
      found,
    );
  }

  #expectClose(open: TextRange, expected: string): void {
    if (this.#accept('close')) return;
    if (!this.#peek()) throw new QueryError('This bracket is never closed', open);
    this.#fail(expected);
  }

  #parseOr(depth: number): Query {
    const queries = [this.#parseAnd(depth)];
    while (this.#accept('or')) queries.push(this.#parseAnd(depth));
    return matchAny(...queries);
  }

  #parseAnd(depth: number): Query {
    const queries = [this.#parseUnary(depth)];
    while (this.#accept('and') || /^(field|value|not|open)$/.test(this.#peek()?.kind ?? ''))
      queries.push(this.#parseUnary(depth));
    return matchAll(...queries);
  }

  #parseUnary(depth: number): Query {
    if (depth > MAX_DEPTH)
      throw new QueryError(`A query can nest at most ${MAX_DEPTH} deep`, this.#tokens[this.#position - 1]);
    if (this.#accept('not')) return negateQuery(this.#parseUnary(depth + 1));
    const open = this.#accept('open');
    if (open) {
      const inner = this.#parseOr(depth + 1);
      this.#expectClose(open, 'a closing bracket');
      return inner;
    }
    const name = this.#accept('field');
    return name
      ? this.#parseTerm(name)
      : parseBareValue(this.#accept('value') ?? this.#fail('a field or a value'), this.#timeContext);
  }

  #parseTerm(name: Token): Query {
    const field = findField(name.text);
    if (!field) throw new QueryError(formatUnknownFieldError(name.text), name);
    const operator = (this.#accept('operator') ?? this.#fail('“:”')).text.replace(/^:\s*/, '').toLowerCase();
    if (/^[<>]/.test(operator))
      return parseComparisonTerm(field, operator as Comparison, this.#parseValue(field), this.#timeContext);
    const matches = parseMatchTerm(field, this.#parseValues(field), this.#timeContext);
    return /^(!|not)/.test(operator) ? negateQuery(matches) : matches;
  }

  #parseValues(field: Field): Token[] {
    const open = this.#accept('open');
    const values = [this.#parseValue(field)];
    while (this.#accept('comma') || (open && (this.#accept('or') || this.#peek()?.kind === 'value')))
      values.push(this.#parseValue(field));
    if (open) this.#expectClose(open, 'a comma or a closing bracket');
    return values;
  }

  /** Also consumes a unit or a time of day that follows after a space. */
  #parseValue(field: Field): Token {
    const value = this.#accept('value') ?? this.#fail(`a value for ${field.name}`);
    const nextToken = this.#peek();
    if (field.type !== 'number' || nextToken?.kind !== 'value') return value;
    const text = `${value.text} ${nextToken.text}`;
    const isSuffix =
      field.unit === 'epoch-us' ? /^\d\d?:\d\d/.test(nextToken.text) : !Number.isNaN(parseQuantity(text, field.unit));
    return isSuffix && this.#accept('value') ? { ...value, text, to: nextToken.to } : value;
  }
}

/** Throws a `QueryError` with the position of the error. An empty query matches everything. */
export function parseQuery(text: string, { now = getNowMicros(), timeZone = 'UTC' }: Partial<TimeContext> = {}): Query {
  if (text.length > MAX_QUERY_LENGTH) {
    const limit = formatCount(MAX_QUERY_LENGTH);
    throw new QueryError(`A query can be at most ${limit} characters long`, {
      from: MAX_QUERY_LENGTH,
      to: text.length,
    });
  }
  const tokens = tokenize(text);
  return tokens.length === 0 ? MATCH_ALL : new Parser(tokens, { now, timeZone }).parse();
}

export function findQueryError(text: string): QueryError | null {
  try {
    parseQuery(text);
    return null;
  } catch (error) {
    if (error instanceof QueryError) return error;
    throw error;
  }
}
