import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { expect, test as base } from './fixture.ts';
import { startServer } from './launch-app.ts';

const test = base.extend<{ address: URL }>({
  address: async ({ workspace }, use) => {
    const server = await startServer(workspace);
    await use(new URL(server.address));
    await server.stop();
  },
});

/** Sends `target` verbatim, whereas `fetch` would normalise it. */
async function sendRequest(address: URL, target: string, options: http.RequestOptions = {}) {
  const request = http.request({ host: address.hostname, port: address.port, path: target, ...options }).end();
  const [response] = await once(request, 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test('the server rejects requests without the token or from another origin', async ({ address }) => {
  expect(address.hostname).toBe('127.0.0.1');
  const page = await sendRequest(address, address.pathname);
  expect(page.status).toBe(200);
  expect(page.headers['content-security-policy']).toContain("script-src 'self'");

  for (const target of ['/', '/index.html', `/${'a'.repeat(address.pathname.length - 2)}/`]) {
    expect(await sendRequest(address, target)).toMatchObject({ status: 403, body: expect.stringContaining('token') });
  }
  for (const headers of [
    { host: 'example.test' },
    { origin: 'http://example.test' },
    { origin: 'http://127.0.0.1:1' },
  ]) {
    expect((await sendRequest(address, address.pathname, { headers })).status).toBe(403);
  }

  for (const [target, origin] of [
    ['/api', address.origin],
    [`${address.pathname}api`, 'http://example.test'],
  ]) {
    const [error] = await once(new WebSocket(`ws://${address.host}${target}`, { origin }), 'error');
    expect(error.message).toContain('401');
  }
});

test('the server reads and writes no file outside its own directories', async ({ address, workspace }) => {
  for (const target of ['../../package.json', '%2e%2e/%2e%2e/package.json', '..%2f..%2fpackage.json']) {
    expect((await sendRequest(address, address.pathname + target)).body).not.toContain('"name"');
  }
  const id = crypto.randomUUID();
  const downloadResponse = await sendRequest(
    address,
    `${address.pathname}downloads?id=${id}&name=../../nightjar.sqlite`,
  );
  expect(downloadResponse).toMatchObject({ status: 400, body: expect.stringContaining("not a file's name") });
  const uploadResponse = await sendRequest(address, `${address.pathname}uploads?batch=${id}&name=../../planted`, {
    method: 'POST',
  });
  expect(uploadResponse.status).toBe(400);
  expect(fs.existsSync(path.join(workspace, 'planted'))).toBe(false);
});

test('the API reports invalid input, and survives a malformed message', async ({ address }) => {
  const socket = new WebSocket(`ws://${address.host}${address.pathname}api`);
  await once(socket, 'message');
  socket.send(JSON.stringify({ id: 1, type: 'mutation', path: 'jobs.cancel', input: { id: 'one' } }));
  const [reply] = await once(socket, 'message');
  expect(JSON.parse(reply)).toMatchObject({
    type: 'failure',
    id: 1,
    error: { message: expect.stringContaining('expected number') },
  });
  socket.send('{');
  expect((await once(socket, 'close'))[0]).toBe(1007);
  expect((await sendRequest(address, address.pathname)).status).toBe(200);
});
