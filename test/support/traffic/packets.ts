// Builds synthetic captures, as in `encodePcap(createTcpConnection(client, server, [request, { reply: response }]))`.
import { toAddressBytes } from '../../../main/shared/flows/addresses.ts';

export type Endpoint = [address: string, port: number];
/** A string is encoded as Latin-1. A number means that many filler bytes. */
export type Payload = Uint8Array | string | number;
/** A payload from the client, or a reply from the server. `after` is the delay since the previous packet, in µs. */
export type Message = Payload | { send: Payload; after?: number } | { reply: Payload; after?: number };

/** An IP packet, and its time in microseconds. */
export interface TimedPacket {
  time: number;
  ip: Buffer;
}

export const START_US = Date.UTC(2024, 4, 1, 12) * 1000;
export const TCP_FLAGS = { fin: 0x01, syn: 0x02, rst: 0x04, psh: 0x08, ack: 0x10 };
const { fin, syn, psh, ack } = TCP_FLAGS;

export const encodeU16 = (value: number) => Buffer.of(value >> 8, value);
export const encodeU32 = (value: number) => Buffer.of(value >> 24, value >> 16, value >> 8, value);
const encodeU32sLE = (...values: number[]) => Buffer.concat(values.map((value) => encodeU32(value).reverse()));
export const decodeHex = (digits: string) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

function toBuffer(payload: Payload) {
  if (typeof payload === 'number') return Buffer.alloc(payload, 0x2e);
  return typeof payload === 'string' ? Buffer.from(payload, 'latin1') : Buffer.from(payload);
}

/** Builds an IPv4 or IPv6 packet, depending on the addresses. Checksums are 0. */
export function createIpPacket(from: string, to: string, proto: number, payload: Payload) {
  const body = toBuffer(payload);
  const header = from.includes(':')
    ? [decodeHex('60000000'), encodeU16(body.length), Buffer.of(proto, 64)]
    : [decodeHex('4500'), encodeU16(20 + body.length), decodeHex('0001 0000 40'), Buffer.of(proto, 0, 0)];
  return Buffer.concat([...header, Buffer.from([...toAddressBytes(from), ...toAddressBytes(to)]), body]);
}

export function createUdpPacket(from: Endpoint, to: Endpoint, payload: Payload) {
  const body = toBuffer(payload);
  return createIpPacket(
    from[0],
    to[0],
    17,
    Buffer.concat([encodeU16(from[1]), encodeU16(to[1]), encodeU16(8 + body.length), encodeU16(0), body]),
  );
}

export function createTcpPacket(
  from: Endpoint,
  to: Endpoint,
  { flags = ack, seq = 0, acked = 0, payload = '' as Payload } = {},
) {
  const header = [
    encodeU16(from[1]),
    encodeU16(to[1]),
    encodeU32(seq),
    encodeU32(acked),
    Buffer.of(0x50, flags),
    decodeHex('faf0 0000 0000'),
  ];
  return createIpPacket(from[0], to[0], 6, Buffer.concat([...header, toBuffer(payload)]));
}

function normalizeMessage(message: Message) {
  if (typeof message !== 'object' || message instanceof Uint8Array) return { side: 0, body: toBuffer(message) };
  const isReply = 'reply' in message;
  return { side: Number(isReply), body: toBuffer(isReply ? message.reply : message.send), after: message.after };
}

/** Packets are `gap` microseconds apart. If `handshake` is false, the SYN and FIN exchanges are omitted. */
export function createTcpConnection(
  client: Endpoint,
  server: Endpoint,
  messages: Message[],
  { start = START_US, gap = 1000, handshake = true, segmentSize = 1460, firstSeq = 1000 } = {},
) {
  const packets: TimedPacket[] = [];
  const endpoints = [client, server];
  const seq = [firstSeq, firstSeq + 4000];
  let time = start - gap;
  const sendSegment = (side: number, flags: number, payload: Buffer = Buffer.alloc(0), after = gap) => {
    const acked = flags & ack ? seq[1 - side] : 0;
    packets.push({
      time: (time += after),
      ip: createTcpPacket(endpoints[side], endpoints[1 - side], { flags, seq: seq[side], acked, payload }),
    });
    seq[side] += payload.length + (flags & (syn | fin) ? 1 : 0);
  };
  if (handshake) [syn, syn | ack, ack].forEach((flags, step) => sendSegment(step % 2, flags));
  for (const { side, body, after } of messages.map(normalizeMessage)) {
    for (let index = 0; index < body.length; index += segmentSize) {
      sendSegment(side, psh | ack, body.subarray(index, index + segmentSize), index === 0 ? after : undefined);
    }
  }
  if (handshake) [fin | ack, fin | ack, ack].forEach((flags, step) => sendSegment(step % 2, flags));
  return packets;
}

export function createUdpConversation(
  client: Endpoint,
  server: Endpoint,
  messages: Message[],
  { start = START_US, gap = 1000 } = {},
) {
  let time = start - gap;
  return messages.map(normalizeMessage).map(({ side, body, after = gap }): TimedPacket => {
    return {
      time: (time += after),
      ip: side ? createUdpPacket(server, client, body) : createUdpPacket(client, server, body),
    };
  });
}

export function mergeByTime(...conversations: TimedPacket[][]) {
  return conversations.flat().sort((a, b) => a.time - b.time);
}

const encodeEtherType = (packet: Buffer) => decodeHex(packet[0] >> 4 === 6 ? '86dd' : '0800');

export interface Link {
  type: number;
  frame(packet: Buffer): Buffer;
}

export const LINKS = {
  ethernet: {
    type: 1,
    frame: (packet) => Buffer.concat([decodeHex('020000000002 020000000001'), encodeEtherType(packet), packet]),
  },
  cooked: {
    type: 113,
    frame: (packet) => Buffer.concat([decodeHex('0000 0001 0006 0200000000010000'), encodeEtherType(packet), packet]),
  },
  cooked2: {
    type: 276,
    frame: (packet) =>
      Buffer.concat([encodeEtherType(packet), decodeHex('0000 00000001 0001 00 06 0200000000010000'), packet]),
  },
  raw: { type: 101, frame: (packet) => packet },
} satisfies Record<string, Link>;

export interface Interface {
  link?: Link;
  snapLength?: number;
}

export function encodePcap(packets: TimedPacket[], { link = LINKS.ethernet, snapLength = 262_144 }: Interface = {}) {
  const records = packets.flatMap(({ time, ip: packet }) => {
    const frame = link.frame(packet);
    const captured = frame.subarray(0, snapLength);
    return [encodeU32sLE(Math.floor(time / 1e6), time % 1e6, captured.length, frame.length), captured];
  });
  return Buffer.concat([encodeU32sLE(0xa1b2c3d4, 0x00040002, 0, 0, snapLength, link.type), ...records]);
}

function encodeBlock(type: number, ...parts: Buffer[]) {
  const body = Buffer.concat(parts);
  const size = 12 + Math.ceil(body.length / 4) * 4;
  return Buffer.concat([encodeU32sLE(type, size), body, Buffer.alloc(size - 12 - body.length), encodeU32sLE(size)]);
}

export function encodePcapng(...interfaces: (Interface & { packets: TimedPacket[] })[]) {
  const blocks = interfaces.flatMap(({ packets, link = LINKS.ethernet, snapLength = 262_144 }, id) => [
    encodeBlock(1, encodeU32sLE(link.type, snapLength)),
    ...packets.map(({ time, ip: packet }) => {
      const frame = link.frame(packet);
      const captured = frame.subarray(0, snapLength);
      return encodeBlock(
        6,
        encodeU32sLE(id, Math.floor(time / 2 ** 32), time % 2 ** 32, captured.length, frame.length),
        captured,
      );
    }),
  ]);
  return Buffer.concat([encodeBlock(0x0a0d0d0a, encodeU32sLE(0x1a2b3c4d, 1, -1, -1)), ...blocks]);
}
