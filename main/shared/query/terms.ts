import { canonicalizeAddress, parseNetwork } from '../flows/addresses.ts';
import { PROTOCOL_NAMES } from '../flows/protocols.ts';
import { CATEGORIES, SEVERITIES, VERDICTS } from '../flows/verdicts.ts';
import { type Field, findField, isExtraField } from './fields.ts';
import { getQuantityExample, parseQuantity } from './quantities.ts';
import { parseTime, type TimeContext } from './times.ts';
import { QueryError, type Token } from './tokens.ts';
import {
  type Comparison,
  MATCH_ALL,
  matchAll,
  matchAny,
  matchComparison,
  matchTimeRange,
  matchValue,
  type Query,
} from './tree.ts';

const ESCAPED = /\\([\\*?"'])/g;
const MAX_VALUES: Record<string, number> = { port: 65_535, proto: 255 };
const ENDPOINT = /^([\d.]+):(\d+)$/;
const PORT_FIELDS: Record<string, string> = { src_ip: 'src_port', dst_ip: 'dst_port', peer: 'peer_port' };
const COMMUNITY_ID = /^1:[\w+/]{27}=$/;
const TIME_EXAMPLE = 'a time, such as 2024-03-09, 2024-03-09T14:05, today or -15m';

function throwInvalidValue(field: Field, value: Token, expected: string): never {
  throw new QueryError(`${field.name} takes ${expected}, not “${value.text}”`, value);
}

function hasWildcard(text: string): boolean {
  return /[*?]/.test(text.replace(ESCAPED, ''));
}

/** A backslash before an ordinary character, as in a Windows path, is literal. */
function createWildcardTerm(field: string, text: string): Query {
  return {
    kind: 'like',
    field,
    pattern: text.replace(/\\([\\*?"'])?/g, (_, next: string = '\\') => (/["']/.test(next) ? next : `\\${next}`)),
  };
}

function parseFieldNumber(field: Field, text: string): number {
  const named =
    field.name === 'proto' && [...PROTOCOL_NAMES].find(([, name]) => name.toLowerCase() === text.toLowerCase());
  const number = named ? named[0] : parseQuantity(text, field.unit);
  if (field.name === 'score' && number > 1) return NaN;
  const maxValue = field.type === 'number' && MAX_VALUES[field.name.replace(/.*_/, '')];
  return maxValue && !(Number.isInteger(number) && number >= 0 && number <= maxValue) ? NaN : number;
}

function getNumberExample({ name, unit }: Field): string {
  if (name === 'proto') return 'an IP protocol, such as tcp, udp or 50 (tls and dns are values of app)';
  return name.endsWith('port') ? 'a number from 0 to 65535' : getQuantityExample(unit);
}

function parseNumberTerm(field: Field, column: string, value: Token): Query {
  const number = parseFieldNumber(field, value.text);
  if (!Number.isNaN(number)) return matchValue(column, number);
  const bounds = value.text.split(value.text.includes('..') ? '..' : '-').map((end) => parseFieldNumber(field, end));
  if (bounds.length !== 2 || bounds.includes(NaN)) throwInvalidValue(field, value, getNumberExample(field));
  if (bounds[0] > bounds[1]) throwInvalidValue(field, value, 'a range from low to high');
  return matchAll(matchComparison(column, '>=', bounds[0]), matchComparison(column, '<=', bounds[1]));
}

function parseTimeTerm(field: Field, value: Token, timeContext: TimeContext): Query {
  const bounds = value.text
    .split('..')
    .map((end) => parseTime(end, timeContext) ?? throwInvalidValue(field, value, TIME_EXAMPLE));
  const [first, last = first] = bounds;
  if (bounds.length > 2 || first.from > last.from) throwInvalidValue(field, value, 'a range from early to late');
  if (bounds.length === 1 && first.isRelative) return matchComparison(field.name, '>=', first.from);
  return last.to - first.from === 1
    ? matchValue(field.name, first.from)
    : matchTimeRange({ from: first.from, to: last.to });
}

function parseAddressTerm(field: Field, column: string, value: Token): Query {
  if (/^[\da-f:.*?]+$/i.test(value.text) && hasWildcard(value.text))
    return createWildcardTerm(column, value.text.toLowerCase());
  const address = canonicalizeAddress(value.text);
  if (address) return matchValue(column, address);
  const [, host = '', port] = ENDPOINT.exec(value.text) ?? [];
  const end = canonicalizeAddress(host);
  if (end && Number(port) <= MAX_VALUES.port && column in PORT_FIELDS)
    return matchAll(matchValue(column, end), matchValue(PORT_FIELDS[column], Number(port)));
  const network =
    parseNetwork(value.text) ?? throwInvalidValue(field, value, 'an address or a network, such as 10.0.0.0/8');
  return { kind: 'within', field: column, cidr: network.cidr };
}

function parseChoice(field: Field, choices: readonly string[], value: Token): string {
  const choice = value.text.toLowerCase();
  return choices.includes(choice) ? choice : throwInvalidValue(field, value, `one of ${choices.join(', ')}`);
}

function parseValueTerm(field: Field, column: string, value: Token, timeContext: TimeContext): Query {
  if (value.text === '*') return { kind: 'exists', field: column };
  if (field.unit === 'epoch-us') return parseTimeTerm(field, value, timeContext);
  if (field.type === 'number') return parseNumberTerm(field, column, value);
  if (field.type === 'address') return parseAddressTerm(field, column, value);
  if (hasWildcard(value.text)) return createWildcardTerm(column, value.text);
  const category = field.name === 'category' && value.text.toLowerCase().replace(/[ _]/g, '-');
  // The screens show `file-transfer` as “File transfer”.
  if (CATEGORIES.some((known) => known === category)) return matchValue(column, String(category));
  return matchValue(
    column,
    field.choices ? parseChoice(field, field.choices, value) : value.text.replace(ESCAPED, '$1'),
  );
}

/** `field:value` or `field:[a, b]`. */
export function parseMatchTerm(field: Field, values: Token[], timeContext: TimeContext): Query {
  const sides = (field.alternatives ?? [field.name]).map((column) => {
    const terms = values.map((value) => parseValueTerm(field, column, value, timeContext));
    const exact = terms.flatMap((term) => (term.kind === 'is' ? term.values : []));
    return matchAny(
      ...(exact.length > 0 ? [matchValue(column, exact)] : []),
      ...terms.filter((term) => term.kind !== 'is'),
    );
  });
  return matchAny(...sides);
}

/** `field>value`, and the other comparisons. */
export function parseComparisonTerm(
  field: Field,
  comparison: Comparison,
  value: Token,
  timeContext: TimeContext,
): Query {
  if (field.name === 'severity') {
    const rank = SEVERITIES.findIndex((severity) => severity === parseChoice(field, SEVERITIES, value));
    const severities = SEVERITIES.filter((_, index) =>
      index === rank ? comparison.endsWith('=') : index > rank === comparison.startsWith('>'),
    );
    return severities.length > 0 ? matchValue(field.name, severities) : matchAny();
  }
  if (field.type !== 'number' && !isExtraField(field.name))
    throw new QueryError(`${field.name} is not a number, so ${comparison} does not apply`, value);
  if (field.unit === 'epoch-us') {
    const span = parseTime(value.text, timeContext) ?? throwInvalidValue(field, value, TIME_EXAMPLE);
    // A time covers its whole day, minute or second, as it does at the end of a range.
    if (span.to - span.from === 1 || comparison === '<' || comparison === '>=')
      return matchComparison(field.name, comparison, span.from);
    return matchComparison(field.name, comparison === '>' ? '>=' : '<', span.to);
  }
  const number = parseFieldNumber(field, value.text);
  if (Number.isNaN(number)) throwInvalidValue(field, value, getNumberExample(field));
  return matchAny(...(field.alternatives ?? [field.name]).map((column) => matchComparison(column, comparison, number)));
}

/** Infers the field from the value's form: an address, network, verdict, server name or Community ID. */
export function parseBareValue(value: Token, timeContext: TimeContext): Query {
  const { text } = value;
  if (text === '*') return MATCH_ALL;
  if (COMMUNITY_ID.test(text)) return matchValue('community_id', text);
  const isAddress = parseNetwork(text) !== null || /^\d+\.[\d.*?/:]*$/.test(text);
  const field = findField(isAddress ? 'ip' : 'verdict');
  if (field && (isAddress || VERDICTS.some((verdict) => verdict === text.toLowerCase())))
    return parseMatchTerm(field, [value], timeContext);
  if (findField(text)) throw new QueryError(`Give ${text} a value, as in ${text}:…`, value);
  if (/^[\w*?.-]+$/.test(text) && /[.*]/.test(text))
    return createWildcardTerm('server_name', hasWildcard(text) ? text : `*${text}*`);
  throw new QueryError(`Say which field holds “${text}”, as in service:wireguard or bytes>1MB`, value);
}
