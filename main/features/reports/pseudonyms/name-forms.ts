import { expandDigraphs, isCommonWord, joinKeys, STOP_WORDS, tokenize } from './words.ts';

export const NAME_KINDS = [
  'Host',
  'Address',
  'Machine',
  'User',
  'Analyst',
  'Server',
  'File',
  'Link',
  'MAC',
  'Sensor',
  'Value',
] as const;
export type NameKind = (typeof NAME_KINDS)[number];

export interface KnownName {
  kind: NameKind;
  text: string;
}

/** A name, and the offsets at which a text refers to it. */
export type NameMatch = KnownName & { start: number; end: number };

/** One way to write a name. `isWhole` is false for a part or an abbreviation. */
export interface NameForm {
  text: string;
  isWhole: boolean;
}

/** What asset lists hold in place of a name. */
const PLACEHOLDER =
  /^(?:n\/?a|tb[acd]|null|nil|nobody|unknown|unassigned|unused|vacant|spare|various|no (?:one|user|owner)|not (?:yet )?(?:assigned|known|set|used|in use|applicable|available))$/i;
const LIST_SEPARATOR = /\s+(?:and|or|of|for|the)\s+|[&;/()<>]/i;
const TITLE = /^(?:mrs?|ms|dr|prof|jr|sr)$/i;
const PARTICLE = /^(?:al|bin|da|de|del|della|den|der|di|dos|du|el|la|le|ten|ter|van|von)$/;

export function isPerson({ kind }: KnownName): boolean {
  return kind === 'User' || kind === 'Analyst';
}

/** `first.last` for `CORP\first.last` or `first.last@corp.example`. */
export function stripDomain(account: string): string {
  return account.replace(/^.*\\|@[^\s>]*/g, '');
}

function listPersonForms(person: string, isListItem: boolean): NameForm[] {
  const parts = (person.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{M}]+/gu) ?? []).filter(
    (part) => !TITLE.test(part),
  );
  // "Facilities" in "Facilities and Security" is a word, and no name.
  if (parts.length === 0 || (isListItem && parts.length === 1 && isCommonWord(parts[0].toLowerCase()))) return [];
  const initials = parts.map(([initial]) => initial);
  const wholeForms = [person, parts.join(' ')];
  const partialForms = parts.filter((part) => !PARTICLE.test(part) || person === person.toLowerCase());
  // Any split may be the one between given names and surnames, in either order.
  for (let index = 1; index < Math.min(parts.length, 6); index++) {
    const head = parts.slice(0, index).join(' ');
    const tail = parts.slice(index).join(' ');
    wholeForms.push(`${tail} ${head}`, `${parts[0]} ${tail}`);
    partialForms.push(head, tail, `${initials[0]} ${tail}`, `${tail} ${initials[0]}`);
    partialForms.push(`${initials.slice(0, index).join(' ')} ${tail}`);
    partialForms.push(`${head} ${initials[index]}`, `${initials[index]} ${head}`);
  }
  return [...new Set([...wholeForms, ...partialForms])].map((text) => ({ text, isWhole: wholeForms.includes(text) }));
}

function listShortForms(name: KnownName): NameForm[] {
  if (isPerson(name)) {
    const people = stripDomain(name.text).split(LIST_SEPARATOR);
    return people.flatMap((person) => listPersonForms(person.trim(), people.length > 1));
  }
  if (name.kind === 'Machine') return [{ text: name.text.split('.')[0], isWhole: true }];
  if (name.kind !== 'File') return [];
  const basename = name.text.replace(/^.*[\\/]/, '');
  // A stem that is one plain word would match that word in every note.
  const stems = [basename.split('.')[0]].filter((stem) => /\p{L}/u.test(stem) && /\P{L}/u.test(stem));
  return [basename, ...stems].map((text) => ({ text, isWhole: true }));
}

/** The forms of `name` that typed text is searched for. A placeholder has none. */
export function listNameForms(name: KnownName): NameForm[] {
  if (PLACEHOLDER.test(name.text)) return [];
  return [{ text: name.text, isWhole: true }, ...listShortForms(name)]
    .filter(({ text }) => isPerson(name) || !STOP_WORDS.has(joinKeys(tokenize(text))))
    .flatMap((form) => {
      const text = expandDigraphs(form.text);
      return text === form.text.toLowerCase() ? form : [form, { ...form, text }];
    });
}
