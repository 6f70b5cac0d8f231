import type { Rng } from './rng.ts';

/** All addresses in the lab: the ranges reserved for benchmarks (RFC 2544) and documentation (RFC 5737). */
export const INTERNET_RANGES = ['198.18.0.0/15', '198.51.100.0/24', '203.0.113.0/24'];

/** The origin server's ranges. Clients route only these through a VPN. */
export const WEB_RANGES = ['198.51.100.0/24', '203.0.113.0/24'];

export const WEB_ADDRESSES = Array.from(
  { length: 40 },
  (_, index) => `${index % 2 ? '203.0.113' : '198.51.100'}.${10 + index * 6}`,
);

export const RESOLVER_ADDRESS = '203.0.113.53';

const DOMAIN_LABELS = ['news', 'shop', 'docs', 'maps', 'tickets', 'wiki', 'crm', 'payroll', 'weather', 'travel'];
const SUBDOMAIN_LABELS = ['www', 'cdn', 'static-assets', 'api', 'img', 'login'];

/** The DNS records of the lab's resolver. */
export const SITE_ADDRESSES = new Map<string, string>(
  [
    ...DOMAIN_LABELS.flatMap((domain) => SUBDOMAIN_LABELS.map((subdomain) => `${subdomain}.${domain}.example`)),
    ...['imap.mail', 'smtp.mail', 'edge.chat', 'media.meet', 'live.radio', 'vod.video', 'files.drive'].map(
      (name) => `${name}.example`,
    ),
  ].map((name, index) => [name, WEB_ADDRESSES[index % WEB_ADDRESSES.length]]),
);

export function drawSiteName(rng: Rng, domain = rng.pick(DOMAIN_LABELS)) {
  return `${rng.pick(SUBDOMAIN_LABELS)}.${domain}.example`;
}

const allocatedAddresses = new Set<string>();

/** Never repeats an address, because a VPN server continues to send to addresses that it has seen. */
export function allocatePublicAddress(rng: Rng): string {
  const address = `198.${rng.drawInteger(18, 19)}.${rng.drawInteger(0, 255)}.${rng.drawInteger(2, 250)}`;
  if (allocatedAddresses.has(address)) return allocatePublicAddress(rng);
  allocatedAddresses.add(address);
  return address;
}
