import { readU16 } from '../../capture/bytes.ts';
import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { createStaticInspector } from '../dissector.ts';

/** Keyed by GRE protocol type: PPTP data (RFC 2637, section 4.1) and ERSPAN. */
const PAYLOAD_INSPECTORS = new Map([
  [0x880b, createStaticInspector('pptp', 'gre')],
  [0x88be, createStaticInspector('erspan')],
  [0x22eb, createStaticInspector('erspan')],
]);

/** Inspects GRE that contains no IP packet, and so was not decapsulated. */
export class GreInspector implements Inspector {
  #payloadInspector: Inspector | undefined;

  inspectPacket({ data, offset, capturedLength }: Packet): boolean {
    if (capturedLength >= 4) this.#payloadInspector = PAYLOAD_INSPECTORS.get(readU16(data, offset + 2));
    return false;
  }

  writeColumns(row: ObservedRow): void {
    this.#payloadInspector?.writeColumns(row);
  }
}
