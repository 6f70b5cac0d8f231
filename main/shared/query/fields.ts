import { type ColumnSpec, IDENTITY_COLUMNS, OBSERVED_COLUMNS, SCORE_COLUMNS } from '../flows/columns.ts';
import { CONNECTION_STATES, EVENT_FIELDS } from '../flows/events.ts';
import { FEATURES } from '../flows/features.ts';
import { SEVERITIES, VERDICTS } from '../flows/verdicts.ts';

export interface Field extends ColumnSpec {
  name: string;
  /** The stored fields of which any may match. */
  alternatives?: string[];
  /** All the values that it can have. */
  choices?: readonly string[];
}

const BUILTIN_FIELDS: Record<string, Omit<Field, 'name'>> = {
  ip: { type: 'address', title: 'Either address', alternatives: ['src_ip', 'dst_ip'] },
  port: { type: 'number', title: 'Either port', alternatives: ['src_port', 'dst_port'] },
  ...SCORE_COLUMNS,
  verdict: { ...SCORE_COLUMNS.verdict, choices: VERDICTS },
  severity: { ...SCORE_COLUMNS.severity, choices: SEVERITIES },
  ...IDENTITY_COLUMNS,
  ...OBSERVED_COLUMNS,
  conn_state: { ...OBSERVED_COLUMNS.conn_state, choices: CONNECTION_STATES },
  ...EVENT_FIELDS,
  community_id: { type: 'text', title: 'Community ID' },
  file: { type: 'text', title: 'Imported file' },
  source: { type: 'number', title: 'Import number' },
  id: { type: 'number', title: 'Flow id' },
};

/** The fields for searching, sorting and grouping, the most useful first. */
export const FIELDS: Field[] = [
  ...Object.entries(BUILTIN_FIELDS).map(([name, spec]): Field => ({ name, ...spec })),
  ...FEATURES.map(({ name, title, unit }): Field => ({ name, title, unit, type: 'number' })),
].filter((field) => field.type !== 'list');

/** An event field has a value for each of a flow's events. It can be searched and grouped by. */
export function isEventField(name: string): boolean {
  return Object.hasOwn(EVENT_FIELDS, name);
}

export const EVENT_QUERY_FIELDS: Field[] = FIELDS.filter(({ name }) => isEventField(name));

/** The fields that hold one value for each flow. */
export const STORED_FIELDS: Field[] = FIELDS.filter(({ name, alternatives }) => !alternatives && !isEventField(name));

/** Field names used by other tools. */
const ALIASES: Record<string, string> = {
  src: 'src_ip',
  dst: 'dst_ip',
  ip_src: 'src_ip',
  ip_dst: 'dst_ip',
  port_src: 'src_port',
  port_dst: 'dst_port',
  source_ip: 'src_ip',
  source_port: 'src_port',
  destination_ip: 'dst_ip',
  destination_port: 'dst_port',
  dest_ip: 'dst_ip',
  dest_port: 'dst_port',
  id_orig_h: 'src_ip',
  id_orig_p: 'src_port',
  id_resp_h: 'dst_ip',
  id_resp_p: 'dst_port',
  sport: 'src_port',
  dport: 'dst_port',
  protocol: 'proto',
  sni: 'server_name',
  time: 'start',
};

const BY_NAME = new Map(FIELDS.map((field) => [field.name, field]));

const EXTRA_FIELD_PREFIX = 'column.';
const MAX_NAME_LENGTH = 64;
/** The character ranges that the tokenizer accepts as letters and digits. */
export const NAME_LETTERS = String.raw`\w\u00c0-\u1fff\u3040-\ud7ff`;
const NON_LETTERS = new RegExp(`(?:_|[^${NAME_LETTERS}])+`, 'g');
const STANDARD_COLUMNS = new Set([
  ...Object.keys({ ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS }),
  ...FEATURES.map(({ name }) => name),
]);

function toExtraFieldName(header: string): string {
  const words = header
    .toLowerCase()
    .replace(NON_LETTERS, ' ')
    .slice(0, MAX_NAME_LENGTH - EXTRA_FIELD_PREFIX.length);
  return EXTRA_FIELD_PREFIX + words.trim().replaceAll(' ', '_');
}

/** The field name of a table's extra column: `Attack Type` is `column.attack_type`. Null for a standard column. */
export function getExtraFieldName(header: string): string | null {
  return STANDARD_COLUMNS.has(header) ? null : toExtraFieldName(header);
}

/** An extra field holds text or numbers, depending on the source. */
export function isExtraField(name: string): boolean {
  return name.startsWith(EXTRA_FIELD_PREFIX);
}

/** Looks up a name or alias, ignoring case and accepting dots for underscores. */
export function findField(input: string): Field | undefined {
  if (isExtraField(input.toLowerCase())) {
    const name = toExtraFieldName(input.slice(EXTRA_FIELD_PREFIX.length));
    return { name, type: 'text', title: name };
  }
  const name = input.toLowerCase().replaceAll('.', '_');
  return BY_NAME.get(Object.hasOwn(ALIASES, name) ? ALIASES[name] : name);
}

export function formatUnknownFieldError(input: string): string {
  const suggestion = findClosestName(input, [...BY_NAME.keys()]);
  return `There is no field “${input}”${suggestion ? `. Did you mean ${suggestion}?` : `. A table’s own column is written ${toExtraFieldName(input)}`}`;
}

/** Returns a field that can be searched or grouped by, or throws. */
export function requireStoredField(input: string): Field {
  const field = findField(input);
  if (!field) throw new Error(formatUnknownFieldError(input));
  if (field.alternatives)
    throw new Error(`A flow has more than one ${field.name}: use ${field.alternatives.join(' or ')}`);
  return field;
}

/** Returns a field that can be a table's column or a sort key, or throws. */
export function requireColumnField(input: string): Field {
  const field = requireStoredField(input);
  if (isEventField(field.name))
    throw new Error(`A flow can have more than one ${field.name}: group by it, or use the field events`);
  return field;
}

/** The name with the highest Dice coefficient of bigrams, if it exceeds 0.35. */
function findClosestName(input: string, names: string[]): string | undefined {
  const getBigrams = (word: string): Set<string> =>
    new Set(Array.from(`${word} `, (last, index) => ` ${word}`[index] + last));
  const inputBigrams = getBigrams(input.toLowerCase());
  let best: string | undefined = undefined;
  let bestSimilarity = 0.35;
  for (const name of names) {
    const nameBigrams = getBigrams(name);
    const similarity =
      (2 * [...nameBigrams].filter((pair) => inputBigrams.has(pair)).length) / (nameBigrams.size + inputBigrams.size);
    if (similarity > bestSimilarity) {
      best = name;
      bestSimilarity = similarity;
    }
  }
  return best;
}

/** The fields whose top values Hunt lists, until the analyst picks others. */
export const DEFAULT_FACETS = ['verdict', 'host', 'peer', 'dst_port', 'app', 'server_name'];
