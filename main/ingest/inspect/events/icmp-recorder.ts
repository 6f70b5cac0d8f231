import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { EventBuffer } from './event-buffer.ts';

/** Records the distinct sizes of the data after the 8-byte ICMP header. */
export class IcmpRecorder implements Inspector {
  readonly #sizes = new Set<number>();

  inspectPacket({ length }: Packet): boolean {
    this.#sizes.add(length);
    return true;
  }

  writeColumns(row: ObservedRow): void {
    new EventBuffer(Array.from(this.#sizes, (size) => ({ type: 'icmp', icmp_payload_bytes: size }))).writeColumns(row);
  }
}
