import type { Inspector, Packet } from '../../capture/packet.ts';
import {
  countConsecutivePairs,
  type DatagramHead,
  getFirstByte,
  isBidirectional,
  isSmallIncrement,
} from '../datagram-series.ts';
import { createStaticInspector } from '../dissector.ts';
import { FRAME_HEADER_BYTES, FrameHeaderReader } from '../frame-header-reader.ts';

// An OpenVPN message starts with a 5-bit opcode and a 3-bit key id, which are plaintext even with tls-crypt. A session
// id follows in control messages, and a peer id in DATA_V2.
const SOFT_RESET = 3;
const CONTROL = 4;
const ACK = 5;
const DATA_V1 = 6;
const CLIENT_RESET = 7;
const SERVER_RESET = 8;
const DATA_V2 = 9;
const CLIENT_RESET_V3 = 10;
const WRAPPED_KEY = 11;
const MIN_MESSAGE_BYTES = 14;
const MAX_MESSAGE_BYTES = 9000;
/** Lengths of a reset message with no HMAC, with tls-crypt, and with tls-auth's MD5, SHA-1, SHA-256 and SHA-512. */
export const RESET_LENGTHS = [14, 38, 42, 54, 86];
const MAX_MESSAGES = 16;

const HANDSHAKE = createStaticInspector('openvpn', 'handshake');
const ATTEMPT = createStaticInspector('openvpn', 'attempt');
const DATA = createStaticInspector('openvpn', 'data');
const SCRAMBLED = createStaticInspector('openvpn', 'scrambled');

interface Message {
  isFromSource: boolean;
  length: number;
  /** The opcode and key id. */
  headerByte: number;
  /** The start of the session id or peer id. */
  id: number;
}

function isControlMessage({ headerByte }: Message): boolean {
  const opcode = headerByte >> 3;
  return opcode >= SOFT_RESET && opcode <= WRAPPED_KEY && opcode !== DATA_V1 && opcode !== DATA_V2;
}

function isClientReset(headerByte: number): boolean {
  return headerByte === CLIENT_RESET << 3 || headerByte === CLIENT_RESET_V3 << 3;
}

/** True if, after XOR with `mask`, each side starts with a reset and all messages have a valid opcode and key id 0. */
function isMaskedHandshake(messages: Message[], mask: number): boolean {
  const reply = messages.find((message) => message.isFromSource !== messages[0].isFromSource);
  if (!reply || !isClientReset(messages[0].headerByte ^ mask) || (reply.headerByte ^ mask) !== SERVER_RESET << 3)
    return false;
  return messages.every(({ headerByte }) => ((headerByte ^ mask) & 7) === 0 && hasValidOpcode(headerByte ^ mask));
}

function hasValidOpcode(headerByte: number): boolean {
  return headerByte >> 3 >= SOFT_RESET && headerByte >> 3 <= WRAPPED_KEY;
}

/**
 * The XOR patch applies one mask to every packet, so the opcode pattern survives (Xue et al., USENIX Security 2022).
 */
function isScrambled(messages: Message[]): boolean {
  return [CLIENT_RESET, CLIENT_RESET_V3].some((resetOpcode) => {
    const mask = messages[0].headerByte ^ (resetOpcode << 3);
    const hasOpcode = (opcode: number): boolean =>
      messages.some(({ headerByte }) => (headerByte ^ mask) === opcode << 3);
    return messages.length >= 6 && isMaskedHandshake(messages, mask) && hasOpcode(CONTROL) && hasOpcode(ACK);
  });
}

/** True if both sides use the same key id and different session ids. */
function isSingleKeyExchange(controlMessages: Message[]): boolean {
  const [{ headerByte, id, isFromSource }] = controlMessages;
  return controlMessages.every(
    (other) => (other.headerByte & 7) === (headerByte & 7) && (other.isFromSource === isFromSource || other.id !== id),
  );
}

/** A client retransmits its reset until it gets a reply. The session id is random, so it is rarely ASCII. */
function isRetransmittedReset(messages: Message[]): boolean {
  const [{ headerByte, id }] = messages;
  const areIdentical =
    messages.length >= 2 && messages.every((other) => other.headerByte === headerByte && other.id === id);
  return areIdentical && !isBidirectional(messages) && (id & 0x808080) !== 0;
}

function classifyControlMessages(messages: Message[]): Inspector | null {
  if (!messages.every(({ headerByte, length }) => hasValidOpcode(headerByte) && length >= MIN_MESSAGE_BYTES)) {
    return isScrambled(messages) ? SCRAMBLED : null;
  }
  const controlMessages = messages.filter(isControlMessage);
  const sameSessionCount = countConsecutivePairs(controlMessages, (a, b) => a.id === b.id);
  const hasStableSessionId =
    countConsecutivePairs(controlMessages, () => true) - sameSessionCount <= sameSessionCount / 4;
  const [{ headerByte, length }] = messages;
  const isStandardReset = isClientReset(headerByte) && RESET_LENGTHS.includes(length);
  if (isMaskedHandshake(messages, 0) && hasStableSessionId && (sameSessionCount > 0 || isStandardReset))
    return HANDSHAKE;
  const hasOpcode = (opcode: number): boolean => controlMessages.some((message) => message.headerByte >> 3 === opcode);
  const startsWithReset = isClientReset(headerByte) || headerByte === SERVER_RESET << 3;
  const hasKeyExchange =
    hasOpcode(CONTROL) && (hasOpcode(ACK) || startsWithReset) && controlMessages.every(({ id }) => id !== 0);
  if (hasStableSessionId && sameSessionCount >= 3 && hasKeyExchange && isSingleKeyExchange(controlMessages))
    return HANDSHAKE;
  if (isStandardReset && isRetransmittedReset(messages)) return ATTEMPT;
  return isScrambled(messages) ? SCRAMBLED : null;
}

function isDataMessage({ headerByte, length }: Message): boolean {
  return (headerByte >> 3 === DATA_V1 || headerByte >> 3 === DATA_V2) && length >= 20;
}

/**
 * With AEAD a plaintext packet counter follows the header. With CBC a random IV follows, and lengths are block-aligned.
 */
function isDataChannel(heads: DatagramHead[]): boolean {
  const hasPeerId = getFirstByte(heads[0]) >> 3 === DATA_V2;
  const getPacketCounter = (head: DatagramHead): number =>
    hasPeerId ? head.word1 : (head.word0 << 8) | (head.word1 >>> 24);
  const isSamePeer = (a: DatagramHead, b: DatagramHead): boolean =>
    hasPeerId ? a.word0 === b.word0 : getFirstByte(a) === getFirstByte(b);
  const aeadPairCount = countConsecutivePairs(
    heads,
    (a, b) => isSamePeer(a, b) && isSmallIncrement(getPacketCounter(a), getPacketCounter(b)) && a.word2 !== b.word2,
  );
  if (aeadPairCount >= Math.max(4, 0.6 * heads.length)) return true;
  const isCbcPair = (a: DatagramHead, b: DatagramHead): boolean =>
    (a.length - b.length) % 8 === 0 && a.word1 >> 16 !== b.word1 >> 16;
  const cbcPairCount = countConsecutivePairs(heads, (a, b) => isSamePeer(a, b) && isCbcPair(a, b));
  const hasSmallPeerId = hasPeerId && (heads[0].word0 & 0xff0000) === 0;
  const isVariedExchange = isBidirectional(heads) && new Set(heads.map((head) => head.length)).size > 1;
  return cbcPairCount >= Math.max(8, heads.length - 2) && (hasSmallPeerId || isVariedExchange);
}

export function dissectOpenVpn(heads: DatagramHead[]): Inspector | null {
  const messages = heads.map(({ isFromSource, length, word0 }) => ({
    isFromSource,
    length,
    headerByte: word0 >>> 24,
    id: word0 & 0xffffff,
  }));
  const dataHeads = heads.filter((_, index) => isDataMessage(messages[index]));
  return (
    classifyControlMessages(messages) ??
    (dataHeads.length >= 0.8 * heads.length && isDataChannel(dataHeads) ? DATA : null)
  );
}

/** Parses OpenVPN over TCP, where each message has a 2-byte length prefix. */
export class OpenVpnStream {
  readonly #source = new FrameHeaderReader();
  readonly #destination = new FrameHeaderReader();
  readonly #messages: Message[] = [];

  /** Returns false once no more packets are needed. */
  inspectPacket(packet: Packet): boolean {
    const side = packet.isFromSource ? this.#source : this.#destination;
    if (side.hasMissedHeader(packet)) side.seekToPosition(packet.sequence);
    while (this.#messages.length < MAX_MESSAGES && side.readHeader(packet)) {
      const length = (side.firstByte << 8) | (side.lastWord >>> 24);
      // A capture may start in the middle of a message, so resynchronise at the next segment.
      if (length < MIN_MESSAGE_BYTES || length > MAX_MESSAGE_BYTES) side.seekToPosition(-1);
      else {
        side.position += length + 2 - FRAME_HEADER_BYTES;
        const { isFromSource } = packet;
        this.#messages.push({
          isFromSource,
          length,
          headerByte: (side.lastWord >> 16) & 0xff,
          id: side.lastWord & 0xffff,
        });
      }
    }
    return this.#messages.length < MAX_MESSAGES;
  }

  get hasFraming(): boolean {
    return this.#messages.length > 0;
  }

  /** True if all messages so far are control messages. They contain TLS, which must not be reported as the protocol. */
  get isKeyExchange(): boolean {
    return this.#messages.length >= 2 && this.#messages.every(isControlMessage);
  }

  classifyMessages(): Inspector | null {
    const messages = this.#messages;
    if (messages.length === 0) return null;
    const dataMessages = messages.filter(
      (message) => isDataMessage(message) && message.headerByte === messages[messages.length - 1].headerByte,
    );
    const isVaried = isBidirectional(dataMessages) || new Set(dataMessages.map((message) => message.length)).size > 1;
    // The opcode is followed by the high bytes of a peer id or counter, or by a random IV. This excludes ISO 8583 and
    // ASN.1.
    const hasSmallIds = dataMessages.every(({ id }) => id < 0x100 || id === 0xffff);
    const isPlausible =
      isVaried && (hasSmallIds || new Set(dataMessages.map(({ id }) => id >> 8)).size >= 0.8 * dataMessages.length);
    return (
      classifyControlMessages(messages) ??
      (isPlausible && dataMessages.length >= Math.max(6, 0.8 * messages.length) ? DATA : null)
    );
  }
}
