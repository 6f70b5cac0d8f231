import type { VpnEndpoint } from '../../../shared/api/triage.ts';
import { canonicalizeAddress } from '../../../shared/flows/addresses.ts';
import { PROTOCOLS_WITH_PORTS } from '../../../shared/flows/protocols.ts';

function buildEndpointQuery({ gateway, port, proto }: VpnEndpoint): string {
  const address = canonicalizeAddress(gateway.trim());
  if (address === null) throw new Error(`The gateway “${gateway}” is not an IP address`);
  if (!PROTOCOLS_WITH_PORTS.has(proto)) return `(proto:${proto} AND (peer:${address} OR dst_ip:${address}))`;
  if (port === null) throw new Error(`Give the port on which ${address} serves the VPN`);
  // Where the gateway is on the local network, it is the flow's destination but not its peer.
  return `(proto:${proto} AND ((peer:${address} AND peer_port:${port}) OR (dst_ip:${address} AND dst_port:${port})))`;
}

/** Matches VPN flows to these endpoints and nothing else: not Tor to the same gateway, nor a tunnel that it opens itself. */
export function buildSanctionQuery(endpoints: VpnEndpoint[]): string {
  return `verdict:vpn AND (${endpoints.map(buildEndpointQuery).join(' OR ')})`;
}
