import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { startAppDriver } from '../support/app-driver.ts';
import { expect, test } from './fixture.ts';

const RELAY_LIST = JSON.stringify({
  relays_published: '2024-05-01 10:00:00',
  relays: [{ or_addresses: ['198.51.100.9:9001'], flags: ['Guard'] }],
});

async function listenOnLoopback(server: http.Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as net.AddressInfo).port;
}

test('a download goes through the configured proxy', async ({ workspace }) => {
  const origin = http.createServer((request, response) =>
    request.url === '/details' ? response.end(RELAY_LIST) : response.writeHead(503).end(),
  );
  const originPort = await listenOnLoopback(origin);
  const originHost = `127.0.0.1:${originPort}`;
  // The proxy connects only to this test's origin server, regardless of the requested host.
  const proxiedHosts: string[] = [];
  const proxy = http.createServer((request, response) => {
    const { host, pathname } = new URL(request.url);
    proxiedHosts.push(host);
    http.get(`http://${originHost}${pathname}`, (originResponse) =>
      originResponse.pipe(response.writeHead(originResponse.statusCode)),
    );
  });
  proxy.on('connect', (request, socket) => {
    proxiedHosts.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = net.connect(originPort, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  const proxyUrl = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;

  const originalEnvironment = process.env;
  process.env = { ...process.env, http_proxy: proxyUrl, no_proxy: '' };
  // Chromium bypasses the proxy for loopback addresses by default.
  const switches = [`--proxy-server=${proxyUrl}`, '--proxy-bypass-list=<-loopback>'];
  const app = await startAppDriver(workspace, process.env.NIGHTJAR_ELECTRON, switches).finally(
    () => (process.env = originalEnvironment),
  );
  try {
    await app.mutate('relays.fetch', { url: `http://${originHost}/details` });
    expect(await app.query('relays.list')).toMatchObject([{ name: originHost }]);
    expect(proxiedHosts).toContain(originHost);
    await expect(app.mutate('relays.fetch', { url: `http://${originHost}/missing` })).rejects.toThrow('answered 503');
  } finally {
    await app.close();
    for (const server of [origin, proxy]) server.close().closeAllConnections();
  }
});
