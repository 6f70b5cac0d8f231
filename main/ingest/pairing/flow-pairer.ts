import { randomInt } from 'node:crypto';
import { createEmptyBatch, type FlowBatch, getNumber, getText } from '../../shared/flows/batch.ts';
import { getIcmpCounterpartType, isIcmp } from '../../shared/flows/icmp.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import { mixHash } from '../capture/bytes.ts';
import { ACK, SYN } from '../capture/datagram.ts';
import { LIMITS } from '../limits.ts';
import {
  buildConversationBatch,
  BYTES,
  type Conversation,
  END,
  FLAGS,
  PACKETS,
  type PassthroughColumn,
  PORT,
  PROTO,
  SIDE_SIZE,
  SIDE_START,
  START,
} from './conversation.ts';
import { convertToIncrements } from './counters.ts';

const DEFAULT_IDLE_TIMEOUT_US = 3600e6;
const MAX_OPEN_CONVERSATIONS = LIMITS.openFlows / 4;
/** The columns that pairing computes. Any other column takes the first non-null value among the records. */
const COMPUTED_COLUMNS = new Set([
  ...['start', 'duration', 'src_ip', 'dst_ip', 'src_port', 'dst_port', 'proto', 'tcp_flags', 'icmp_type'],
  ...['packets', 'bytes', 'src_packets', 'dst_packets', 'src_bytes', 'dst_bytes', 'counter_key', 'counter_flags'],
]);

function hashText(hash: number, text: string | null): number {
  for (let index = 0; text && index < text.length; index++) hash = mixHash(hash, text.charCodeAt(index));
  return hash;
}

/** Creates a conversation that consists of one record. */
function createConversation({ numbers, texts }: FlowBatch, row: number): Conversation {
  const proto = numbers.proto?.[row] ?? NaN;
  const start = numbers.start?.[row] ?? NaN;
  const icmpType = isIcmp(proto) ? (getNumber(numbers.icmp_type, row) ?? -1) : null;
  return {
    numbers: [
      icmpType ?? getNumber(numbers.src_port, row) ?? -1,
      Number.isNaN(start) ? Infinity : start,
      (numbers.src_packets ?? numbers.packets)?.[row] ?? NaN,
      (numbers.src_bytes ?? numbers.bytes)?.[row] ?? NaN,
      (proto === TCP && numbers.tcp_flags?.[row]) || 0,
      (icmpType === null ? getNumber(numbers.dst_port, row) : getIcmpCounterpartType(proto, icmpType)) ?? -1,
      Infinity,
      numbers.dst_packets?.[row] || 0,
      numbers.dst_bytes?.[row] || 0,
      0,
      proto,
      start,
      start + (numbers.duration?.[row] ?? NaN),
    ],
    addresses: [getText(texts.src_ip, row), getText(texts.dst_ip, row)],
    sensor: getText(texts.sensor, row),
    passthroughValues: [],
    counters: undefined,
    next: undefined,
  };
}

/** Returns the side of the conversation that sent `record`, or -1 if its sensor, protocol or endpoints differ. */
function findSenderSide(record: Conversation, { numbers, addresses, sensor }: Conversation): number {
  if (sensor !== record.sensor || !Object.is(numbers[PROTO], record.numbers[PROTO])) return -1;
  for (let side = 0; side < 2; side++) {
    if (numbers[side * SIDE_SIZE + PORT] !== record.numbers[PORT] || addresses[side] !== record.addresses[0]) continue;
    const otherSide = 1 - side;
    if (
      numbers[otherSide * SIDE_SIZE + PORT] === record.numbers[SIDE_SIZE + PORT] &&
      addresses[otherSide] === record.addresses[1]
    )
      return side;
  }
  return -1;
}

function accumulateRecord(total: number[], side: number, record: number[]): void {
  const senderOffset = side * SIDE_SIZE;
  const receiverOffset = SIDE_SIZE - senderOffset;
  if (record[START] < total[START] || Number.isNaN(total[START])) total[START] = record[START];
  if (record[END] > total[END] || Number.isNaN(total[END])) total[END] = record[END];
  total[senderOffset + SIDE_START] = Math.min(total[senderOffset + SIDE_START], record[SIDE_START]);
  total[senderOffset + FLAGS] |= record[FLAGS];
  for (let field = PACKETS; field <= BYTES; field++) {
    // A missing count (NaN) adds nothing. The sum is missing only if it is missing in every record.
    if (Number.isNaN(record[field]) && record[SIDE_SIZE + field] === 0) continue;
    total[senderOffset + field] = (total[senderOffset + field] || 0) + (record[field] || 0);
    total[receiverOffset + field] = (total[receiverOffset + field] || 0) + record[SIDE_SIZE + field];
  }
}

/**
 * Merges unidirectional flow records into conversations: both directions, and the multiple records that an exporter
 * emits for a long flow. A record has `packets` and `bytes` sent by its source, or `src_packets` etc. if it is
 * bidirectional. `tcp_flags` and `icmp_type` are used if present. Records of different sensors are never merged.
 * `counter_key` and `counter_flags` mark cumulative counts: see `convertToIncrements`.
 */
export class FlowPairer {
  readonly #idleTimeoutUs: number;
  /** Oldest first. A conversation superseded by a later one on the same ports stays here until it expires. */
  #openConversations: Conversation[] = [];
  /** Hash buckets: linked lists, newest first. */
  readonly #buckets = new Map<number, Conversation>();
  readonly #passthroughColumns: PassthroughColumn[] = [];
  readonly #seed = randomInt(2 ** 30);
  #lastExpiryTime = -Infinity;

  /** A conversation ends after `idleTimeoutUs` without records. */
  constructor(idleTimeoutUs: number = DEFAULT_IDLE_TIMEOUT_US) {
    this.#idleTimeoutUs = idleTimeoutUs;
  }

  /** Adds records, and returns the conversations that have ended, possibly none. */
  add(records: FlowBatch, now: number = records.numbers.start?.at(-1) ?? NaN): FlowBatch {
    this.#mergeRecords(records);
    return this.expire(now);
  }

  /** For live feeds: adds records, and returns the current state of the conversations that they created or changed. */
  update(records: FlowBatch): FlowBatch {
    const changed = new Set<Conversation>();
    this.#mergeRecords(records, changed);
    this.expire(records.numbers.start?.at(-1) ?? NaN);
    return buildConversationBatch([...changed], this.#passthroughColumns);
  }

  /** Removes and returns the conversations that have timed out by `now` (microseconds) or exceed the open limit. */
  expire(now: number): FlowBatch {
    const ended: Conversation[] = [];
    const open = this.#openConversations;
    const excessCount =
      now === Infinity
        ? open.length
        : open.length > MAX_OPEN_CONVERSATIONS
          ? open.length - MAX_OPEN_CONVERSATIONS / 2
          : 0;
    if (excessCount > 0 || Math.abs(now - this.#lastExpiryTime) > this.#idleTimeoutUs / 8) {
      this.#lastExpiryTime = now;
      this.#openConversations = [];
      this.#buckets.clear();
      open.forEach((conversation, index) => {
        if (index < excessCount || now - conversation.numbers[END] > this.#idleTimeoutUs) ended.push(conversation);
        else this.#insertConversation(conversation, this.#computeHash(conversation));
      });
    }
    return buildConversationBatch(ended, this.#passthroughColumns);
  }

  /** Adds any final records, then ends and returns every conversation. */
  flush(records: FlowBatch = createEmptyBatch(0)): FlowBatch {
    return this.add(records, Infinity);
  }

  #mergeRecords(records: FlowBatch, changed?: Set<Conversation>): void {
    const readers = this.#createPassthroughReaders(records);
    const { counter_key: keys, counter_flags: flags } = records.numbers;
    for (let row = 0; row < records.length; row++) {
      const conversation = this.#mergeRecord(createConversation(records, row), keys?.[row] ?? NaN, flags?.[row] ?? NaN);
      const { passthroughValues } = conversation;
      conversation.passthroughValues = readers.map(
        (readValue, columnIndex) => passthroughValues[columnIndex] ?? readValue(row) ?? undefined,
      );
      changed?.add(conversation);
    }
  }

  #createPassthroughReaders({ numbers, texts }: FlowBatch): ((row: number) => string | number | null)[] {
    for (const name of Object.keys({ ...numbers, ...texts })) {
      if (COMPUTED_COLUMNS.has(name) || this.#passthroughColumns.some((column) => column.name === name)) continue;
      this.#passthroughColumns.push({ name, isText: name in texts });
    }
    return this.#passthroughColumns.map(({ name, isText }) =>
      isText ? getText.bind(null, texts[name]) : getNumber.bind(null, numbers[name]),
    );
  }

  /** Returns the same hash for both directions. */
  #computeHash({ numbers, addresses, sensor }: Conversation): number {
    const seed = hashText(mixHash(this.#seed, numbers[PROTO]), sensor);
    return (
      (hashText(mixHash(seed, numbers[PORT]), addresses[0]) +
        hashText(mixHash(seed, numbers[SIDE_SIZE + PORT]), addresses[1])) >>
      2
    );
  }

  #insertConversation(conversation: Conversation, hash: number): Conversation {
    this.#openConversations.push(conversation);
    if (conversation.addresses.includes(null)) return conversation;
    const next = this.#buckets.get(hash);
    // Unlink the previous conversation on the same ports, so that it receives no more records.
    conversation.next = next && findSenderSide(conversation, next) >= 0 ? next.next : next;
    this.#buckets.set(hash, conversation);
    return conversation;
  }

  #mergeRecord(record: Conversation, counterKey: number, counterFlags: number): Conversation {
    const hasCounter = !Number.isNaN(counterFlags);
    const hash = this.#computeHash(record);
    for (let existing = this.#buckets.get(hash); existing; existing = existing.next) {
      const side = findSenderSide(record, existing);
      if (side < 0) continue;
      if (this.#isDifferentConversation(existing.numbers, side, record.numbers)) break;
      if (hasCounter) convertToIncrements(existing, side, record.numbers, counterKey, counterFlags);
      accumulateRecord(existing.numbers, side, record.numbers);
      return existing;
    }
    if (hasCounter) convertToIncrements(record, 0, record.numbers, counterKey, counterFlags);
    return this.#insertConversation(record, hash);
  }

  /** True if a record on the same ports belongs to an earlier or a later conversation. */
  #isDifferentConversation(existing: number[], side: number, record: number[]): boolean {
    if (record[START] - existing[END] > this.#idleTimeoutUs || existing[START] - record[END] > this.#idleTimeoutUs)
      return true;
    const previousFlags = existing[side * SIDE_SIZE + FLAGS];
    return (record[FLAGS] & previousFlags & SYN) !== 0 && (previousFlags & ACK) !== 0 && record[START] > existing[END];
  }
}
