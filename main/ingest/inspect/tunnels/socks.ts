import type { FlowInfo, Inspector, ObservedRow, Packet } from '../../capture/packet.ts';

// RFC 1928, and the SOCKS 4 and 4a notes.
const DOMAIN_NAME = 3;
const NO_ACCEPTABLE_METHOD = 0xff;
const V4_GRANTED = 0x5a;
const V4_MAX_REJECTION_CODE = 0x5d;
const MAX_INSPECTED_PACKETS = 6;

class SocksInspector implements Inspector {
  readonly #version: number;
  readonly #sawHandshake: boolean;
  #reply: 'accepted' | 'refused' | 'not-socks' | null = null;
  #hostname: string | null = null;
  #packetCount = 0;

  constructor(version: number, { sawHandshake }: FlowInfo) {
    this.#sawHandshake = sawHandshake;
    this.#version = version;
  }

  inspectPacket(packet: Packet): boolean {
    if (packet.isFromSource) this.#hostname ??= this.#readHostname(packet);
    else this.#reply ??= this.#readReply(packet);
    return ++this.#packetCount < MAX_INSPECTED_PACKETS && this.#reply !== 'not-socks';
  }

  #readHostname({ data, offset, capturedLength }: Packet): string | null {
    const start = offset + (this.#version === 5 ? 5 : 8);
    const end = offset + capturedLength;
    if (this.#version === 4) return data.toString('latin1', start, end).split('\0')[1]?.toLowerCase() || null;
    const hasHostname = data[offset] === 5 && data[offset + 3] === DOMAIN_NAME && start + data[offset + 4] + 2 === end;
    return hasHostname ? data.toString('latin1', start, end - 2).toLowerCase() : null;
  }

  #readReply({ data, offset, capturedLength }: Packet): 'accepted' | 'refused' | 'not-socks' {
    const code = data[offset + 1];
    if (capturedLength < 2 || data[offset] !== (this.#version === 5 ? 5 : 0)) return 'not-socks';
    if (this.#version === 5) return code === NO_ACCEPTABLE_METHOD ? 'refused' : 'accepted';
    return code === V4_GRANTED
      ? 'accepted'
      : code > V4_GRANTED && code <= V4_MAX_REJECTION_CODE
        ? 'refused'
        : 'not-socks';
  }

  writeColumns(row: ObservedRow): void {
    // Mid-stream bytes of another protocol, such as a database response, can match a SOCKS greeting.
    if (this.#reply === 'not-socks' || (this.#reply === null && !this.#sawHandshake)) return;
    row.setText('app', 'socks');
    row.setText('signs', this.#reply === 'accepted' ? 'accepted' : 'attempt');
    if (this.#hostname) row.setText('server_name', this.#hostname);
  }
}

export function dissectSocks(
  { data, offset, capturedLength, length, isFromSource }: Packet,
  flow: FlowInfo,
): Inspector | null {
  if (!isFromSource || capturedLength < 3 || capturedLength < length) return null;
  const secondByte = data[offset + 1];
  if (data[offset] === 5) return secondByte <= 8 && length === 2 + secondByte ? new SocksInspector(5, flow) : null;
  const isRequest = data[offset] === 4 && (secondByte === 1 || secondByte === 2) && length >= 9 && length <= 300;
  return isRequest && data[offset + length - 1] === 0 ? new SocksInspector(4, flow) : null;
}
