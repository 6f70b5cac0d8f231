import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { createTextColumn, type FlowBatch, getNumber, getText } from '../../shared/flows/batch.ts';
import { parseEvents } from '../../shared/flows/events.ts';
import type { BatchHandler } from '../reader.ts';

/** Events have no times of their own, so a lookup applies from its flow's start until this long after its end. */
const MAX_LOOKUP_AGE_US = 300e6;
const MAX_LOOKUPS_PER_ADDRESS = 64;
/** Up to twice this many pairs of client and address are retained. */
const MAX_KEYS_PER_GENERATION = 100_000;

interface Lookup {
  name: string;
  startUs: number;
  expiresAtUs: number;
}

function getLookupKey({ texts }: FlowBatch, row: number, address: string | null): string {
  return `${getText(texts.src_ip, row)} ${address} ${getText(texts.sensor, row)}`;
}

/** Each address in the DNS answers of an `events` cell, with the name that was queried. */
function listAnswers(cell: string): [address: string, name: string][] {
  if (!cell.includes('"dns_answer"')) return [];
  return parseEvents(cell).flatMap((event) => {
    if (event.type !== 'dns' || !event.dns_query) return [];
    const name = event.dns_query;
    const addresses = (event.dns_answer ?? []).flatMap((answer) => canonicalizeAddress(answer) ?? []);
    return addresses.map((address): [string, string] => [address, name]);
  });
}

/** The names that clients resolved, by client and address. */
export class LookupIndex {
  #lookups = new Map<string, Lookup[]>();
  #olderLookups = new Map<string, Lookup[]>();

  /** Skips the lookups that expire before `fromUs`. */
  addLookups(batch: FlowBatch, fromUs = -Infinity): void {
    const { events } = batch.texts;
    if (!events) return;
    if (this.#lookups.size > MAX_KEYS_PER_GENERATION) {
      this.#olderLookups = this.#lookups;
      this.#lookups = new Map();
    }
    const answersByCode: ReturnType<typeof listAnswers>[] = [];
    for (let row = 0; row < batch.length; row++) {
      const startUs = getNumber(batch.numbers.start, row);
      if (events.codes[row] < 0 || startUs === null) continue;
      const expiresAtUs = startUs + (getNumber(batch.numbers.duration, row) ?? 0) + MAX_LOOKUP_AGE_US;
      if (expiresAtUs < fromUs) continue;
      const code = events.codes[row];
      for (const [address, name] of (answersByCode[code] ??= listAnswers(events.values[code])))
        this.#addLookup(getLookupKey(batch, row, address), { name, startUs, expiresAtUs });
    }
  }

  #addLookup(key: string, lookup: Lookup): void {
    const lookups = this.#getLookups(key) ?? [];
    this.#lookups.set(key, lookups);
    const last = lookups.at(-1);
    if (last?.name === lookup.name && lookup.startUs >= last.startUs && lookup.startUs <= last.expiresAtUs)
      last.expiresAtUs = Math.max(last.expiresAtUs, lookup.expiresAtUs);
    else if (lookups.push(lookup) > MAX_LOOKUPS_PER_ADDRESS) lookups.shift();
  }

  #getLookups(key: string): Lookup[] | undefined {
    return this.#lookups.get(key) ?? this.#olderLookups.get(key);
  }

  #findName(batch: FlowBatch, row: number): string | undefined {
    const startUs = getNumber(batch.numbers.start, row) ?? NaN;
    let latest: Lookup | undefined;
    for (const lookup of this.#getLookups(getLookupKey(batch, row, getText(batch.texts.dst_ip, row))) ?? []) {
      const isValid = lookup.startUs <= startUs && startUs <= lookup.expiresAtUs;
      if (isValid && (!latest || lookup.startUs >= latest.startUs)) latest = lookup;
    }
    return latest?.name;
  }

  /** Fills in the missing names of `rows`, by default all. */
  attachNames(batch: FlowBatch, rows?: ReadonlySet<number>): FlowBatch {
    if (this.#lookups.size + this.#olderLookups.size === 0) return batch;
    const names = createTextColumn(
      Array.from(
        { length: batch.length },
        (_, row) =>
          getText(batch.texts.resolved_name, row) ?? (rows?.has(row) === false ? null : this.#findName(batch, row)),
      ),
    );
    return names.values.length > 0 ? { ...batch, texts: { ...batch.texts, resolved_name: names } } : batch;
  }
}

/**
 * Adds `resolved_name` to the batches of one read. A reader can emit a short connection before the DNS flow that
 * preceded it, so from the first batch with events, each batch is held until the next one has been indexed.
 */
export class ResolvedNameJoiner {
  readonly #onBatch: BatchHandler;
  readonly #index = new LookupIndex();
  #heldBatch: FlowBatch | undefined;

  constructor(onBatch: BatchHandler) {
    this.#onBatch = onBatch;
  }

  async addBatch(batch: FlowBatch): Promise<void> {
    if (!this.#heldBatch && !batch.texts.events) return this.#onBatch(batch);
    this.#index.addLookups(batch);
    await this.flush();
    this.#heldBatch = batch;
  }

  async flush(): Promise<void> {
    const batch = this.#heldBatch;
    this.#heldBatch = undefined;
    if (batch) await this.#onBatch(this.#index.attachNames(batch));
  }
}
