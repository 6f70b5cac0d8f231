import { TCP } from '../../shared/flows/protocols.ts';
import { hashBytes, mixHash, readU16 } from './bytes.ts';
import { type Datagram, FIN, SYN } from './datagram.ts';

/** Maximum delay of a copy that has a unique IP ID or was captured at another point. */
const COPY_WINDOW_US = 10_000;
/** Maximum delay of any other copy. Senders' retransmission timers are longer. */
const AMBIGUOUS_WINDOW_US = 1000;
/** More identical packets than this at one capture point are a flood. */
const MAX_MULTIPLICITY = 4;
/** IP IDs up to this value are defaults: 0 where the sender assigns none, and 1 in packet generators. */
const MAX_DEFAULT_IP_ID = 1;
/** Ethernet with three VLAN tags. Longer link headers, such as 802.11, have fields that change in every frame. */
const MAX_LINK_HEADER_BYTES = 26;
const TCP_HEADER_BYTES = 20;
const DATAGRAM_HEADER_BYTES = 8;
/** Fewer payload bytes than this do not distinguish truncated datagrams. */
const MIN_DISTINCT_BYTES = 16;
const MAX_CHAIN_LENGTH = 32;

// Both tables are deterministic, so that every meter thread drops the same packets.
const HISTORY_SIZE = 1 << 12;
const BUCKET_COUNT = 1 << 14;
const CONVERSATION_SETS = 1 << 11;
const CONVERSATIONS_PER_SET = 8;
const RECORD_WORDS = 8;

/** Fields of a packet in the history. */
const FLOW_HASH = 0;
const HEADER_HASH = 1;
const PAYLOAD_HASH = 2;
const PAYLOAD_BYTES = 3;
const LINK_HASH = 4;
const TTL = 5;
const REPEAT_COUNT = 6;
/** The conversation's MULTIPLICITY when the packet was first seen, or UNIQUE_ID. */
const EXPECTED_MULTIPLICITY = 7;
const UNIQUE_ID = -1;

/** Fields of a conversation, after FLOW_HASH. MULTIPLICITY is how often one capture point shows each packet. */
const MULTIPLICITY = 1;
/** One word per direction. */
const LAST_IP_ID = 2;
const LAST_SERIAL = 4;
/** The serial number at the last lookup. */
const LAST_USED = 6;

/**
 * Detects the extra copies of a packet that port mirroring produces. Like `editcap -w`, it compares hashes within a
 * time window. Unlike editcap, it ignores what forwarding changes (link header, TTL, DSCP and IP checksum), and keeps
 * the identical packets that a sender without IP IDs repeats, such as duplicate ACKs.
 */
export class MirrorFilter {
  /** A ring buffer of the latest distinct packets, indexed by serial number. */
  readonly #history = new Int32Array(HISTORY_SIZE * RECORD_WORDS);
  readonly #times = new Float64Array(HISTORY_SIZE);
  /** Hash chains of serial numbers, newest first. */
  readonly #buckets = new Int32Array(BUCKET_COUNT);
  readonly #previousSerials = new Int32Array(HISTORY_SIZE);
  /** A set-associative LRU cache. */
  readonly #conversations = new Int32Array(CONVERSATION_SETS * CONVERSATIONS_PER_SET * RECORD_WORDS);
  /** Wraps at 32 bits. It starts above HISTORY_SIZE, so that an empty bucket is out of range. */
  #nextSerial = HISTORY_SIZE + 1;
  #linkHash = 0;

  /** Sets the link header of the current frame, which identifies its capture point. */
  setLinkHeader(data: Buffer, offset: number, end: number): void {
    this.#linkHash = end - offset > MAX_LINK_HEADER_BYTES ? 0 : hashBytes(1, data, offset, end);
  }

  /**
   * Records the IP payload from `offset` to `wireEnd`, and returns true if it is a copy of a recent one. `fragmentKey`
   * is 0 unless it is a fragment.
   */
  isMirrorCopy(datagram: Datagram, offset: number, wireEnd: number, fragmentKey: number): boolean {
    const { data, ipOffset, proto, time } = datagram;
    // Without timestamps, a copy cannot be distinguished from a retransmission.
    if (!(time > 0)) return false;
    const history = this.#history;
    const conversations = this.#conversations;
    const isIpv4 = data[ipOffset] >> 4 === 4;
    const ipId = isIpv4 ? readU16(data, ipOffset + 4) : 0;
    const ttl = data[ipOffset + (isIpv4 ? 8 : 7)];
    const linkHash = this.#linkHash ^ datagram.encapsulation;
    const isTcp = proto === TCP && fragmentKey === 0;

    const addressLength = isIpv4 ? 4 : 16;
    const destinationOffset = ipOffset + (isIpv4 ? 16 : 24);
    const sourceSeed = mixHash(proto, fragmentKey === 0 ? datagram.sourcePort : 0);
    const destinationSeed = mixHash(proto, fragmentKey === 0 ? datagram.destinationPort : 0);
    const sourceHash = hashBytes(sourceSeed, data, destinationOffset - addressLength, destinationOffset);
    const destinationHash = hashBytes(destinationSeed, data, destinationOffset, destinationOffset + addressLength);
    const flowHash = (sourceHash + destinationHash) | 0;
    const side = sourceHash < destinationHash ? 0 : 1;
    const conversation = this.#findOrAddConversation(flowHash);

    const end = Math.min(datagram.end, wireEnd);
    const headerEnd = Math.min(end, offset + (isTcp ? TCP_HEADER_BYTES : DATAGRAM_HEADER_BYTES));
    const headerSeed = mixHash(mixHash(sourceHash, fragmentKey), (ipId << 16) ^ (wireEnd - offset));
    const headerHash = hashBytes(headerSeed, data, offset, headerEnd);
    // Sequence numbers identify a TCP payload. An IP ID and the first bytes identify any other.
    const payloadBytes = isTcp
      ? 0
      : ipId > MAX_DEFAULT_IP_ID
        ? Math.min(end - headerEnd, MIN_DISTINCT_BYTES)
        : end - headerEnd;
    const payloadHash = hashBytes(0, data, headerEnd, headerEnd + payloadBytes);

    const bucket = headerHash & (BUCKET_COUNT - 1);
    let serial = this.#buckets[bucket];
    for (let step = 0; step < MAX_CHAIN_LENGTH && (this.#nextSerial - serial) >>> 0 <= HISTORY_SIZE; step++) {
      const index = serial & (HISTORY_SIZE - 1);
      const record = index * RECORD_WORDS;
      // At one snap length, a copy with a VLAN tag has fewer payload bytes, so the payload hashes are not comparable.
      const isMatch =
        history[record + HEADER_HASH] === headerHash &&
        history[record + FLOW_HASH] === flowHash &&
        (history[record + PAYLOAD_HASH] === payloadHash || history[record + PAYLOAD_BYTES] !== payloadBytes);
      if (!isMatch) {
        serial = this.#previousSerials[index];
        continue;
      }
      const delayUs = Math.abs(time - this.#times[index]);
      if (delayUs > COPY_WINDOW_US) break;
      if (history[record + LINK_HASH] !== linkHash || ttl < history[record + TTL]) return true;
      // A higher TTL on the same link is a traceroute probe.
      if (ttl > history[record + TTL]) break;
      if (delayUs >= AMBIGUOUS_WINDOW_US && history[record + EXPECTED_MULTIPLICITY] !== UNIQUE_ID) break;
      const isOftenRepeated = isTcp
        ? datagram.length === 0 && !(datagram.flags & (SYN | FIN))
        : end < wireEnd && payloadBytes < MIN_DISTINCT_BYTES;
      const wasAnswered = ((conversations[conversation + LAST_SERIAL + 1 - side] - serial) | 0) > 0;
      if (this.#classifyRepeat(record, conversation, isOftenRepeated || wasAnswered)) return true;
      this.#times[index] = time;
      return false;
    }

    serial = this.#nextSerial;
    this.#nextSerial = (serial + 1) | 0;
    const index = serial & (HISTORY_SIZE - 1);
    const record = index * RECORD_WORDS;
    const hasUniqueId = ipId > MAX_DEFAULT_IP_ID && ipId !== conversations[conversation + LAST_IP_ID + side];
    history[record + FLOW_HASH] = flowHash;
    history[record + HEADER_HASH] = headerHash;
    history[record + PAYLOAD_HASH] = payloadHash;
    history[record + PAYLOAD_BYTES] = payloadBytes;
    history[record + LINK_HASH] = linkHash;
    history[record + TTL] = ttl;
    history[record + REPEAT_COUNT] = 0;
    history[record + EXPECTED_MULTIPLICITY] =
      hasUniqueId || fragmentKey !== 0 ? UNIQUE_ID : conversations[conversation + MULTIPLICITY];
    this.#times[index] = time;
    this.#previousSerials[index] = this.#buckets[bucket];
    this.#buckets[bucket] = serial;
    conversations[conversation + LAST_IP_ID + side] = ipId;
    conversations[conversation + LAST_SERIAL + side] = serial;
    return false;
  }

  #findOrAddConversation(flowHash: number): number {
    const conversations = this.#conversations;
    const setStart = (flowHash & (CONVERSATION_SETS - 1)) * CONVERSATIONS_PER_SET * RECORD_WORDS;
    let oldest = setStart;
    for (let record = setStart; record < setStart + CONVERSATIONS_PER_SET * RECORD_WORDS; record += RECORD_WORDS) {
      if (conversations[record + FLOW_HASH] === flowHash) {
        conversations[record + LAST_USED] = this.#nextSerial;
        return record;
      }
      if (((conversations[record + LAST_USED] - conversations[oldest + LAST_USED]) | 0) < 0) oldest = record;
    }
    conversations[oldest + FLOW_HASH] = flowHash;
    conversations[oldest + MULTIPLICITY] = 1;
    conversations[oldest + LAST_IP_ID] = conversations[oldest + LAST_IP_ID + 1] = 0;
    conversations[oldest + LAST_SERIAL] = conversations[oldest + LAST_SERIAL + 1] = this.#nextSerial - HISTORY_SIZE;
    conversations[oldest + LAST_USED] = this.#nextSerial;
    return oldest;
  }

  /** Counts an identical packet at the same capture point. Returns true if it is a copy, false if it was sent again. */
  #classifyRepeat(record: number, conversation: number, mayBeResent: boolean): boolean {
    const repeatCount = ++this.#history[record + REPEAT_COUNT];
    const multiplicity = this.#history[record + EXPECTED_MULTIPLICITY];
    if (multiplicity > 1) return repeatCount % multiplicity !== 0;
    if (multiplicity !== UNIQUE_ID && mayBeResent) return false;
    const isCopy = repeatCount < MAX_MULTIPLICITY;
    const field = conversation + MULTIPLICITY;
    // A mirror port may lose a copy, so the highest count is kept.
    this.#conversations[field] = isCopy ? Math.max(this.#conversations[field], repeatCount + 1) : 1;
    return isCopy;
  }
}
