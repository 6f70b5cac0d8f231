import type { CaseOutline, CitedFlow, CitedModel } from '../../cases/index.ts';
import { OBSERVABLE_KINDS } from './known-names.ts';
import type { NameKind } from './name-forms.ts';
import type { Pseudonyms } from './pseudonyms.ts';

/**
 * A `NameKind` replaces the whole value. `constant` is Nightjar's own text or a hash, `generated` a stored sentence that
 * embeds values, `typed` a user's text, and `omitted` a field that no report prints.
 */
type FieldRule = NameKind | 'constant' | 'generated' | 'typed' | 'omitted';
type Fields = Record<string, unknown>;

/** A field is `name` or `parent.name`. One that is not listed is searched as typed text. */
const FIELDS_BY_RULE: Partial<Record<FieldRule, string>> = {
  constant: `verdict verdicts status severity tlp outcome basis kind role type unit imageType sha256 hash techniques uuid
    key flows.source nightjar format visibilityNote assumedTimeZone country owner byte_basis app ja3 ja4 tls_version tls_cipher
    record_id service category`,
  omitted: 'notes.text conclusion query citations.title community_id cert_subject cert_issuer',
  generated: 'reasons.text warnings skipped.reason limits',
  Address: 'address src_ip dst_ip host peer',
  Machine: 'holders.name',
  User: 'holders.user',
  MAC: 'mac',
  Server: 'server_name',
  Sensor: 'sensor',
  Analyst: 'createdBy assignee doneBy author addedBy citedBy analyst',
  File: 'holders.source sources.name relatedLogs.name attachments.name relayLists.name skipped.file trainedOn',
};
const FIELD_RULES = new Map(
  Object.entries(FIELDS_BY_RULE).flatMap(([rule, fields]) =>
    fields.split(/\s+/).map((field) => [field, rule as FieldRule]),
  ),
);

/** Audit summaries are stored as sentences. The capture group is the embedded value; with no match, all is searched. */
const HISTORY_PATTERNS: [pattern: RegExp, rule: FieldRule][] = [
  [/^(?:Opened|Closed|Reopened|Merged) case \d+(?: as \w+| into case \d+)?()$/, 'constant'],
  [
    /^(?:Opened case \d+ with|Escalated|Added|Moved|Unlinked) [\d,]+ (?:alert|flow)s?(?: \([\d,]+ flows?\))?(?: (?:to|from) case \d+)*()$/,
    'constant',
  ],
  [/^(?:Added (?:a note|an event) to case \d+|Attached [\d,]+ files|Changed the summary)()$/, 'constant'],
  [/^Changed the (?:status|severity|marking) to \S+()$/, 'constant'],
  [/^(?:Removed|Edited) a note by (.+)$/s, 'Analyst'],
  [/^(?:Attached|Removed the attachment) (.+)$/s, 'File'],
  [/^Imported case \d+ from (.+) \(SHA-256 \w+\)$/s, 'File'],
  [/^(?:Exported case \d+:|Updated the attribution of) (.+)$/s, 'generated'],
  [
    /^(?:\w+ the task|Changed the (?:title|assignee|tags) to|Removed the observable|Changed the note on) (.+)$/s,
    'typed',
  ],
  [/^(?:Added|Marked) (.+) (?:to case \d+|as (?:an|no) indicator)$/s, 'typed'],
];

/** Copies a case with its names replaced, before any sentence of a report is built from it. */
export function pseudonymiseCase<Case extends CaseOutline>(record: Case, pseudonyms: Pseudonyms): Case {
  const cache = new Map<string, string>();

  function applyRule(rule: FieldRule, text: string): string {
    if (rule === 'constant' || text === '') return text;
    if (rule === 'omitted') return '';
    if (rule !== 'typed' && rule !== 'generated') return pseudonyms.replaceValue(rule, text);
    const cacheKey = `${rule} ${text}`;
    const masked =
      cache.get(cacheKey) ?? (rule === 'typed' ? pseudonyms.mask(text) : pseudonyms.maskGeneratedText(text));
    cache.set(cacheKey, masked);
    return masked;
  }

  function maskHistorySummary(summary: string): string {
    const [prefix] = /^(?:(?:Un|Re)did: )?/.exec(summary) ?? [''];
    const action = summary.slice(prefix.length);
    for (const [pattern, rule] of HISTORY_PATTERNS) {
      const [start, end] = new RegExp(pattern, 'ds').exec(action)?.indices?.[1] ?? [];
      if (start !== undefined)
        return prefix + action.slice(0, start) + applyRule(rule, action.slice(start, end)) + action.slice(end);
    }
    return prefix + applyRule('typed', action);
  }

  /** The rules that depend on a sibling field. */
  function getContextRule(parent: string, field: string, owner: Fields): FieldRule | undefined {
    if (parent === 'observables' && field === 'value') return OBSERVABLE_KINDS[String(owner.type)] ?? 'constant';
    if (parent === 'models' && !(owner as Partial<CitedModel>).trainedOn) return 'constant';
    // The name and classes of a model that the analysts trained are typed text.
    if (parent === 'reasons' && field === 'text' && String(owner.kind).startsWith('user-')) return 'typed';
    if (parent === 'flows' && (field === 'service' || field === 'category'))
      return (owner as CitedFlow).reasons.some(({ kind }) => kind.startsWith('user-')) ? 'typed' : 'constant';
    return undefined;
  }

  function copyValue(value: unknown, parent: string, field: string, owner: Fields): unknown {
    if (Array.isArray(value)) return value.map((item: unknown) => copyValue(item, parent, field, owner));
    if (value !== null && typeof value === 'object') {
      const copy: Fields = { ...value };
      for (const name in copy) copy[name] = copyValue(copy[name], field, name, value as Fields);
      return copy;
    }
    if (typeof value !== 'string') return value;
    if (parent === 'history' && field === 'summary') return maskHistorySummary(value);
    if (parent === 'models' && field === 'purpose' && typeof owner.trainedOn === 'string')
      return value.replace(`trained on ${owner.trainedOn}`, `trained on ${applyRule('File', owner.trainedOn)}`);
    const rule =
      getContextRule(parent, field, owner) ?? FIELD_RULES.get(`${parent}.${field}`) ?? FIELD_RULES.get(field);
    return applyRule(rule ?? 'typed', value);
  }

  // Addresses are numbered in the order of the hosts' table.
  for (const { role, address } of record.hosts) pseudonyms.replaceValue(role === 'host' ? 'Host' : 'Address', address);
  // Markdown is masked after parsing, by `parseMarkdownBlocks`.
  return copyValue({ ...record, summary: '' }, '', '', {}) as Case;
}
