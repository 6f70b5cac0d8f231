import { readI32 } from '../../capture/bytes.ts';
import type { Inspector, Packet } from '../../capture/packet.ts';
import { createStaticInspector } from '../dissector.ts';

// RUDP_PROTOCOL_DNS in SoftEther's Mayaqua/Network.c: a DNSKEY query for eight hex digits, with its packet as EDNS data.
const QUERY_NAME_END = 21;
const WORDS_AFTER_NAME = [0x00003000, 0x01000029, 0x10000000];
const HEADER_BYTES = 37;

const SOFTETHER = createStaticInspector('softether');

/** Clients try this in parallel with TCP, in case a firewall allows only outbound DNS. */
export function dissectSoftEtherOverDns({ data, offset, capturedLength, length }: Packet): Inspector | null {
  if (capturedLength < HEADER_BYTES || length <= HEADER_BYTES || data[offset + 12] !== 8) return null;
  return WORDS_AFTER_NAME.every((word, index) => readI32(data, offset + QUERY_NAME_END + 4 * index) === word)
    ? SOFTETHER
    : null;
}
