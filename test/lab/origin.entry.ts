// The origin server: web sites, a BitTorrent tracker, and the server side of each dialogue.
import { randomBytes } from 'node:crypto';
import dgram from 'node:dgram';
import fs from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { Readable } from 'node:stream';
import tls from 'node:tls';
import { ORIGIN_PORTS } from './origin.ts';
import { createRng } from './rng.ts';
import { playDatagrams, playStream, readDialogueSeed } from './workloads/player.ts';

const RANDOM_BLOCK = randomBytes(1 << 16);

const identities = fs.globSync('site-*.crt').map((file) => ({
  cert: fs.readFileSync(file),
  key: fs.readFileSync(file.replace('.crt', '.key')),
}));
const contexts = identities.map((identity) => tls.createSecureContext(identity));
const tlsOptions: tls.TlsOptions = {
  ...identities[0],
  SNICallback: (name, done) => done(null, createRng(name).pick(contexts)),
};

function* generateRandomChunks(bytes: number) {
  for (let remainingBytes = bytes; remainingBytes > 0; remainingBytes -= RANDOM_BLOCK.length)
    yield RANDOM_BLOCK.subarray(0, remainingBytes);
}

/** Responds to `/BYTES/anything` with BYTES bytes, after the request body has arrived. */
function handleHttpRequest(
  request: http.IncomingMessage | http2.Http2ServerRequest,
  response: http.ServerResponse | http2.Http2ServerResponse,
) {
  const bytes = Number(request.url?.split('/')[1]) || 0;
  request.on('error', () => response.destroy());
  request.resume().on('end', () => {
    response.setHeader('content-length', bytes);
    response.setHeader('etag', randomBytes(10 + (bytes % 150)).toString('hex'));
    Readable.from(generateRandomChunks(bytes)).pipe(response);
  });
}

function handleConnection(socket: net.Socket) {
  socket.setNoDelay().on('error', () => socket.destroy());
  socket.once(
    'data',
    (firstMessage: Buffer) => void playStream(socket, readDialogueSeed(firstMessage), false, firstMessage.length),
  );
}

const udpSocket = dgram.createSocket('udp4');
const lastSeenMsByPeer = new Map<string, number>();
udpSocket.on('message', (firstMessage, { address, port }) => {
  const peer = `${address}:${port}`;
  const isKnownPeer = lastSeenMsByPeer.has(peer);
  lastSeenMsByPeer.set(peer, Date.now());
  if (isKnownPeer || firstMessage.length < 12) return;
  const isPeerIdle = () => Date.now() - (lastSeenMsByPeer.get(peer) ?? 0) > 3000;
  void playDatagrams(
    readDialogueSeed(firstMessage),
    false,
    (content) => udpSocket.send(content, port, address),
    isPeerIdle,
  );
});

http2.createSecureServer({ ...tlsOptions, allowHTTP1: true }, handleHttpRequest).listen(443, '0.0.0.0');
tls.createServer(tlsOptions, handleConnection).listen(ORIGIN_PORTS.tls, '0.0.0.0');
net.createServer(handleConnection).listen(ORIGIN_PORTS.clear, '0.0.0.0');
udpSocket.bind(ORIGIN_PORTS.clear);
http
  .createServer((_request, response) => response.end(fs.readFileSync('announce')))
  .listen(80, '0.0.0.0', () => console.log('listening'));
