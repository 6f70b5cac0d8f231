import { readI32, readU16 } from '../../capture/bytes.ts';
import type { FlowInfo, Inspector, Packet } from '../../capture/packet.ts';
import { createStaticInspector, hasPort } from '../dissector.ts';

// RFC 2661, section 3.1, and RFC 3931 for version 3.
const CONTROL_HEADER_BYTES = 12;
const HAS_LENGTH = 0x4000;
const HAS_SEQUENCE = 0x0800;
const HAS_OFFSET = 0x0200;
const PPP_FRAMING = 0xff03;
const PPP_PROTOCOLS = [0x0021, 0x0057, 0x00fd, 0x8021, 0xc021, 0xc023, 0xc223];

const CONTROL = createStaticInspector('l2tp', 'control');
const DATA = createStaticInspector('l2tp', 'data');

export function dissectL2tp({ data, offset, capturedLength, length }: Packet, flow: FlowInfo): Inspector | null {
  if (capturedLength < CONTROL_HEADER_BYTES) return null;
  const flags = readU16(data, offset);
  if ((flags === 0xc802 || flags === 0xc803) && readU16(data, offset + 2) === length) {
    // The first AVP of a control message is its Message Type.
    const hasMessageType =
      capturedLength >= CONTROL_HEADER_BYTES + 8 && readI32(data, offset + CONTROL_HEADER_BYTES + 2) === 0;
    return hasMessageType || hasPort(flow, 1701) ? CONTROL : null;
  }
  if ((flags & ~(HAS_LENGTH | HAS_SEQUENCE | HAS_OFFSET | 0x0100)) !== 2) return null;
  const pppOffset =
    offset + 6 + (flags & HAS_LENGTH ? 2 : 0) + (flags & HAS_SEQUENCE ? 4 : 0) + (flags & HAS_OFFSET ? 2 : 0);
  if (pppOffset + 4 > offset + capturedLength) return null;
  const hasPppHeader = readU16(data, pppOffset) === PPP_FRAMING && PPP_PROTOCOLS.includes(readU16(data, pppOffset + 2));
  return hasPppHeader || hasPort(flow, 1701) ? DATA : null;
}
