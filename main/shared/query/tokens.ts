import { parseNetwork } from '../flows/addresses.ts';
import { NAME_LETTERS } from './fields.ts';

export interface TextRange {
  from: number;
  to: number;
}

/** A syntax error, with its position in the query text. */
export class QueryError extends Error {
  readonly range: TextRange;
  readonly problem: string;

  constructor(problem: string, { from, to }: TextRange) {
    super(`${problem} (at character ${from + 1} of the query)`);
    this.problem = problem;
    this.range = { from, to };
  }
}

export interface Token extends TextRange {
  kind: 'field' | 'operator' | 'value' | 'and' | 'or' | 'not' | 'open' | 'close' | 'comma' | 'stray';
  /** A value's text is without its quotes, but keeps its backslashes. Unquoted, `a[.]b` is `a.b` and `1,000` is `1000`. */
  text: string;
  isQuoted?: boolean;
}

const OPERATOR = String.raw`:\s*(?:[<>]=?|!?=)|[<>]=?|[!=]?=|:|(?<=\s)(?:not\s+)?in(?=\s*[[(])`;
const WORD_END = String.raw`(?=[\s()[\],"!]|$)`;

const createStickyRegExp = (pattern: string): RegExp => new RegExp(pattern, 'isy');
const SPACE = createStickyRegExp(String.raw`\s*`);
const FIELD = createStickyRegExp(String.raw`[a-z_][${NAME_LETTERS}.]{0,63}(?=\s*(?:${OPERATOR}))`);
const AFTER_FIELD = createStickyRegExp(OPERATOR);
const QUOTED = createStickyRegExp(String.raw`"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|“([^”]*)”`);
const WORD = createStickyRegExp(String.raw`[^\s()[\],"'“&|](?:[^\s()[\],"&|]|\[\.\])*`);
/** Only after a comparison, which takes no list. */
const GROUPED_DIGITS = createStickyRegExp(String.raw`\d{1,3}(?:,\d{3})+(?![\d,])[\w./]*`);
const ADDRESS = createStickyRegExp(String.raw`[\da-f:./]{2,50}${WORD_END}`);
const MINUS = createStickyRegExp(String.raw`-(?=[a-z(])`);
const PUNCTUATION: [Token['kind'], RegExp][] = [
  ['and', createStickyRegExp(`&&|and${WORD_END}`)],
  ['or', createStickyRegExp(String.raw`\|\||or${WORD_END}`)],
  ['not', createStickyRegExp(`!|not${WORD_END}`)],
  ['open', createStickyRegExp('[[(]')],
  ['close', createStickyRegExp(String.raw`[\])]`)],
  ['comma', createStickyRegExp(',')],
];

/** Never throws on incomplete input, so that highlighting and completion can use it too. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  let inList = false;
  const match = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = offset;
    return pattern.exec(text);
  };
  const readToken = (kind: Token['kind'], pattern: RegExp): Token | null => {
    const found = match(pattern);
    return found && { kind, text: found[0], from: offset, to: offset + found[0].length };
  };
  const readQuoted = (): Token | null => {
    const found = match(QUOTED);
    return (
      found && {
        kind: 'value',
        text: found[0].slice(1, -1),
        from: offset,
        to: offset + found[0].length,
        isQuoted: true,
      }
    );
  };
  const readWord = (): Token | null => {
    const followsComparison = /[<>]/.test(tokens.at(-1)?.text ?? '') && tokens.at(-1)?.kind === 'operator';
    const found = (followsComparison ? readToken('value', GROUPED_DIGITS) : null) ?? readToken('value', WORD);
    return found && { ...found, text: found.text.replaceAll(',', '').replaceAll('[.]', '.') };
  };
  const readNext = (previous?: Token['kind']): Token => {
    const beginsTerm = !inList && previous !== 'operator' && previous !== 'comma';
    return (
      (previous === 'field' ? readToken('operator', AFTER_FIELD) : null) ??
      PUNCTUATION.reduce<Token | null>((found, [kind, pattern]) => found ?? readToken(kind, pattern), null) ??
      (beginsTerm && !parseNetwork(match(ADDRESS)?.[0] ?? '')
        ? (readToken('not', MINUS) ?? readToken('field', FIELD))
        : null) ??
      readQuoted() ??
      readWord() ?? {
        kind: 'stray',
        text: text[offset],
        from: offset,
        to: /["'“]/.test(text[offset]) ? text.length : offset + 1,
      }
    );
  };
  while ((offset += match(SPACE)?.[0].length ?? 0) < text.length) {
    const previous = tokens.at(-1)?.kind;
    const token = readNext(previous);
    if (token.kind === 'open' || token.kind === 'close') inList = token.kind === 'open' && previous === 'operator';
    tokens.push(token);
    offset = token.to;
  }
  return tokens;
}
