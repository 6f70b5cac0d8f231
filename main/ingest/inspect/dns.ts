import { TCP } from '../../shared/flows/protocols.ts';
import { readU16 } from '../capture/bytes.ts';
import type { FlowInfo, Inspector, ObservedRow, Packet } from '../capture/packet.ts';
import { createStaticInspector, hasPort } from './dissector.ts';
import { DnsRecorder } from './events/dns-recorder.ts';

// RFC 1035, section 4.1.
const HEADER_BYTES = 12;
const MAX_LABEL_BYTES = 63;
const DOT = 0x2e;
const nameBuffer = Buffer.alloc(255);

const MDNS = createStaticInspector('mdns');
const NETBIOS = createStaticInspector('netbios');

class DnsInspector implements Inspector {
  readonly #app: string;
  readonly #queryName: string;
  readonly #isReversed: boolean;

  constructor(app: string, queryName: string, isReversed: boolean) {
    this.#app = app;
    this.#queryName = queryName;
    this.#isReversed = isReversed;
  }

  inspectPacket(): boolean {
    return false;
  }

  writeColumns(row: ObservedRow): void {
    row.setText('app', this.#app);
    if (this.#queryName) row.setText('server_name', this.#queryName);
    if (this.#isReversed) row.swapEndpoints();
  }

  createEventRecorder(flow: FlowInfo): Inspector {
    return new DnsRecorder(flow);
  }
}

/** Returns the name in the question at `start`, or null unless it is well-formed and of class IN, CHAOS or ANY. */
function readQueryName(data: Buffer, start: number, end: number): string | null {
  let offset = start;
  let nameLength = 0;
  while (offset < end && data[offset] !== 0) {
    const labelEnd = offset + 1 + data[offset];
    if (data[offset] > MAX_LABEL_BYTES || labelEnd > end || labelEnd - start > nameBuffer.length) return null;
    if (nameLength > 0) nameBuffer[nameLength++] = DOT;
    for (offset++; offset < labelEnd; offset++)
      nameBuffer[nameLength++] = data[offset] >= 0x41 && data[offset] <= 0x5a ? data[offset] | 0x20 : data[offset];
  }
  const queryClass = readU16(data, offset + 3) & 0x7fff;
  return offset + 5 <= end && (queryClass === 1 || queryClass === 3 || queryClass === 255)
    ? nameBuffer.toString('latin1', 0, nameLength)
    : null;
}

/** Recognises DNS on any port by its structure: a header with QDCOUNT 1, followed by a valid question. */
export function dissectDns(packet: Packet, flow: FlowInfo): Inspector | null {
  const { data, offset, capturedLength, length, isFromSource } = packet;
  const start = flow.proto === TCP ? offset + 2 : offset;
  if (start + HEADER_BYTES > offset + capturedLength || data[start + 4] !== 0 || data[start + 6] !== 0) return null;
  if (hasPort(flow, 5353) && (readU16(data, start + 2) & 0x7bff) === 0 && data[start + 8] === 0) return MDNS;
  if (hasPort(flow, 137) && data[start + HEADER_BYTES] === 32) return NETBIOS;
  if (data[start + 5] !== 1 || data[start + 8] !== 0 || data[start + 10] !== 0) return null;
  const queryName = readQueryName(data, start + HEADER_BYTES, offset + capturedLength);
  const isTruncatedDns = capturedLength < length && hasPort(flow, 53);
  if (!queryName && !(queryName === '' ? hasPort(flow, 53) : isTruncatedDns)) return null;
  const isResponse = data[start + 2] >= 0x80;
  return new DnsInspector(
    hasPort(flow, 5355) ? 'llmnr' : 'dns',
    queryName ?? '',
    isResponse === isFromSource && !flow.sawHandshake,
  );
}
