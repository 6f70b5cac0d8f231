import { isPerson, type KnownName, listNameForms, type NameForm, type NameMatch, stripDomain } from './name-forms.ts';
import {
  appendKey,
  isCapitalised,
  isCommonWord,
  isSentenceStart,
  joinKeys,
  STOP_WORDS,
  type Token,
  tokenize,
} from './words.ts';

interface IndexEntry extends NameForm {
  name: KnownName;
  tokenCount: number;
  /** True if it is a partial form of two different people's names. */
  isAmbiguous: boolean;
}

const MAX_NAME_TOKENS = 32;
const MAX_SEPARATOR_LENGTH = 8;

/** Equal for `Ann Lee`, `Lee, Ann` and `CORP\ann.lee`. */
function getPersonKey({ text }: KnownName): string {
  return joinKeys(tokenize(stripDomain(text)).sort((a, b) => a.key.localeCompare(b.key)));
}

/** Whether `tokens` of `text`, whose joined key is that of `entry`, are the name and not ordinary words. */
function isNameUsage(text: string, tokens: Token[], entry: IndexEntry): boolean {
  if (!tokens.every(({ key }) => isCommonWord(key))) return true;
  // "Along" is not "A. Long".
  if (tokens.length !== entry.tokenCount) return tokens.length > 1 && tokens.every(isCapitalised);
  const [first] = tokens;
  if (tokens.length > 1) {
    const isAccountName = !/\s/.test(text.slice(first.start, tokens[tokens.length - 1].end));
    const hasStopWord = tokens.some(({ key }) => STOP_WORDS.has(key));
    const isExact = text.startsWith(entry.text, first.start);
    // The "s" of "it's long" and the "g" of "e.g. long" are no initials.
    if (first.key.length === 1 && /\p{L}['’.]$/u.test(text.slice(Math.max(0, first.start - 2), first.start)))
      return false;
    return isAccountName || tokens.every(isCapitalised) || !hasStopWord || (entry.isWhole && isExact);
  }
  if (STOP_WORDS.has(first.key))
    return /^\p{Lu}\p{Ll}/u.test(first.text) && first.key !== 'tor' && !isSentenceStart(text, first);
  return isCapitalised(first) || (entry.isWhole && (first.text === entry.text || !isPerson(entry.name)));
}

/** Finds known names in typed text, whatever their case, diacritics and separators. */
export class NameIndex {
  readonly #entries = new Map<string, IndexEntry>();
  #maxKeyLength = 0;

  /** A whole form takes precedence over a partial one, and an earlier name over a later one. */
  addName(name: KnownName): void {
    for (const form of listNameForms(name)) {
      const tokens = tokenize(form.text);
      const key = joinKeys(tokens);
      if (/^(?:.?|\d{2})$/.test(key)) continue;
      const existing = this.#entries.get(key);
      if (!existing || (form.isWhole && !existing.isWhole))
        this.#entries.set(key, { ...form, name, tokenCount: tokens.length, isAmbiguous: false });
      else if (!existing.isWhole && !existing.isAmbiguous && existing.name !== name)
        existing.isAmbiguous = getPersonKey(existing.name) !== getPersonKey(name);
      this.#maxKeyLength = Math.max(this.#maxKeyLength, key.length);
    }
  }

  isPersonForm(key: string): boolean {
    const entry = this.#entries.get(key);
    return entry !== undefined && isPerson(entry.name);
  }

  *findNames(text: string): Generator<NameMatch> {
    const tokens = tokenize(text);
    for (const [index, { start }] of tokens.entries()) {
      const window: Token[] = [];
      let key = '';
      for (const token of tokens.slice(index, index + MAX_NAME_TOKENS)) {
        const separator = text.slice(window.at(-1)?.end ?? start, token.start);
        if (separator.length > MAX_SEPARATOR_LENGTH || key.length >= this.#maxKeyLength) break;
        window.push(token);
        key = appendKey(key, token.key);
        const entry = this.#entries.get(key) ?? this.#findSuffixedEntry(key, token);
        if (!entry || !isNameUsage(text, window, entry)) continue;
        // The "s" of "Lee's" is no initial.
        if (!entry.isWhole && /^['’]$/.test(separator) && token.key === 's') continue;
        // A surname that two people share gets its own pseudonym, so that neither is implied.
        const name = entry.isAmbiguous ? { kind: entry.name.kind, text: entry.text } : entry.name;
        yield { ...name, start, end: token.end };
      }
    }
  }

  /** A person's name followed by a number or a genitive s: `alee2`, `Müllers`. */
  #findSuffixedEntry(key: string, lastToken: Token): IndexEntry | undefined {
    if (isCommonWord(lastToken.key)) return undefined;
    const stem = key.replace(/(?<=\p{L}{3})s$|(?<=\p{L})\d{1,6}$/u, '');
    return !isCommonWord(stem) && this.isPersonForm(stem) ? this.#entries.get(stem) : undefined;
  }
}
