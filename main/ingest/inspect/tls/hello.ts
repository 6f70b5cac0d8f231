import { readU16 } from '../../capture/bytes.ts';
import type { ObservedRow } from '../../capture/packet.ts';
import { type Fingerprint, getFingerprint, LIST_SEPARATOR } from './fingerprint.ts';

// RFC 8446, section 4.1; RFC 6347, section 4.2.1 for DTLS.
export const CLIENT_HELLO = 1;
export const SERVER_HELLO = 2;
export const CERTIFICATE = 11;
/** The handshake bytes read per side. Larger than the largest post-quantum ClientHello. */
export const MAX_HANDSHAKE_BYTES = 16_384;
const SESSION_ID_OFFSET = 34;
const SERVER_NAME = 0;
const GROUPS = 10;
const POINT_FORMATS = 11;
const SIGNATURE_SCHEMES = 13;
const ALPN = 16;
const SUPPORTED_VERSIONS = 43;
const KEY_SHARE = 51;
const MAX_NAME_LENGTH = 255;

export interface ClientHello {
  serverName: string | null;
  /** Comma-separated. */
  alpn: string;
  /** Null when the capture holds only part of the hello. */
  fingerprint: Fingerprint | null;
}

export interface ServerHello {
  version: number;
  cipher: number;
  /** The key exchange group. Only a TLS 1.3 ServerHello contains it. */
  group: number | null;
}

/** The fingerprint fields of a ClientHello as UTF-16 code units, which form a cache key without allocating arrays. */
const encodedFields = Buffer.alloc(2 * MAX_HANDSHAKE_BYTES + 64);
let encodedLength = 0;

function appendValue(value: number): void {
  encodedFields[encodedLength++] = value;
  encodedFields[encodedLength++] = value >> 8;
}

function appendUnlessGrease(value: number): void {
  if ((value & 0x0f0f) !== 0x0a0a || value >> 8 !== (value & 0xff)) appendValue(value);
}

/** Appends the length-prefixed list at `offset` and a separator. An `offset` of -1 means that the list is absent. */
function appendList(data: Buffer, offset: number, end: number, lengthBytes: 1 | 2, itemBytes: 1 | 2): void {
  if (offset >= 0) {
    const lastItemOffset =
      Math.min(end, offset + lengthBytes + (lengthBytes === 1 ? data[offset] : readU16(data, offset))) - itemBytes;
    for (let itemOffset = offset + lengthBytes; itemOffset <= lastItemOffset; itemOffset += itemBytes) {
      appendUnlessGrease(itemBytes === 1 ? data[itemOffset] : readU16(data, itemOffset));
    }
  }
  appendValue(LIST_SEPARATOR);
}

function readServerName(data: Buffer, offset: number, end: number): string | null {
  const length = readU16(data, offset + 3);
  if (length === 0 || length > MAX_NAME_LENGTH || offset + 5 + length > end) return null;
  return data.toString('latin1', offset + 5, offset + 5 + length).toLowerCase();
}

function readAlpn(data: Buffer, start: number, end: number): string {
  let names = '';
  for (
    let offset = start + 2;
    offset < end && offset + data[offset] < end && names.length < MAX_NAME_LENGTH;
    offset += 1 + data[offset]
  ) {
    names += (names ? ',' : '') + data.toString('latin1', offset + 1, offset + 1 + data[offset]);
  }
  return names;
}

/** Parses the ClientHello body at `start`. `isComplete` is false if the message is truncated at `end`. */
export function readClientHello(data: Buffer, start: number, end: number, isComplete: boolean): ClientHello | null {
  let offset = start + SESSION_ID_OFFSET + 1 + data[start + SESSION_ID_OFFSET];
  const isDtls = data[start] !== 3;
  if (isDtls) offset += 1 + data[offset];
  if (!(offset + 2 <= end)) return null;
  encodedLength = 0;
  appendValue(readU16(data, start));
  appendValue(LIST_SEPARATOR);
  appendList(data, offset, end, 2, 2);
  offset += 2 + readU16(data, offset);
  offset += 1 + data[offset] + 2;
  const hello: ClientHello = { serverName: null, alpn: '', fingerprint: null };
  let groupsOffset = -1;
  let pointFormatsOffset = -1;
  let schemesOffset = -1;
  let versionsOffset = -1;
  for (; offset + 4 <= end; offset += 4 + readU16(data, offset + 2)) {
    const type = readU16(data, offset);
    const bodyEnd = Math.min(end, offset + 4 + readU16(data, offset + 2));
    appendUnlessGrease(type);
    if (type === SERVER_NAME) hello.serverName = readServerName(data, offset + 4, bodyEnd);
    else if (type === ALPN) hello.alpn = readAlpn(data, offset + 4, bodyEnd);
    else if (type === GROUPS) groupsOffset = offset + 4;
    else if (type === POINT_FORMATS) pointFormatsOffset = offset + 4;
    else if (type === SIGNATURE_SCHEMES) schemesOffset = offset + 4;
    else if (type === SUPPORTED_VERSIONS) versionsOffset = offset + 4;
  }
  if (!isComplete) return hello;
  appendValue(LIST_SEPARATOR);
  appendList(data, groupsOffset, end, 2, 2);
  appendList(data, pointFormatsOffset, end, 1, 1);
  appendList(data, schemesOffset, end, 2, 2);
  appendList(data, versionsOffset, end, 1, 2);
  hello.fingerprint = getFingerprint(
    encodedFields.toString('utf16le', 0, Math.min(encodedLength, encodedFields.length)),
  );
  return hello;
}

export function readServerHello(data: Buffer, start: number, end: number): ServerHello | null {
  let offset = start + SESSION_ID_OFFSET + 1 + data[start + SESSION_ID_OFFSET];
  if (!(offset + 3 <= end)) return null;
  const hello: ServerHello = { version: readU16(data, start), cipher: readU16(data, offset), group: null };
  for (offset += 5; offset + 6 <= end; offset += 4 + readU16(data, offset + 2)) {
    if (readU16(data, offset) === SUPPORTED_VERSIONS) hello.version = readU16(data, offset + 4);
    else if (readU16(data, offset) === KEY_SHARE) hello.group = readU16(data, offset + 4);
  }
  return hello;
}

export function writeClientHello(row: ObservedRow, hello: ClientHello, transport: 't' | 'q' | 'd'): void {
  const { serverName, alpn, fingerprint } = hello;
  if (serverName) row.setText('server_name', serverName);
  if (fingerprint || alpn) row.setText('alpn', alpn);
  if (!fingerprint) return;
  if (row.isColumnRequired('ja3')) row.setText('ja3', fingerprint.getJa3());
  if (row.isColumnRequired('ja4')) row.setText('ja4', fingerprint.getJa4(transport, alpn.split(',', 1)[0]));
}
