// Converts cumulative packet and byte counts to increments, so that a flow's repeated totals are counted once.
import { BYTES, type Conversation, type Counter, END, PACKETS, SIDE_SIZE, START } from './conversation.ts';

/** Bits of a record's `counter_flags`. The column is NaN for a record that no cumulative count will cover. */
export const COUNTER_FLAGS = { cumulativePackets: 1, cumulativeBytes: 2, final: 4 } as const;

/** Bounds the search per record on ports that are reused by many exporter flows. */
const MAX_COUNTERS = 16;
const COUNT_INDEXES = [PACKETS, BYTES, SIDE_SIZE + PACKETS, SIDE_SIZE + BYTES];

/** Counters for a conversation that has counts but no counter state, as after a feed's restart. */
function restoreCounters({ numbers }: Conversation, record: number[]): Counter[] {
  if (!(record[START] < numbers[END])) return [];
  return [0, 1].map((side) => ({
    side,
    key: NaN,
    isFinal: false,
    counts: COUNT_INDEXES.map((index) => numbers[(index + side * SIDE_SIZE) % (2 * SIDE_SIZE)] || 0),
  }));
}

function findOrAddCounter(counters: Counter[], side: number, key: number): Counter {
  const counter =
    counters.find((other) => other.side === side && other.key === key) ??
    counters.findLast((other) => other.side === side && !other.isFinal && Number.isNaN(other.key - key));
  if (counter) return counter;
  if (counters.length === MAX_COUNTERS) counters.shift();
  return counters[counters.push({ side, key, isFinal: false, counts: [0, 0, 0, 0] }) - 1];
}

/**
 * Rewrites the counts in `record`, which `side` of `conversation` sent, to the amounts not yet counted. `key` identifies
 * the exporter's flow among those on the same ports, and is NaN if unknown. `flags` holds `COUNTER_FLAGS`.
 */
export function convertToIncrements(
  conversation: Conversation,
  side: number,
  record: number[],
  key: number,
  flags: number,
): void {
  conversation.counters ??= record === conversation.numbers ? [] : restoreCounters(conversation, record);
  const counter = findOrAddCounter(conversation.counters, side, key);
  // Without a key, a lower total is the only sign that the exporter began a new flow.
  if (Number.isNaN(key) && flags & COUNTER_FLAGS.cumulativeBytes && record[BYTES] < counter.counts[1])
    counter.counts.fill(0);
  COUNT_INDEXES.forEach((index, countIndex) => {
    const cumulativeFlag =
      index % SIDE_SIZE === PACKETS ? COUNTER_FLAGS.cumulativePackets : COUNTER_FLAGS.cumulativeBytes;
    if (flags & cumulativeFlag) record[index] = Math.max(0, record[index] - counter.counts[countIndex]);
    // An update that arrives after its teardown is already part of the teardown's total.
    else if (counter.isFinal && record[index] > 0) record[index] = 0;
    counter.counts[countIndex] += record[index] || 0;
  });
  if (!Number.isNaN(key)) counter.key = key;
  counter.isFinal ||= (flags & COUNTER_FLAGS.final) !== 0;
}
