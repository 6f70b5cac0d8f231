import { randomBytes } from 'node:crypto';
import http from 'node:http';
import http2 from 'node:http2';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Visitor } from './visitor.ts';

/** Opens a site over HTTP/2 or HTTP/1.1, with request sizes between an agent's and a browser's. */
export async function openSite(visitor: Visitor, name: string) {
  const { rng } = visitor;
  const socket = await visitor.connectTls(name, 443, rng.drawBoolean(0.6) ? ['h2', 'http/1.1'] : ['http/1.1']);
  const headers = {
    'user-agent': rng.drawLetters(rng.drawInteger(10, 120)),
    cookie: rng.drawLetters(rng.drawLogUniform(10, 1500)),
  };
  const session = socket.alpnProtocol === 'h2' && http2.connect(`https://${name}`, { createConnection: () => socket });
  if (session) session.on('error', () => session.destroy());
  const agent = Object.assign(new http.Agent({ keepAlive: true, maxSockets: 1 }), { createConnection: () => socket });

  async function get(responseBytes: number, uploadBytes = 0) {
    const method = uploadBytes ? 'POST' : 'GET';
    const path = `/${Math.round(responseBytes)}/${rng.drawLetters(rng.drawLogUniform(4, 120))}`;
    const body = uploadBytes ? randomBytes(uploadBytes) : undefined;
    const response = await new Promise<Readable>((resolve, reject) => {
      if (session)
        resolve(session.request({ ':method': method, ':path': path, ...headers }, { endStream: false }).end(body));
      else http.request({ agent, host: name, method, path, headers }, resolve).on('error', reject).end(body);
    });
    await finished(response.resume());
  }

  return { get, close: () => (session ? session.close() : socket.end()) };
}
