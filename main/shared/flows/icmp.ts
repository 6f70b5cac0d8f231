import { ICMP, ICMP6 } from './protocols.ts';

type Exchange = [request: number, reply: number];

/** The requests and replies that Community ID and Zeek treat as one conversation. */
const EXCHANGES: Record<number, Exchange[]> = {
  [ICMP]: [
    [8, 0],
    [13, 14],
    [15, 16],
    [10, 9],
    [17, 18],
  ],
  [ICMP6]: [
    [128, 129],
    [133, 134],
    [135, 136],
    [130, 131],
    [139, 140],
    [144, 145],
  ],
};

export function isIcmp(proto: number): boolean {
  return proto === ICMP || proto === ICMP6;
}

/** The reply type for a request type, and the request type for a reply type. */
export function getIcmpCounterpartType(proto: number, type: number): number | undefined {
  for (const [request, reply] of EXCHANGES[proto]) {
    if (type === request) return reply;
    if (type === reply) return request;
  }
}
