// Protocol events within a flow, stored as a JSON array in its `events` column. As with flow columns, each key is both
// the stored key and the query field's name.
import type { ColumnSpec } from './columns.ts';

export const CONNECTION_STATES = ['refused', 'unanswered', 'reset', 'complete'] as const;
export type ConnectionState = (typeof CONNECTION_STATES)[number];

type Fields<Values> = { [Name in keyof Values]?: Values[Name] | null };

/** A null, empty or NaN field is missing, and is not stored. */
export type FlowEvent =
  | ({ type: 'dns' } & Fields<{ dns_query: string; dns_type: string; dns_rcode: string; dns_answer: string[] }>)
  | ({ type: 'http'; http_status?: number | null } & Fields<
      Record<'http_method' | 'http_host' | 'http_uri' | 'http_user_agent', string>
    >)
  | ({ type: 'ssh' } & Fields<{ ssh_client: string; ssh_server: string; ssh_auth: 'success' | 'failure' }>)
  | ({ type: 'icmp' } & Fields<{ icmp_payload_bytes: number }>)
  | ({ type: 'alert' } & Fields<{ alert_signature: string; alert_id: number; alert_priority: number }>)
  | ({ type: 'notice' } & Fields<{ notice: string }>);

export const EVENT_FIELDS = {
  dns_query: { type: 'text', title: 'DNS query' },
  /** A mnemonic in upper case, such as `AAAA`. */
  dns_type: { type: 'text', title: 'DNS query type' },
  /** A mnemonic in upper case, such as `NXDOMAIN`. */
  dns_rcode: { type: 'text', title: 'DNS response code' },
  dns_answer: { type: 'text', title: 'DNS answer' },
  http_method: { type: 'text', title: 'HTTP method' },
  http_host: { type: 'text', title: 'HTTP host' },
  http_uri: { type: 'text', title: 'HTTP URI' },
  http_status: { type: 'number', title: 'HTTP status' },
  http_user_agent: { type: 'text', title: 'HTTP user agent' },
  ssh_client: { type: 'text', title: 'SSH client' },
  ssh_server: { type: 'text', title: 'SSH server' },
  ssh_auth: { type: 'text', title: 'SSH authentication' },
  icmp_payload_bytes: { type: 'number', title: 'ICMP payload', unit: 'bytes' },
  alert_signature: { type: 'text', title: 'Alert signature' },
  alert_id: { type: 'number', title: 'Alert signature id' },
  alert_priority: { type: 'number', title: 'Alert priority' },
  notice: { type: 'text', title: 'Zeek notice' },
} satisfies Record<string, ColumnSpec>;

export type EventFieldName = keyof typeof EVENT_FIELDS;
type EventValues = Partial<Record<EventFieldName, string | number | string[] | null>>;

/** The two columns that hold a flow's events. Both are null if it has none. */
export interface EventColumns {
  events: string | null;
  events_dropped: number | null;
}

/** The first two limits apply to each type of event, so that requests cannot displace alerts. */
export const EVENT_LIMITS = { events: 512, characters: 1 << 17, textLength: 512, answers: 32 } as const;

const FIELD_NAMES = Object.keys(EVENT_FIELDS) as EventFieldName[];

/** The fields that a request and its response share. */
const KEY_FIELDS: Record<FlowEvent['type'], EventFieldName[]> = {
  dns: ['dns_query'],
  http: ['http_method', 'http_host', 'http_uri'],
  ssh: [],
  icmp: ['icmp_payload_bytes'],
  alert: ['alert_signature'],
  notice: ['notice'],
};

const USERINFO_PATTERN = /(^|\/\/|%2f%2f)[^/?#]*(?:@|%40)/gi;
const CREDENTIAL_PATTERN =
  /((?:(?:pass|pwd|secret|token|auth|sess|cookie|credential|signature|jwt)[\w.%[\]-]{0,32}?|key|sid|sig|code|pw|pin|otp)(?:=|%3d))[^&]+/gi;
/** Bounds the patterns' time. It exceeds `textLength`, so that userinfo that spans that limit is still recognised. */
const MAX_SCANNED_LENGTH = 8 * EVENT_LIMITS.textLength;

/** Removes userinfo, and the values of parameters whose names suggest a password, token or session. */
export function redactUri(uri: string): string {
  return uri.slice(0, MAX_SCANNED_LENGTH).replace(USERINFO_PATTERN, '$1').replace(CREDENTIAL_PATTERN, '$1REDACTED');
}

function normalizeText(name: EventFieldName, text: string): string {
  if (name === 'http_uri' || name === 'http_host') text = redactUri(text);
  if (name === 'dns_query' || name === 'http_host') text = text.toLowerCase().replace(/(?<=.)\.$/, '');
  // A lone surrogate would be written as an escape that JSON parsers other than JavaScript's reject.
  return text.slice(0, EVENT_LIMITS.textLength).toWellFormed();
}

function normalizeEvent(event: EventValues): EventValues {
  const values: EventValues = {};
  for (const name of FIELD_NAMES) {
    const value = event[name];
    if (typeof value === 'number') {
      if (Number.isFinite(value)) values[name] = value;
    } else if (value?.length) {
      values[name] = Array.isArray(value) ? value.map((text) => normalizeText(name, text)) : normalizeText(name, value);
    }
  }
  return values;
}

function isCompatible(stored: EventValues, update: EventValues): boolean {
  return FIELD_NAMES.every(
    (name) =>
      name === 'dns_answer' ||
      stored[name] === undefined ||
      update[name] === undefined ||
      stored[name] === update[name],
  );
}

/**
 * Collects one flow's events, redacted and within `EVENT_LIMITS`. An event that contradicts no field of an earlier one
 * is merged into it, so a response completes its request, and a repeated event adds nothing.
 */
export class EventCollector {
  readonly #events: (FlowEvent & EventValues)[] = [];
  readonly #eventsByKey = new Map<string, EventValues[]>();
  readonly #usage: Partial<Record<FlowEvent['type'], { events: number; characters: number }>> = {};
  /** The number of events and DNS answers that exceeded a limit. */
  droppedCount = 0;

  get events(): readonly FlowEvent[] {
    return this.#events;
  }

  add(event: FlowEvent): void {
    const { dns_answer: answers, ...values } = normalizeEvent(event);
    if (!answers && Object.keys(values).length === 0) return;
    const usage = (this.#usage[event.type] ??= { events: 0, characters: 0 });
    const key = [event.type, ...KEY_FIELDS[event.type].map((name) => (values as EventValues)[name])].join('\0');
    const candidates = this.#eventsByKey.get(key) ?? [];
    let stored = candidates.find((candidate) => isCompatible(candidate, values));
    if (!stored) {
      if (usage.events === EVENT_LIMITS.events || usage.characters >= EVENT_LIMITS.characters)
        return void this.droppedCount++;
      const created: FlowEvent & EventValues = { type: event.type };
      this.#events.push(created);
      this.#eventsByKey.set(key, [...candidates, (stored = created)]);
      usage.events++;
    }
    for (const [name, value] of Object.entries(values) as [EventFieldName, string | number][]) {
      if (stored[name] === undefined) usage.characters += String(value).length;
      stored[name] = value;
    }
    for (const answer of (answers ?? []) as string[]) {
      const storedAnswers = (stored.dns_answer ?? []) as string[];
      if (storedAnswers.includes(answer)) continue;
      if (storedAnswers.length === EVENT_LIMITS.answers || usage.characters >= EVENT_LIMITS.characters) {
        this.droppedCount++;
        continue;
      }
      stored.dns_answer = [...storedAnswers, answer];
      usage.characters += answer.length;
    }
  }

  toColumns(): EventColumns {
    if (this.#events.length === 0) return { events: null, events_dropped: null };
    return { events: JSON.stringify(this.#events), events_dropped: this.droppedCount };
  }
}

function isEvent(value: unknown): value is FlowEvent {
  const { type, ...values } = (value ?? {}) as Record<string, unknown>;
  return (
    typeof type === 'string' &&
    Object.hasOwn(KEY_FIELDS, type) &&
    Object.entries(values).every(([name, field]) =>
      name === 'dns_answer'
        ? Array.isArray(field) && field.every((answer) => typeof answer === 'string')
        : Object.hasOwn(EVENT_FIELDS, name) && (typeof field === 'string' || typeof field === 'number'),
    )
  );
}

/** Decodes an `events` cell. An imported table may hold any text there, which yields no events. */
export function parseEvents(cell: unknown): FlowEvent[] {
  if (typeof cell !== 'string') return [];
  try {
    const events: unknown = JSON.parse(cell);
    return Array.isArray(events) ? events.filter(isEvent) : [];
  } catch {
    return [];
  }
}

/** The distinct values of each field that `events` have. */
export function collectEventValues(events: FlowEvent[]): Partial<Record<EventFieldName, (string | number)[]>> {
  if (events.length === 0) return {};
  const entries = FIELD_NAMES.map(
    (name) => [name, [...new Set(events.flatMap((event: EventValues & FlowEvent) => event[name] ?? []))]] as const,
  );
  return Object.fromEntries(entries.filter(([, values]) => values.length > 0));
}

/** Joins the events of two records of one flow. A record that only repeats the other's events adds to no count. */
export function mergeEvents(first: EventColumns, second: EventColumns): EventColumns {
  if (!first.events || !second.events) {
    const { events, events_dropped } = first.events ? first : second;
    return { events, events_dropped };
  }
  const collector = new EventCollector();
  for (const event of [...parseEvents(first.events), ...parseEvents(second.events)]) collector.add(event);
  const { events } = collector.toColumns();
  const counts = [first.events_dropped || 0, second.events_dropped || 0];
  const isRepeat = collector.droppedCount === 0 && (events === first.events || events === second.events);
  return { events, events_dropped: isRepeat ? Math.max(...counts) : counts[0] + counts[1] + collector.droppedCount };
}
