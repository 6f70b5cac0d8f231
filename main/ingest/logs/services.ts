import { HTTP_TUNNEL_APPS } from '../normalize/http.ts';

/** Sensors' names for each value of the `app` column. */
const APP_ALIASES: [RegExp, string][] = [
  [/openvpn/, 'openvpn'],
  [/wireguard/, 'wireguard'],
  [/ipsec|isakmp|^ike(v[12])?$/, 'ipsec'],
  [/^socks[45]?$/, 'socks'],
  [/^ssl$/, 'tls'],
  [/^gquic$/, 'quic'],
  [/^http_(proxy|connect)$/, 'http-proxy'],
];
const TUNNEL_APPS = new Set([
  'openvpn',
  'wireguard',
  'ipsec',
  'socks',
  'http-proxy',
  'tor',
  'l2tp',
  'pptp',
  ...HTTP_TUNNEL_APPS,
]);
const UNKNOWN_APP_NAMES = new Set(['', '-', 'unknown', 'failed', '(empty)']);

export function isTunnelApp(app: string | null | undefined): boolean {
  return TUNNEL_APPS.has(app ?? '');
}

/** Converts a sensor's protocol name to a value of the `app` column. */
export function normalizeAppName(name: string): string | null {
  const normalized = name.normalize('NFKC').trim().toLowerCase();
  return UNKNOWN_APP_NAMES.has(normalized)
    ? null
    : (APP_ALIASES.find(([pattern]) => pattern.test(normalized))?.[1] ?? normalized);
}

/** Zeek lists each analyser that recognised a connection, and prefixes a minus to those that later failed. */
export function parseZeekServices(services: string): string | null {
  const apps = services.split(',').flatMap((name) => (name.startsWith('-') ? [] : (normalizeAppName(name) ?? [])));
  return apps.find(isTunnelApp) ?? apps.find((app) => app === 'quic') ?? apps[0] ?? null;
}

/** The tunnel that Suricata's `app_proto_orig` implies. HTTP changes protocol after an upgrade or an accepted CONNECT. */
export function classifyProtocolChange(
  original: string | null,
  current: string | null,
): { app: string; signs?: string } | null {
  if (original !== null && isTunnelApp(original)) return { app: original };
  const isConnect = original === 'http' && !['http', 'http2', 'websocket'].includes(current ?? '');
  return isConnect ? { app: 'http-proxy', signs: 'connect,accepted' } : null;
}

/** nDPI writes `protocol.service`. `TLS.Tor` is Tor, but `DNS.Tor` is only a name lookup. */
export function parseNdpiApp(name: string): string | null {
  const [protocol, service] = name.split('.').map(normalizeAppName);
  return isTunnelApp(service) && protocol !== 'dns' ? service : protocol;
}

/** Converts Zeek's `TLSv13` or Suricata's `TLSv1` to the form used for captures, such as `TLS 1.3`. */
export function normalizeTlsVersion(logged: string): string | null {
  const [, family, major, minor] = /^(D?TLS|SSL)[ v]?(\d)\.?(\d)?/.exec(logged) ?? [];
  return family ? `${family} ${major}.${minor ?? 0}` : null;
}

/** Caches `parse` for a log field with few distinct values. Anything but a string or number gives `fallback`. */
export function memoizeFieldParser<Value>(parse: (text: string) => Value, fallback: Value): (logged: unknown) => Value {
  const cache = new Map<string, Value>();
  return (logged) => {
    if (typeof logged !== 'string' && typeof logged !== 'number') return fallback;
    const text = String(logged);
    let value = cache.get(text);
    if (value !== undefined) return value;
    if (cache.size > 4096) cache.clear();
    cache.set(text, (value = parse(text)));
    return value;
  };
}
