// Payloads built from the protocols' specifications, for the captures of `packets.ts`.
import { createHash } from 'node:crypto';
import { scanRows } from '../scan.ts';
import { writeTempFile } from '../temp-files.ts';
import {
  createTcpConnection,
  createUdpConversation,
  decodeHex,
  encodePcap,
  encodeU16,
  type Endpoint,
  type Message,
  type TimedPacket,
} from './packets.ts';

export const HOST: Endpoint = ['10.0.0.5', 50_123];
export const SERVER = '198.51.100.7';

export const concatBytes = (...parts: (Buffer | string)[]) =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? decodeHex(part) : part)));

let drawCount = 0;
/** Deterministic pseudo-random bytes. */
export const createRandomBytes = (length: number) =>
  createHash('shake256', { outputLength: length }).update(String(drawCount++)).digest();

const prefixLength = (body: Buffer) => concatBytes(encodeU16(body.length), body);
export const encodeU16List = (values: number[]) => prefixLength(concatBytes(...values.map(encodeU16)));
export const createTlsRecord = (type: number, body: Buffer) => concatBytes(Buffer.of(type, 3, 3), prefixLength(body));
export const createEncryptedRecord = (length: number) => createTlsRecord(23, createRandomBytes(length));
const createHandshakeMessage = (type: number, body: Buffer) => concatBytes(Buffer.of(type, 0), prefixLength(body));

export type Extension = [type: number, body?: Buffer];
export const createSniExtension = (name: string): Extension => [
  0,
  prefixLength(concatBytes('00', prefixLength(Buffer.from(name)))),
];
export const createAlpnExtension = (...names: string[]): Extension => [
  16,
  prefixLength(concatBytes(...names.map((name) => concatBytes(Buffer.of(name.length), Buffer.from(name))))),
];

function encodeExtensions(extensions: Extension[]) {
  return prefixLength(
    concatBytes(
      ...extensions.map(([type, body = Buffer.alloc(0)]) => concatBytes(encodeU16(type), prefixLength(body))),
    ),
  );
}

/** Builds a ClientHello handshake message without a record header. */
export function createClientHello(ciphers: number[], extensions: Extension[], version = '0303') {
  return createHandshakeMessage(
    1,
    concatBytes(version, createRandomBytes(32), '00', encodeU16List(ciphers), '0100', encodeExtensions(extensions)),
  );
}

export const SERVER_HELLO_13 = createTlsRecord(
  22,
  createHandshakeMessage(
    2,
    concatBytes('0303', createRandomBytes(32), '00 1302 00', encodeExtensions([[43, decodeHex('0304')]])),
  ),
);

const TOR_CIPHERS = [0x1301, 0x1303, 0x1302, 0xc02b, 0xc02f, 0xc00a, 0xc009, 0xc013, 0xc014, 0x2f, 0x35, 0xff];
export const CHROME_CIPHERS = [
  0x1301, 0x1302, 0x1303, 0xc02b, 0xc02f, 0xc02c, 0xc030, 0xcca9, 0xcca8, 0xc013, 0xc014, 0x9c, 0x9d, 0x2f, 0x35,
];

export const createBrowserHello = (name: string) =>
  createTlsRecord(
    22,
    createClientHello(CHROME_CIPHERS, [createSniExtension(name), createAlpnExtension('h2', 'http/1.1')]),
  );
export const createTorHello = (name: string) =>
  createTlsRecord(22, createClientHello(TOR_CIPHERS, [createSniExtension(name), [22], [23]]));

/** Assigns payloads alternately to the client and the server, client first. */
export const alternateSides = (...payloads: Buffer[]): Message[] =>
  payloads.map((payload, index) => (index % 2 ? { reply: payload } : payload));

export const sendOverTcp = (messages: Message[], port = 443, options = {}) =>
  createTcpConnection(HOST, [SERVER, port], messages, options);
export const sendOverUdp = (messages: Message[], port = 40_000) =>
  createUdpConversation(HOST, [SERVER, port], messages);

export function scanPackets(packets: TimedPacket[], settings?: Parameters<typeof scanRows>[1], snapLength?: number) {
  return scanRows(writeTempFile('capture.pcap', encodePcap(packets, { snapLength })), settings);
}

export function createDnsQuery(name: string, id = 0x1234, flags = '0100') {
  const labels = name.split('.').map((label) => concatBytes(Buffer.of(label.length), Buffer.from(label)));
  return concatBytes(encodeU16(id), flags, '0001 0000 0000 0000', ...labels, '00 0001 0001');
}

const encodeCounter = (value: number) => concatBytes(Buffer.of(value), '00 0000 0000 0000');

export const wireGuard = {
  initiation: (type = '01000000') => concatBytes(type, 'aabbccdd', createRandomBytes(124), Buffer.alloc(16)),
  response: (type = '02000000') => concatBytes(type, '11223344 aabbccdd', createRandomBytes(64), Buffer.alloc(16)),
  data: (count: number, type = '04000000') =>
    Array.from({ length: count }, (_, index) =>
      concatBytes(type, index % 2 ? 'aabbccdd' : '11223344', encodeCounter(index >> 1), createRandomBytes(96)),
    ),
};

export const encodeLatin1 = (value: string) => Buffer.from(value, 'latin1');
export const createArray = <Item>(count: number, createItem: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => createItem(index));
export const MIDSTREAM = { handshake: false };
export const createDtlsRecord = (type: string, body: Buffer, version = 'fefd') =>
  concatBytes(type, version, type === '17' ? '0001' : '0000', '000000000001', encodeU16(body.length), body);
export const STUN_REQUEST = concatBytes('0001 0000 2112a442', createRandomBytes(12));
/** Converts signed sizes to messages: positive from the client, negative from the server. */
export const createSizedMessages = (sizes: number[], createPayload = createRandomBytes) =>
  sizes.map((size) => (size > 0 ? { send: createPayload(size) } : { reply: createPayload(-size) }));
