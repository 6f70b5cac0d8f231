import { PROTOCOL_NAMES } from '../flows/protocols.ts';
import { type Field, findField } from './fields.ts';
import { type Token, tokenize } from './tokens.ts';

/** The kind of token expected at the cursor. A completion replaces the text from `from` to the cursor. */
export type CompletionContext = { from: number; typed: string } & (
  | {
      kind: 'field';
      /** True if a complete term precedes the cursor, so that AND or OR is also valid. */ isAfterTerm: boolean;
    }
  | { kind: 'value'; field: Field }
);

export function getCompletionContext(text: string, cursor: number): CompletionContext | null {
  const tokens = tokenize(text.slice(0, cursor));
  const last = tokens.at(-1);
  const isUnfinished =
    last?.to === cursor && !last.isQuoted && /^(value|stray|and|or|not)$/.test(last.kind) && /^[^&|!]/.test(last.text);
  const from = isUnfinished && last.text !== '-' ? (tokens.pop()?.from ?? cursor) : cursor;
  const typed = text.slice(from, cursor).replace(/^["'“]/, '');
  const name = findFieldAwaitingValue(tokens);
  if (!name) return { kind: 'field', from, typed, isAfterTerm: /^(value|close)$/.test(tokens.at(-1)?.kind ?? '') };
  const field = findField(name.text);
  return field ? { kind: 'value', from, typed, field } : null;
}

function findFieldAwaitingValue(tokens: Token[]): Token | undefined {
  const operator = tokens.findLastIndex((token) => token.kind === 'operator');
  const followingKinds = tokens.slice(operator + 1).map((token) => token.kind);
  const inList = followingKinds[0] === 'open' && !followingKinds.includes('close');
  return operator > 0 && (followingKinds.length === 0 || inList || followingKinds.at(-1) === 'comma')
    ? tokens[operator - 1]
    : undefined;
}

/** Suggested values that do not depend on the stored flows. */
export function getDefaultSuggestions(field: Field): readonly string[] {
  if (field.name === 'proto') return [...PROTOCOL_NAMES.values()].map((name) => name.toLowerCase());
  if (field.unit === 'epoch-us') return ['-15m', '-1h', '-24h', '-7d', 'today', 'yesterday'];
  if (field.unit === 'bytes') return ['1kB', '1MB', '100MB', '1GB'];
  if (field.unit === 'us') return ['1s', '1m', '10m', '1h'];
  return field.choices ?? [];
}
