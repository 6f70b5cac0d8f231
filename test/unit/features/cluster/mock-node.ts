import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Cluster } from '../../../../main/storage/opensearch/cluster.ts';
import type { Connection } from '../../../../main/storage/opensearch/connection.ts';

export interface RecordedRequest {
  method?: string;
  url: string;
  body: string;
  authorization?: string;
}

export type MockReply = [status: number, body: object] | 'hang up';

/** Starts a loopback server that sends `replies` in order, then repeats the last one. */
export async function startMockNode(
  replies: MockReply[] | ((request: RecordedRequest) => MockReply),
  tls?: https.ServerOptions,
) {
  const requests: RecordedRequest[] = [];
  const handleRequest: http.RequestListener = async (request, response) => {
    const { method, url = '', headers } = request;
    const requestCount = requests.push({
      method,
      url,
      body: await text(request),
      authorization: headers.authorization,
    });
    const reply = Array.isArray(replies)
      ? replies[Math.min(requestCount, replies.length) - 1]
      : replies(requests[requestCount - 1]);
    if (reply === 'hang up') request.socket.destroy();
    else response.writeHead(reply[0], { 'content-type': 'application/json' }).end(JSON.stringify(reply[1]));
  };
  const server = tls ? https.createServer(tls, handleRequest) : http.createServer(handleRequest);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Creates a client that makes at most three attempts. */
export function createTestCluster(urls: string[], overrides: Partial<Connection> = {}, password?: string) {
  const cluster = new Cluster({ nodes: urls, prefix: 'nightjar', ...overrides }, async () => password, 2);
  onTestFinished(() => cluster.close());
  return cluster;
}

export const COMPLETE_RESPONSE = { timed_out: false, _shards: { total: 2, successful: 2, skipped: 0, failed: 0 } };

export const createCountReply = (value: number, overrides = {}): MockReply => [
  200,
  { ...COMPLETE_RESPONSE, hits: { total: { value }, hits: [] }, ...overrides },
];

export const createErrorReply = (status: number, type: string, reason = type): MockReply => [
  status,
  { error: { root_cause: [{ type, reason }], type, reason }, status },
];
