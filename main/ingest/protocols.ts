import type { FlowBatch, TextColumn } from '../shared/flows/batch.ts';
import { TCP, UDP } from '../shared/flows/protocols.ts';
import { parseTextColumn } from './column-operations.ts';

const PROTOCOLS_WITH_PORTS = new Set([TCP, UDP, 33, 132, 136]);

/** IANA's keywords, and Argus's names for protocols over UDP. */
const PROTOCOL_NUMBERS = new Map(
  Object.entries({
    icmp: 1,
    igmp: 2,
    ggp: 3,
    ipip: 4,
    ipnip: 4,
    tcp: TCP,
    egp: 8,
    igp: 9,
    udp: UDP,
    rtp: UDP,
    rtcp: UDP,
    udt: UDP,
    dccp: 33,
    ipv6: 41,
    rsvp: 46,
    gre: 47,
    esp: 50,
    ah: 51,
    'ipv6-icmp': 58,
    icmp6: 58,
    icmpv6: 58,
    eigrp: 88,
    ospf: 89,
    etherip: 97,
    pim: 103,
    ipcomp: 108,
    vrrp: 112,
    l2tp: 115,
    sctp: 132,
    udplite: 136,
  }),
);

/** Returns the IP protocol number for a name or numeral, or NaN. */
export function parseProtocol(text: string): number {
  const name = text.normalize('NFKC').trim().toLowerCase().replace(/\.$/, '');
  const number = PROTOCOL_NUMBERS.get(name) ?? (/^\d/.test(name) ? Number(name) : NaN);
  return Number.isInteger(number) && number <= 255 ? number : NaN;
}

export function parseProtocolColumn(names: TextColumn): Float64Array {
  return parseTextColumn(names, parseProtocol);
}

export function isProtocolBelowIp(name: string): boolean {
  return /^(r?arp|llc|man|lldp|stp|isis|ipx.*|decr.*|loop)$/i.test(name);
}

/** Sets ports to NaN for protocols that have none. Producers fill them with 0, an ICMP type or an SPI. */
export function clearInapplicablePorts({
  numbers: { proto, src_port: source, dst_port: destination },
}: FlowBatch): void {
  proto?.forEach((number, row) => {
    if (PROTOCOLS_WITH_PORTS.has(number) || Number.isNaN(number)) return;
    if (source) source[row] = NaN;
    if (destination) destination[row] = NaN;
  });
}
