// RFC 4253, sections 4.2, 6 and 7.3.
import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { readPayloadPrefix } from '../dissector.ts';
import { EventBuffer } from './event-buffer.ts';
import { TcpStream } from './tcp-stream.ts';

const MAX_VERSION_BYTES = 255;
/** A packet's length, its padding length and its message number. */
const PACKET_HEADER_BYTES = 6;
const MAX_PACKET_BYTES = 35_000;
const NEW_KEYS = 21;
const MAX_INSPECTED_PACKETS = 256;
/** How much shorter USERAUTH_SUCCESS is than SERVICE_ACCEPT, after padding. */
const SUCCESS_SIZE_DIFFERENCE = 16;
/** A message that exceeds SERVICE_ACCEPT by more than this is taken to be USERAUTH_BANNER. */
const MAX_FAILURE_SIZE_DIFFERENCE = 256;

/** Follows one side through its version line and plaintext packets. */
class SshSide {
  version: string | undefined;
  state: 'plaintext' | 'encrypted' | 'unreadable' = 'plaintext';
  readonly #stream = new TcpStream();

  /** Returns the number of encrypted bytes in `packet`, which may have been truncated. */
  readPacket(packet: Packet): number {
    const stream = this.#stream;
    if (this.state === 'plaintext') {
      // A server may send other lines first, possibly before the flow is identified.
      if (!this.version && readPayloadPrefix(packet, 4) === 'SSH-') stream.restartAt(packet.sequence);
      stream.addPacket(packet);
      while (this.state === 'plaintext' && (this.version ? this.#skipPacket() : this.#readLine()));
      stream.retainUnread();
    }
    if (this.state !== 'encrypted') return 0;
    const gapBytes = stream.getGapBytes(packet.sequence) + stream.bytes.length;
    // After a gap, the position of a segment in the exchange is unknown.
    if (gapBytes > 0) this.state = 'unreadable';
    const encryptedBytes = gapBytes > 0 ? 0 : Math.max(0, packet.length + gapBytes);
    stream.skipBytes(encryptedBytes);
    return encryptedBytes;
  }

  /** Returns false if it needs more bytes. */
  #readLine(): boolean {
    const { bytes } = this.#stream;
    const end = bytes.subarray(0, MAX_VERSION_BYTES).indexOf('\n') + 1;
    if (end === 0 && bytes.length >= MAX_VERSION_BYTES) this.state = 'unreadable';
    if (bytes.toString('latin1', 0, Math.min(4, end)) === 'SSH-') {
      this.version = bytes.toString('utf8', 0, end).trimEnd();
      if (!/^SSH-(?:2\.0|1\.99)-/.test(this.version)) this.state = 'unreadable';
    }
    this.#stream.skipBytes(end);
    return end > 0;
  }

  /** Returns false if it needs more bytes. */
  #skipPacket(): boolean {
    const { bytes } = this.#stream;
    if (bytes.length < PACKET_HEADER_BYTES) return false;
    const length = bytes.readUInt32BE();
    if (length > MAX_PACKET_BYTES) this.state = 'unreadable';
    else if (bytes[PACKET_HEADER_BYTES - 1] === NEW_KEYS) this.state = 'encrypted';
    this.#stream.skipBytes(4 + length);
    return true;
  }
}

/**
 * Records both versions, and infers the authentication result from the sizes of the server's encrypted segments, as
 * Zeek's SSH analyzer does. The first is SERVICE_ACCEPT, and the next rejects the client's probe with the method
 * "none". That size again is a failed attempt. A success has a fixed size relative to the first.
 */
export class SshRecorder implements Inspector {
  readonly #client = new SshSide();
  readonly #server = new SshSide();
  #packetCount = 0;
  #hasEncryptedRequest = false;
  #serviceAcceptBytes = 0;
  #failureBytes = 0;
  #hasSkippedBanner = false;
  #result: 'success' | 'failure' | undefined;

  inspectPacket(packet: Packet): boolean {
    const encryptedBytes = (packet.isFromSource ? this.#client : this.#server).readPacket(packet);
    if (encryptedBytes > 0) {
      if (packet.isFromSource) this.#hasEncryptedRequest = true;
      else if (this.#hasEncryptedRequest) this.#classifyReply(encryptedBytes);
    }
    if (this.#result === 'success') return false;
    const isUnreadable = this.#server.state === 'unreadable' && this.#client.version !== undefined;
    if (!isUnreadable && ++this.#packetCount < MAX_INSPECTED_PACKETS) return true;
    // The session goes on, so a failure may have been followed by a success that was not recognised.
    this.#result = undefined;
    return false;
  }

  #classifyReply(size: number): void {
    const difference = size - this.#serviceAcceptBytes;
    if (this.#serviceAcceptBytes === 0) this.#serviceAcceptBytes = size;
    else if (size === this.#failureBytes) this.#result = 'failure';
    else if (difference === -SUCCESS_SIZE_DIFFERENCE) this.#result = 'success';
    else if (this.#failureBytes > 0) return;
    else if (difference > MAX_FAILURE_SIZE_DIFFERENCE && !this.#hasSkippedBanner) this.#hasSkippedBanner = true;
    else this.#failureBytes = size;
  }

  writeColumns(row: ObservedRow): void {
    new EventBuffer([
      { type: 'ssh', ssh_client: this.#client.version, ssh_server: this.#server.version, ssh_auth: this.#result },
    ]).writeColumns(row);
  }
}
