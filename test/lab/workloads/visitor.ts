import dgram from 'node:dgram';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { RESOLVER_ADDRESS, SITE_ADDRESSES } from '../addresses.ts';
import type { Rng } from '../rng.ts';
import { type Dialogue, drawDialogueSeed } from './dialogues.ts';
import { playDatagrams, playStream } from './player.ts';

/** Performs a SOCKS5 CONNECT handshake (RFC 1928). */
async function performSocksHandshake(socket: net.Socket, address: string, port: number) {
  const onEnd = () => socket.destroy(new Error('The SOCKS proxy closed the connection during the handshake'));
  socket.once('end', onEnd);
  const sendRequest = async (request: number[]) => {
    socket.write(Buffer.from(request));
    const [response] = await once(socket, 'data', { signal: AbortSignal.timeout(20_000) });
    if (response[1] !== 0) throw new Error(`The SOCKS proxy returned status ${response[1]}`);
  };
  await sendRequest([5, 1, 0]);
  await sendRequest([5, 1, 0, 1, ...address.split('.').map(Number), port >> 8, port & 255]);
  socket.off('end', onEnd);
}

/**
 * One user's client connections. They reach the origin directly (a VPN may reroute them) or through a local SOCKS port.
 */
export class Visitor {
  readonly rng: Rng;
  readonly socksPort: number;
  readonly #resolver = new Resolver({ timeout: 1500, tries: 2 });
  readonly #addresses = new Map<string, string>();
  readonly #sockets: net.Socket[] = [];
  readonly #helloOptions: tls.ConnectionOptions;
  readonly #alpnPadding: string[];
  #datagramBytes = 0;

  constructor(rng: Rng, socksPort: number) {
    this.rng = rng;
    this.socksPort = socksPort;
    this.#resolver.setServers([RESOLVER_ADDRESS]);
    // Dummy ALPN names pad the ClientHello to a browser's length.
    this.#alpnPadding = Array.from({ length: rng.drawInteger(0, 2) }, () => rng.drawLetters(rng.drawInteger(100, 250)));
    this.#helloOptions = {
      // The origin prefers P-384, so offering it triggers a HelloRetryRequest.
      ecdhCurve: rng.drawBoolean(0.05) ? 'X25519:P-384' : rng.pick(['X25519MLKEM768:X25519', 'X25519:P-256', 'P-256']),
      ciphers: rng.pick([undefined, 'TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:ECDHE+AESGCM:ECDHE+CHACHA20']),
    };
  }

  get receivedBytes() {
    return this.#sockets.reduce((sum, socket) => sum + socket.bytesRead, this.#datagramBytes);
  }

  async resolveAddress(name: string) {
    if (net.isIP(name)) return name;
    const address =
      (this.socksPort ? SITE_ADDRESSES : this.#addresses).get(name) ?? (await this.#resolver.resolve4(name))[0];
    this.#addresses.set(name, address);
    return address;
  }

  async connect(name: string, port: number) {
    const address = await this.resolveAddress(name);
    const socket = this.socksPort ? net.connect(this.socksPort, '127.0.0.1') : net.connect(port, address);
    socket.setNoDelay().on('error', () => socket.destroy());
    await once(socket, 'connect', { signal: AbortSignal.timeout(8000) });
    if (this.socksPort) await performSocksHandshake(socket, address, port);
    this.#sockets.push(socket);
    return socket;
  }

  async connectTls(name: string, port: number, protocols = ['lab']) {
    const socket = tls.connect({
      ...this.#helloOptions,
      socket: await this.connect(name, port),
      servername: name,
      ALPNProtocols: [...protocols, ...this.#alpnPadding],
      maxVersion: this.rng.drawBoolean(0.2) ? 'TLSv1.2' : 'TLSv1.3',
      ...(this.rng.drawBoolean(0.2) && { ecdhCurve: 'X25519:P-256' }),
      // The lab's certificates are self-signed.
      rejectUnauthorized: false,
    });
    socket.on('error', () => socket.destroy());
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(20_000) });
    return socket;
  }

  playDialogue(socket: net.Socket, dialogue: Dialogue) {
    return playStream(socket, drawDialogueSeed(dialogue, this.rng), true);
  }

  async playDatagramDialogue(name: string, port: number, dialogue: Dialogue) {
    const socket = dgram.createSocket('udp4').on('message', (content) => (this.#datagramBytes += content.length));
    const address = await this.resolveAddress(name);
    const send = (content: Buffer) => socket.send(content, port, address);
    await playDatagrams(drawDialogueSeed(dialogue, this.rng), true, send, () => false);
  }
}
