import { findIdentifierMatches } from './identifier-patterns.ts';
import type { KnownName, NameKind, NameMatch } from './name-forms.ts';
import { NameIndex } from './name-index.ts';
import { isCapitalised, isCommonWord, isSentenceStart, tokenize } from './words.ts';

export interface KeyEntry extends KnownName {
  pseudonym: string;
  /** False for a name that was found by its shape, or is shared by several people. */
  isKnown: boolean;
}

export const PSEUDONYM: RegExp = /(?:Host|Address|Machine|User|Analyst|Server|File|Link|MAC|Sensor|Value)-\d+/g;

function normaliseName(text: string): string {
  return text.normalize().trim().toLowerCase();
}

/** An address keeps its pseudonym when its role changes between host and peer. */
function getIdentity({ kind, text }: KnownName): string {
  return `${kind === 'Host' ? 'Address' : kind} ${normaliseName(text)}`;
}

/**
 * Disjoint matches: the leftmost, then the longest, then the first in `matches`. Each is extended over whatever would
 * remain of the matches that it displaced.
 */
function resolveOverlaps(text: string, matches: NameMatch[]): NameMatch[] {
  const selected: { match: NameMatch; displacedEnd: number }[] = [];
  for (const match of matches.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = selected.at(-1);
    if (last && match.start < last.match.end) last.displacedEnd = Math.max(last.displacedEnd, match.end);
    else selected.push({ match, displacedEnd: match.end });
  }
  let displacedEnd = 0;
  return selected.map((current, index) => {
    displacedEnd = Math.max(displacedEnd, current.displacedEnd);
    const end = Math.min(displacedEnd, selected.at(index + 1)?.match.start ?? text.length);
    return /[\p{L}\p{N}]/u.test(text.slice(current.match.end, end)) ? { ...current.match, end } : current.match;
  });
}

/** Gives each name one pseudonym, such as `Host-1` or `User-2`. */
export class Pseudonyms {
  /** The entries that were not in `storedKey`. */
  readonly newEntries: KeyEntry[] = [];
  /** Words of typed text that were not replaced, and may be names. */
  readonly possibleNames = new Set<string>();
  readonly #entries = new Map<string, KeyEntry>();
  readonly #counts = new Map<NameKind, number>();
  readonly #knownIdentities = new Set<string>();
  readonly #knownByText = new Map<string, KnownName>();
  readonly #allNames = new NameIndex();
  readonly #serversAndFiles = new NameIndex();

  constructor(names: KnownName[], storedKey: KeyEntry[] = []) {
    for (const entry of storedKey) this.#addEntry(entry);
    for (const { kind, text } of [...names, ...storedKey.filter(({ isKnown }) => isKnown)]) {
      const name = { kind, text: text.normalize().trim() };
      if (this.#knownIdentities.has(getIdentity(name))) continue;
      this.#knownIdentities.add(getIdentity(name));
      if (!this.#knownByText.has(normaliseName(text))) this.#knownByText.set(normaliseName(text), name);
      this.#allNames.addName(name);
      if ((kind === 'Server' || kind === 'File') && !isCommonWord(normaliseName(text)))
        this.#serversAndFiles.addName(name);
    }
  }

  get key(): KeyEntry[] {
    return [...this.#entries.values()];
  }

  /** For a structured field: the whole value becomes one pseudonym. */
  replaceValue(kind: NameKind, text: string): string {
    const identity = getIdentity({ kind, text });
    const existing = this.#entries.get(identity);
    if (existing) return existing.pseudonym;
    const pseudonym = `${kind}-${(this.#counts.get(kind) ?? 0) + 1}`;
    const entry = { kind, text, pseudonym, isKnown: this.#knownIdentities.has(identity) };
    this.#addEntry(entry);
    this.newEntries.push(entry);
    return pseudonym;
  }

  /** For typed text: replaces the forms of known names, and whatever has the shape of an address, path or account. */
  mask = (text: string): string => {
    const masked = this.#replaceMatches(text.normalize(), this.#allNames);
    this.#collectPossibleNames(masked.replace(PSEUDONYM, '0'));
    return masked;
  };

  /** For a stored sentence of Nightjar's, which embeds only addresses, servers, files and quoted text. */
  maskGeneratedText(text: string): string {
    return text
      .normalize()
      .split(/(“.*”|".*")/s)
      .map((part, index) => (index % 2 === 1 ? this.mask(part) : this.#replaceMatches(part, this.#serversAndFiles)))
      .join('');
  }

  #addEntry(entry: KeyEntry): void {
    this.#entries.set(getIdentity(entry), entry);
    this.#counts.set(entry.kind, (this.#counts.get(entry.kind) ?? 0) + 1);
  }

  #replaceMatches(text: string, index: NameIndex): string {
    const shapes = [...findIdentifierMatches(text)];
    const knownShapes = shapes.flatMap((match) => {
      const name = this.#knownByText.get(normaliseName(match.text));
      return name ? { ...match, ...name } : [];
    });
    let masked = '';
    let offset = 0;
    let previous = '';
    for (const match of resolveOverlaps(text, [...knownShapes, ...index.findNames(text), ...shapes])) {
      const gap = text.slice(offset, match.start);
      const pseudonym = this.replaceValue(match.kind, match.text);
      // Adjacent parts of one name become one pseudonym.
      if (pseudonym !== previous || !/^[ -]?$/.test(gap)) masked += gap + pseudonym;
      previous = pseudonym;
      offset = match.end;
    }
    return masked + text.slice(offset);
  }

  #collectPossibleNames(text: string): void {
    for (const token of tokenize(text)) {
      const isProperNoun = isCapitalised(token) && !(isCommonWord(token.key) && isSentenceStart(text, token));
      if (token.key.length > 1 && (isProperNoun || this.#allNames.isPersonForm(token.key)))
        this.possibleNames.add(token.text);
    }
  }
}
