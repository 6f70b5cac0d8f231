import { createEmptyBatch, createTextColumn, type FlowBatch } from '../../shared/flows/batch.ts';
import { isIcmp } from '../../shared/flows/icmp.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import { ACK, SYN } from '../capture/datagram.ts';
import { isSenderServer } from '../server-heuristic.ts';

// Indexes into `Conversation.numbers`, an array of doubles that uses far less memory than object fields. The fields of
// side 0 and side 1 come first.
/** The port, or the type of ICMP message that this side sends; -1 if there is neither. */
export const PORT = 0;
/** Start time of the side's earliest record; Infinity if it has none. */
export const SIDE_START = 1;
export const PACKETS = 2;
export const BYTES = 3;
export const FLAGS = 4;
export const SIDE_SIZE = 5;
export const PROTO = 2 * SIDE_SIZE;
export const START = PROTO + 1;
export const END = PROTO + 2;

/** The counts accumulated so far for one exporter flow that reports cumulative counts. */
export interface Counter {
  side: number;
  key: number;
  isFinal: boolean;
  /** Packets and bytes that `side` sent, then packets and bytes that it received. */
  counts: number[];
}

/** The sum of one conversation's flow records. Side 0 sent the first record. */
export interface Conversation {
  numbers: number[];
  addresses: [string | null, string | null];
  sensor: string | null;
  /** Values of the columns that pairing copies unchanged, parallel to the list of `PassthroughColumn`s. */
  passthroughValues: (string | number | undefined)[];
  /** Undefined until a record with `counter_flags` arrives. */
  counters: Counter[] | undefined;
  /** Another open conversation with the same hash. */
  next: Conversation | undefined;
}

export interface PassthroughColumn {
  name: string;
  isText: boolean;
}

/** Infers which side initiated the conversation. */
function inferSourceSide({ numbers, addresses }: Conversation): number {
  // Only a client sends SYN without ACK. Start times can be coarse, as AWS's aggregation windows are.
  const sentBareSyn = (numbers[FLAGS] & (SYN | ACK)) === SYN;
  const receivedBareSyn = (numbers[SIDE_SIZE + FLAGS] & (SYN | ACK)) === SYN;
  if (sentBareSyn !== receivedBareSyn) return sentBareSyn ? 0 : 1;
  const earlierSide = numbers[SIDE_SIZE + SIDE_START] < numbers[SIDE_START] ? 1 : 0;
  const firstOffset = earlierSide * SIDE_SIZE;
  const secondOffset = SIDE_SIZE - firstOffset;
  const hasEqualStarts = numbers[SIDE_START] === numbers[SIDE_SIZE + SIDE_START];
  const flags = numbers[firstOffset + FLAGS];
  if (flags & SYN && (!(flags & ACK) || (numbers[secondOffset + FLAGS] & SYN && !hasEqualStarts))) return earlierSide;
  const port = numbers[firstOffset + PORT];
  if (isIcmp(numbers[PROTO])) return port === 0 || port === 129 ? 1 - earlierSide : earlierSide;
  const sender = addresses[earlierSide];
  const receiver = addresses[1 - earlierSide];
  if (!sender || !receiver || port < 0 || numbers[secondOffset + PORT] < 0) return earlierSide;
  // Equal start times do not identify the initiator, so apply the same rule as for mid-stream TCP.
  const proto = hasEqualStarts ? TCP : numbers[PROTO];
  return isSenderServer(proto, port, numbers[secondOffset + PORT], () => [sender, receiver])
    ? 1 - earlierSide
    : earlierSide;
}

export function buildConversationBatch(
  conversations: Conversation[],
  passthroughColumns: PassthroughColumn[],
): FlowBatch {
  const batch = createEmptyBatch(conversations.length);
  const addNumberColumn = (name: string): Float64Array => (batch.numbers[name] = new Float64Array(batch.length));
  const [start, duration, proto, icmpType, packets, bytes] = 'start duration proto icmp_type packets bytes'
    .split(' ')
    .map(addNumberColumn);
  const endpoints = ['src', 'dst'].map((endpoint) => ({
    addresses: new Array<string | null>(batch.length),
    ports: addNumberColumn(`${endpoint}_port`),
    packets: addNumberColumn(`${endpoint}_packets`),
    bytes: addNumberColumn(`${endpoint}_bytes`),
  }));
  conversations.forEach((conversation, row) => {
    const { numbers } = conversation;
    const sourceSide = inferSourceSide(conversation);
    const hasIcmpTypes = isIcmp(numbers[PROTO]);
    start[row] = numbers[START];
    duration[row] = numbers[END] - numbers[START];
    proto[row] = numbers[PROTO];
    icmpType[row] =
      hasIcmpTypes && numbers[sourceSide * SIDE_SIZE + PORT] >= 0 ? numbers[sourceSide * SIDE_SIZE + PORT] : NaN;
    packets[row] = numbers[PACKETS] + numbers[SIDE_SIZE + PACKETS];
    bytes[row] = numbers[BYTES] + numbers[SIDE_SIZE + BYTES];
    endpoints.forEach((endpoint, index) => {
      const sideOffset = (sourceSide ^ index) * SIDE_SIZE;
      endpoint.addresses[row] = conversation.addresses[sourceSide ^ index];
      endpoint.ports[row] = hasIcmpTypes || numbers[sideOffset + PORT] < 0 ? NaN : numbers[sideOffset + PORT];
      // If the input has no counts, both directions are missing rather than zero.
      endpoint.packets[row] = Number.isNaN(packets[row]) ? NaN : numbers[sideOffset + PACKETS];
      endpoint.bytes[row] = Number.isNaN(bytes[row]) ? NaN : numbers[sideOffset + BYTES];
    });
  });
  batch.texts.src_ip = createTextColumn(endpoints[0].addresses);
  batch.texts.dst_ip = createTextColumn(endpoints[1].addresses);
  passthroughColumns.forEach(({ name, isText }, columnIndex) => {
    const values = conversations.map((conversation) => conversation.passthroughValues[columnIndex]);
    if (isText) batch.texts[name] = createTextColumn(values as (string | undefined)[]);
    else addNumberColumn(name).set(values.map(Number));
  });
  return batch;
}
