import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { formatEndpoint } from '../../shared/format/format.ts';

/** Parses `192.0.2.1:2055` or `[2001:db8::1]:2055`. The address is required, and host names are not resolved. */
export function parseEndpoint(endpoint: string): { address: string; port: number; text: string } {
  const [, v4, v6, portText] = /^(?:([\d.]+)|\[(.*:.*)\]):(\d{1,5})$/.exec(endpoint) ?? [];
  const address = canonicalizeAddress(v4 || v6 || '');
  const port = Number(portText);
  if (address && port >= 1 && port <= 65_535) return { address, port, text: formatEndpoint(address, port) };
  throw new Error(`“${endpoint}” is not an address and port, such as 127.0.0.1:2055, 0.0.0.0:2055 or [::1]:4739`);
}
