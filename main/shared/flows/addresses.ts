import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const PLAIN_IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
/** IPv4 addresses are mapped into ::ffff:0:0/96, so that both families share one sort order. */
const IPV4_PREFIX = '00000000000000000000ffff';
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** Unlike ipaddr.js alone, reads `010.0.0.1` as decimal and refuses `443` and `10.1`. */
function parseAddress(text: string): Address | null {
  const unbracketed = text.trim().replace(/^\[(.*)\]$/, '$1');
  if (unbracketed.includes(':'))
    return ipaddr.IPv6.isValid(unbracketed) ? ipaddr.process(unbracketed.split('%')[0]) : null;
  const unpadded = unbracketed.replace(/\b0+(?=\d)/g, '');
  return PLAIN_IPV4.test(unpadded) ? new ipaddr.IPv4(unpadded.split('.').map(Number)) : null;
}

/** The form that address columns hold: dotted IPv4, or IPv6 as in RFC 5952. Null if `text` is not an address. */
export function canonicalizeAddress(text: string): string | null {
  return PLAIN_IPV4.test(text) ? text : (parseAddress(text)?.toString() ?? null);
}

/** The canonical text of the 4 or 16 bytes at `offset`. */
export function formatAddressBytes(bytes: Uint8Array, offset = 0, length = bytes.length): string {
  if (length === 4) return `${bytes[offset]}.${bytes[offset + 1]}.${bytes[offset + 2]}.${bytes[offset + 3]}`;
  const address = ipaddr.fromByteArray([...bytes.subarray(offset, offset + length)]) as ipaddr.IPv6;
  return (address.isIPv4MappedAddress() ? address.toIPv4Address() : address).toString();
}

/** The 4 or 16 bytes of a canonical address. */
export function toAddressBytes(address: string): number[] {
  return address.includes(':') ? ipaddr.parse(address).toByteArray() : address.split('.').map(Number);
}

export function ipv4ToNumber(address: string): number {
  let number = 0;
  let octet = 0;
  for (let index = 0; index < address.length; index++) {
    if (address[index] !== '.') octet = octet * 10 + address.charCodeAt(index) - 48;
    else {
      number = number * 256 + octet;
      octet = 0;
    }
  }
  return number * 256 + octet;
}

function bytesToSortKey(bytes: number[]): string {
  return bytes.reduce((key, byte) => key + HEX[byte], bytes.length === 4 ? IPV4_PREFIX : '');
}

/** 32 hex digits that sort as the canonical addresses do. */
export function getAddressSortKey(address: string): string {
  return bytesToSortKey(toAddressBytes(address));
}

export interface Network {
  /** Canonical CIDR text. */
  cidr: string;
  /** The sort keys of its lowest and highest addresses. */
  first: string;
  last: string;
}

/** Reads `10.0.0.0/8`, `2001:db8::/32` or a lone address. Null for anything else. */
export function parseNetwork(text: string): Network | null {
  const [, host = '', prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  const bytes = parseAddress(host)?.toByteArray();
  if (!bytes) return null;
  const isIpv4Mapped = bytes.length === 4 && host.includes(':');
  const bits = prefix ? Number(prefix) - (isIpv4Mapped ? 96 : 0) : bytes.length * 8;
  if (bits < 0 || bits > bytes.length * 8) return null;
  const getHostMask = (index: number): number => 0xff >> Math.min(8, Math.max(0, bits - index * 8));
  const first = bytes.map((byte, index) => byte & ~getHostMask(index));
  const last = bytes.map((byte, index) => byte | getHostMask(index));
  return {
    cidr: `${formatAddressBytes(Uint8Array.from(first))}/${bits}`,
    first: bytesToSortKey(first),
    last: bytesToSortKey(last),
  };
}

/** Returns a predicate for canonical addresses. It is slow: call it once per distinct address, not per flow. */
export function createNetworkMatcher(cidrs: readonly string[]): (address: string) => boolean {
  const networks = cidrs.map((cidr) => {
    const network = parseNetwork(cidr);
    if (!network) throw new Error(`"${cidr}" is neither an address nor a network such as 10.0.0.0/8`);
    return network;
  });
  return (address) => {
    const key = getAddressSortKey(address);
    return networks.some(({ first, last }) => first <= key && key <= last);
  };
}

/** Not routed on the internet: RFC 1918, carrier-grade NAT, loopback, link-local and unique local addresses. */
export const PRIVATE_NETWORKS: readonly string[] = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  'fc00::/7',
  'fe80::/10',
  '::1',
];

export const isPrivate: (address: string) => boolean = createNetworkMatcher(PRIVATE_NETWORKS);

/** The private ranges plus the organisation's own networks. */
export function getLocalNetworks(organisationNetworks: readonly string[] = []): string[] {
  return [...PRIVATE_NETWORKS, ...organisationNetworks];
}

/** Multicast, or the limited broadcast address. */
export const isMulticast: (address: string) => boolean = createNetworkMatcher([
  '224.0.0.0/4',
  '255.255.255.255',
  'ff00::/8',
]);
