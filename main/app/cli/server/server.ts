import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import sirv from 'sirv';
import { type WebSocket, WebSocketServer } from 'ws';
import { CONTENT_SECURITY_POLICY } from '../../../platform/content-policy.ts';
import { RENDERER_DIRECTORY } from '../../../platform/paths.ts';
import { formatError } from '../../../shared/errors.ts';
import type { Service } from '../../service.ts';
import { deleteStaleTransfers, receiveUpload, reserveDownload, sendDownload } from './transfers.ts';

/** Any port, since an SSH tunnel may bring the server to another one. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/**
 * Undefined if the request is allowed. The token is the first path segment, and not a cookie, because browsers send
 * cookies to every port of a host.
 */
function getRejectionReason({ headers, url = '' }: IncomingMessage, token: string): string | undefined {
  if (!LOOPBACK_HOST.test(headers.host ?? '')) return 'Nightjar answers only as localhost or 127.0.0.1.';
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`) {
    return 'Nightjar answers only its own page.';
  }
  const expected = Buffer.from(`/${token}/`);
  const actual = Buffer.from(url).subarray(0, expected.length);
  if (actual.length !== expected.length || !timingSafeEqual(actual, expected)) {
    return 'The token is missing or wrong. Open the whole address that Nightjar printed when it started.';
  }
  return undefined;
}

export interface Server {
  /** The URL, including the token. */
  address: string;
  close(): Promise<void>;
}

const MAX_CALL_BYTES = 16 * 2 ** 20;
const INVALID_DATA = 1007;

const SAFE_HEADERS = new Map([
  ['Content-Security-Policy', CONTENT_SECURITY_POLICY],
  ['Referrer-Policy', 'same-origin'],
  ['X-Content-Type-Options', 'nosniff'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
]);

function sendText(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(text);
}

function connectSocket(service: Service, socket: WebSocket): void {
  const connection = service.connect((text) => socket.send(text));
  socket.on('close', connection.close).on('error', connection.close);
  socket.on('message', (data) => {
    try {
      connection.receive(data.toString());
    } catch {
      socket.close(INVALID_DATA, 'Not a call');
    }
  });
}

/** Serves the page and its API on loopback. */
export async function startServer(service: Service, port: number): Promise<Server> {
  const token = randomBytes(24).toString('base64url');
  const transfers = path.join(service.context.workspace.directory, 'transfers', String(process.pid));
  const serveFile = sirv(RENDERER_DIRECTORY, { etag: true });

  async function routeRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const rejection = getRejectionReason(request, token);
    if (rejection) return sendText(response, 403, rejection);
    request.url = request.url?.slice(token.length + 1);
    const { pathname, searchParams } = new URL(`http://localhost${request.url}`);
    switch (`${request.method} ${pathname}`) {
      case 'POST /uploads':
        return sendText(response, 200, await receiveUpload(transfers, searchParams, request));
      case 'POST /downloads':
        return sendText(response, 200, await reserveDownload(transfers, searchParams));
      case 'GET /downloads':
        return sendDownload(transfers, searchParams, response);
      default:
        return serveFile(request, response);
    }
  }

  // A large capture may take long to arrive, so requests have no time limit.
  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    routeRequest(request, response.setHeaders(SAFE_HEADERS)).catch((error) =>
      sendText(response, 400, formatError(error)),
    );
  });
  const verifyClient = ({ req }: { req: IncomingMessage }): boolean => !getRejectionReason(req, token);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const sockets = new WebSocketServer({ server, verifyClient, maxPayload: MAX_CALL_BYTES });
  sockets.on('connection', (socket) => connectSocket(service, socket));

  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      sockets.clients.forEach((socket) => socket.terminate());
      server.close().closeAllConnections();
      await deleteStaleTransfers(transfers, service.context.workspace.db);
    },
  };
}
