import type { FlowInfo, Inspector, Packet } from '../capture/packet.ts';

/**
 * Returns an inspector if it recognises the packet's protocol, or else null. The inspector then receives that packet.
 */
export type Dissector = (packet: Packet, flow: FlowInfo) => Inspector | null;

/** Creates an inspector that writes fixed values and reads no packets. It is stateless, so flows can share it. */
export function createStaticInspector(app: string, protocolTags?: string): Inspector {
  return {
    inspectPacket: () => false,
    writeColumns(row) {
      row.setText('app', app);
      if (protocolTags) row.setText('signs', protocolTags);
    },
  };
}

export function hasPort(flow: FlowInfo, port: number): boolean {
  return flow.destinationPort === port || flow.sourcePort === port;
}

/** Returns up to `maxBytes` of the payload as Latin-1 text. */
export function readPayloadPrefix({ data, offset, capturedLength }: Packet, maxBytes: number): string {
  return data.toString('latin1', offset, offset + Math.min(capturedLength, maxBytes));
}
