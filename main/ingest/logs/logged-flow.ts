import { createEmptyBatch, Dictionary, type FlowBatch } from '../../shared/flows/batch.ts';
import { type ConnectionState, EventCollector, type FlowEvent } from '../../shared/flows/events.ts';
import { createAppendOnlyDictionary, type TextDictionary } from '../column-operations.ts';

// prettier-ignore
const NUMBER_COLUMNS = [
  'start', 'duration', 'src_port', 'dst_port', 'proto', 'icmp_type', 'icmp_code', 'src_packets', 'dst_packets',
  'src_bytes', 'dst_bytes',
] as const;

const MAX_UNCOLLECTED_EVENTS = 8;

/** A connection as a sensor logged it. NaN and null are missing values. */
export type LoggedFlow = Record<(typeof NUMBER_COLUMNS)[number], number> &
  Record<'src_ip' | 'dst_ip' | 'record_id' | 'sensor' | 'app' | 'local_ends', string | null> & {
    observed: Observations | undefined;
    conn_state?: ConnectionState | null;
    /** An array until it exceeds MAX_UNCOLLECTED_EVENTS, because many flows wait at once and a collector is larger. */
    events?: FlowEvent[] | EventCollector;
  };

/** Values from a sensor's event records about a connection, by column name. */
export type Observations = Partial<Record<string, string | null>>;

/** Identifies a connection by `id` and its two addresses in either order, because ids can collide. */
export function createJoinKey(id: string, { src_ip, dst_ip }: Pick<LoggedFlow, 'src_ip' | 'dst_ip'>): string {
  return String(src_ip) < String(dst_ip) ? `${id} ${src_ip} ${dst_ip}` : `${id} ${dst_ip} ${src_ip}`;
}

function toCollector(events: FlowEvent[] | EventCollector): EventCollector {
  if (!Array.isArray(events)) return events;
  const collector = new EventCollector();
  for (const event of events) collector.add(event);
  return collector;
}

/** Adds the events of one log record to `flow`. */
export function appendEvents(flow: LoggedFlow, { events }: LoggedFlow): void {
  if (!Array.isArray(events) || events.length === 0) return;
  const existing = flow.events ?? [];
  if (Array.isArray(existing) && existing.length < MAX_UNCOLLECTED_EVENTS) {
    flow.events = [...existing, ...events];
    return;
  }
  const collector = (flow.events = toCollector(existing));
  for (const event of events) collector.add(event);
}

export function toText(value: unknown): string | null {
  return typeof value === 'string' && value !== '' ? value : null;
}

export function toNumber(value: unknown): number {
  const number = typeof value === 'number' ? value : typeof value === 'string' && value !== '' ? Number(value) : NaN;
  return number === Infinity ? NaN : number;
}

/** Copies each flow into columns as it is added, so that flow objects are short-lived. */
export class FlowBatchBuilder {
  readonly #capacity: number;
  readonly #requiredColumns: ReadonlySet<string> | undefined;
  readonly #numbers: Float64Array;
  readonly #texts = new Map<string, { codes: Int32Array; dictionary: TextDictionary }>();
  #droppedEventCounts: Float64Array | undefined;
  #length = 0;

  constructor(capacity: number, requiredColumns: ReadonlySet<string> | undefined) {
    this.#capacity = capacity;
    this.#requiredColumns = requiredColumns && new Set([...requiredColumns, 'src_ip', 'dst_ip', 'sensor']);
    this.#numbers = new Float64Array(capacity * NUMBER_COLUMNS.length);
  }

  /** Returns the number of flows added so far. */
  add(flow: LoggedFlow): number {
    // In the order of NUMBER_COLUMNS. Unrolled, because a loop over the names is several times slower.
    // prettier-ignore
    this.#numbers.set([
      flow.start, flow.duration, flow.src_port, flow.dst_port, flow.proto, flow.icmp_type, flow.icmp_code,
      flow.src_packets, flow.dst_packets, flow.src_bytes, flow.dst_bytes,
    ], this.#length * NUMBER_COLUMNS.length);
    for (const name in flow.observed) this.#setText(name, flow.observed[name]);
    this.#setText('src_ip', flow.src_ip);
    this.#setText('dst_ip', flow.dst_ip);
    this.#setText('record_id', flow.record_id);
    this.#setText('sensor', flow.sensor);
    this.#setText('app', flow.app);
    this.#setText('local_ends', flow.local_ends);
    this.#setText('conn_state', flow.conn_state);
    if (flow.events) this.#setEvents(toCollector(flow.events));
    return ++this.#length;
  }

  build(): FlowBatch {
    const batch = createEmptyBatch(this.#length);
    NUMBER_COLUMNS.forEach((name, index) => {
      const column = (batch.numbers[name] = new Float64Array(batch.length));
      for (let row = 0; row < column.length; row++) column[row] = this.#numbers[row * NUMBER_COLUMNS.length + index];
    });
    for (const [name, { codes, dictionary }] of this.#texts) {
      batch.texts[name] = { codes: codes.slice(0, batch.length), values: dictionary.values };
    }
    if (this.#droppedEventCounts) batch.numbers.events_dropped = this.#droppedEventCounts.slice(0, batch.length);
    return batch;
  }

  #setEvents(collector: EventCollector): void {
    const { events, events_dropped: droppedCount } = collector.toColumns();
    if (droppedCount === null) return;
    this.#setText('events', events);
    (this.#droppedEventCounts ??= new Float64Array(this.#capacity).fill(NaN))[this.#length] = droppedCount;
  }

  #setText(name: string, text: string | null | undefined): void {
    if (text == null) return;
    let column = this.#texts.get(name);
    if (!column) {
      if (this.#requiredColumns?.has(name) === false) return;
      this.#texts.set(
        name,
        (column = {
          codes: new Int32Array(this.#capacity).fill(-1),
          dictionary: name === 'record_id' ? createAppendOnlyDictionary() : new Dictionary(),
        }),
      );
    }
    column.codes[this.#length] = column.dictionary.encode(text);
  }
}
