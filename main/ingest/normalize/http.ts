/** One HTTP request and its response, from packets or from a log. */
export interface HttpExchange {
  method: string | null;
  target: string | null;
  /** The Host header. */
  host: string | null;
  /** NaN if no response was seen. */
  status: number;
  hasProxyHeader: boolean;
}

const ABSOLUTE_URI = /^(?:https?|ftp):\/\//i;
const PROXY_TARGET = /^(?:[a-z]+:\/\/)?(?:[^/@]*@)?(\[[^\]]+\]|[^/:?#]+)/i;
export const PROXY_AUTHENTICATION_REQUIRED = 407;
const SWITCHING_PROTOCOLS = 101;

/** Request lines that only one tunnel sends. */
const TUNNEL_REQUESTS: [pattern: RegExp, app: string][] = [
  [/^\w+ \/tor\/(?:server|status-vote|micro|keys|extra)\//, 'tor-directory'],
  [/^SSTP_DUPLEX_POST /, 'sstp'],
  [/^\w+ \/vpnsvc\/(?:connect|vpn)\.cgi/, 'softether'],
  [/^POST \/ts2021$|^GET \/derp$/, 'tailscale'],
];

export const HTTP_TUNNEL_APPS: string[] = TUNNEL_REQUESTS.map(([, app]) => app);

/** The form of a request that is addressed to a proxy. Null for a request to an origin server. */
export function getProxyRequestForm(method: string | null, target: string | null): 'connect' | 'absolute-uri' | null {
  if (method === 'CONNECT') return 'connect';
  return target !== null && ABSOLUTE_URI.test(target) ? 'absolute-uri' : null;
}

/** The flow's `app`, `server_name` and `signs` columns. */
export function classifyHttpExchange({ method, target, host, status, hasProxyHeader }: HttpExchange): {
  app: string;
  server_name: string | null;
  signs: string | null;
} {
  const form = getProxyRequestForm(method, target);
  if (!form) {
    const requestLine = `${method} ${target}`;
    const app = TUNNEL_REQUESTS.find(([pattern]) => pattern.test(requestLine))?.[1];
    if (app) return { app, server_name: host, signs: status >= 400 ? 'attempt' : null };
    return { app: 'http', server_name: host, signs: status === SWITCHING_PROTOCOLS ? 'upgraded' : null };
  }
  // Only 2xx opens a tunnel (RFC 9110, section 9.3.6). Only a proxy sends 407.
  const isServed = status >= 200 && status < (form === 'connect' ? 300 : 400);
  const isChallenged = status === PROXY_AUTHENTICATION_REQUIRED;
  return {
    app: form === 'connect' || hasProxyHeader || isChallenged ? 'http-proxy' : 'http',
    server_name: PROXY_TARGET.exec(target ?? '')?.[1] ?? host,
    signs: isServed ? `${form},accepted` : isChallenged ? `${form},auth-required` : form,
  };
}
