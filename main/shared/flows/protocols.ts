export const ICMP = 1;
export const IP_IN_IP = 4;
export const TCP = 6;
export const UDP = 17;
export const IPV6_IN_IP = 41;
export const GRE = 47;
export const ESP = 50;
export const AH = 51;
export const ICMP6 = 58;
export const SCTP = 132;

export const PROTOCOLS_WITH_PORTS: ReadonlySet<number> = new Set([TCP, UDP, SCTP]);

export const PROTOCOL_NAMES: ReadonlyMap<number, string> = new Map([
  [TCP, 'TCP'],
  [UDP, 'UDP'],
  [ICMP, 'ICMP'],
  [ICMP6, 'ICMPv6'],
  [2, 'IGMP'],
  [GRE, 'GRE'],
  [ESP, 'ESP'],
  [AH, 'AH'],
  [SCTP, 'SCTP'],
]);
