import { TCP } from '../../../shared/flows/protocols.ts';
import { readU16 } from '../../capture/bytes.ts';
import type { FlowInfo, Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { parseDnsMessage } from './dns-message.ts';
import { EventBuffer } from './event-buffer.ts';
import { TcpStream } from './tcp-stream.ts';

/** Over TCP, each message follows its length (RFC 1035, section 4.2.2). */
const LENGTH_BYTES = 2;

/** True if a segment is exactly one length-prefixed message. */
function isSingleMessage({ data, offset, capturedLength, length }: Packet): boolean {
  return capturedLength > LENGTH_BYTES && LENGTH_BYTES + readU16(data, offset) === length;
}

/** Records every query of a flow, with its response. */
export class DnsRecorder implements Inspector {
  readonly #events = new EventBuffer();
  readonly #streams: TcpStream[] | null;
  /** The ids of queries that exceeded a limit, whose responses must not be counted again. */
  #droppedIds: Set<number> | null = null;

  constructor({ proto }: FlowInfo) {
    this.#streams = proto === TCP ? [new TcpStream(), new TcpStream()] : null;
  }

  inspectPacket(packet: Packet): boolean {
    const { data, offset, capturedLength } = packet;
    const stream = this.#streams?.[Number(packet.isFromSource)];
    if (stream) this.#readStream(stream, packet);
    else this.#recordMessage(data.subarray(offset, offset + capturedLength));
    return true;
  }

  #readStream(stream: TcpStream, packet: Packet): void {
    // After a lost segment, the framing resumes at the next one that is a whole message.
    if (stream.getGapBytes(packet.sequence) > 0 && isSingleMessage(packet)) stream.restartAt(packet.sequence);
    const isTruncated = packet.capturedLength < packet.length && stream.getGapBytes(packet.sequence) <= 0;
    stream.addPacket(packet);
    while (stream.bytes.length >= LENGTH_BYTES) {
      const end = LENGTH_BYTES + readU16(stream.bytes, 0);
      if (end > stream.bytes.length && !isTruncated) break;
      this.#recordMessage(stream.bytes.subarray(LENGTH_BYTES, end));
      stream.skipBytes(end);
    }
    stream.retainUnread();
  }

  #recordMessage(bytes: Buffer): void {
    const message = parseDnsMessage(bytes);
    if (!message || (message.isResponse && this.#droppedIds?.delete(message.id))) return;
    if (!this.#events.add(message.event) && !message.isResponse) (this.#droppedIds ??= new Set()).add(message.id);
  }

  writeColumns(row: ObservedRow): void {
    this.#events.writeColumns(row);
  }
}
