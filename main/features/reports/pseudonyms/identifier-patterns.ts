import { canonicalizeAddress } from '../../../shared/flows/addresses.ts';
import type { NameKind, NameMatch } from './name-forms.ts';
import { LETTER, UNSPACED } from './words.ts';

const DOT = String.raw`(?:\.|\[\.\]|\(\.\)|\[dot\])`;
const LABEL = `(?:${LETTER}|[_-]){1,100}`;
const DOMAIN_NAME = `(?<!${LETTER})(?:(?:${LABEL}|[${UNSPACED}]{1,30})${DOT}){1,20}(?:[a-z][a-z0-9-]{0,30}[a-z0-9]|7z)(?![a-z0-9])`;
const PATH_TAIL = String.raw`[^\s<>"'“”‘’|]*[^\s<>"'“”‘’|.,;:!?)\]]`;
const FILE_EXTENSION =
  /\.(?:pcap(?:ng)?|cap|log|[ct]sv|jsonl?|parquet|gz|zst|zip|7z|rar|tar|txt|pdf|(?:doc|xls|ppt)[xm]?|png|jpe?g|gif|webp|exe|dll|msi|ps1|ovpn|conf|eml|mmdb|model)$/i;

/** Identifiers that are recognised by their syntax, whether or not the workspace knows them. */
const IDENTIFIER_PATTERNS: [NameKind, RegExp][] = [
  ['Link', new RegExp(String.raw`\b[a-z][a-z0-9+]{1,15}(?::|\[:\])//${PATH_TAIL}`, 'giu')],
  ['User', new RegExp(String.raw`(?<![\w.+-])[\p{L}\p{N}._+-]{1,64}@${LABEL}(?:${DOT}${LABEL}){0,20}`, 'giu')],
  ['File', new RegExp(String.raw`(?:\b[a-z]:[\\/]|\\\\|(?<![\w/])~?/[\p{L}\p{N}._-]{1,100}/)${PATH_TAIL}`, 'giu')],
  ['User', /(?<![\w-])[\w-]{2,15}\\[\p{L}\p{N}._$-]*[\p{L}\p{N}]/gu],
  ['MAC', /(?<![\da-f])(?:[\da-f]{2}(?:[:-][\da-f]{2}){5}|[\da-f]{4}(?:\.[\da-f]{4}){2})(?![\da-f])/gi],
  [
    'Address',
    new RegExp(String.raw`(?<!\d)\d{1,3}(?:(?:${DOT}\d{1,3}){3}|(?:\.\d{1,3}){0,2}\.[*x](?![a-z]))(?!\d)`, 'g'),
  ],
  ['Server', new RegExp(DOMAIN_NAME, 'giu')],
];
const IPV6_CANDIDATE = /(?<![\da-z])[\da-f]{0,4}(?::[\da-f]{0,4}){2,8}(?![\da-z])/gi;

export function* findIdentifierMatches(text: string): Generator<NameMatch> {
  const createMatch = (kind: NameKind, { 0: match, index }: RegExpExecArray, value: string): NameMatch => {
    return { kind, text: value, start: index, end: index + match.length };
  };
  for (const [kind, pattern] of IDENTIFIER_PATTERNS)
    for (const match of text.matchAll(pattern)) {
      const refanged = match[0].replace(/\[\.\]|\(\.\)|\[dot\]/g, '.');
      yield createMatch(kind === 'Server' && FILE_EXTENSION.test(refanged) ? 'File' : kind, match, refanged);
    }
  for (const match of text.matchAll(IPV6_CANDIDATE)) {
    // A colon or a port may follow the address, and a field's colon may come before it.
    const candidates = [match[0], match[0].replace(/:\d*$/, ''), match[0].replace(/^[\da-f]*:/i, '')];
    const address = candidates.map((candidate) => canonicalizeAddress(candidate)).find(Boolean);
    if (address && address !== '::') yield createMatch('Address', match, address);
  }
}
