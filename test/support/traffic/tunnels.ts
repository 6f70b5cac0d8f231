import fs from 'node:fs';
import path from 'node:path';
import {
  createTcpConnection,
  createUdpConversation,
  decodeHex,
  encodePcap,
  type Endpoint,
  mergeByTime,
  START_US,
  type TimedPacket,
} from './packets.ts';

const createWireGuardMessage = (type: number, length: number) =>
  Buffer.concat([
    Buffer.of(type, 0, 0, 0),
    decodeHex('11223344'),
    type === 2 ? decodeHex('11223344') : decodeHex('00000000'),
    Buffer.alloc(length - 12, 0xa7),
  ]);

/** A WireGuard handshake followed by one data packet in each direction. */
export function createWireGuardFlow(client: Endpoint, server: Endpoint, start = START_US) {
  const data = Buffer.concat([decodeHex('04000000 11223344 0000000000000000'), Buffer.alloc(112, 0xa7)]);
  const messages = [createWireGuardMessage(1, 148), { reply: createWireGuardMessage(2, 92) }, data, { reply: data }];
  return createUdpConversation(client, server, messages, { start, gap: 1000 });
}

/** A SOCKS5 connection that the proxy accepts. */
export function createSocksFlow(client: Endpoint, server: Endpoint, start = START_US) {
  const messages = [
    decodeHex('050100'),
    { reply: decodeHex('0500') },
    decodeHex('05010001 c6336407 01bb'),
    { reply: decodeHex('05000001 00000000 0000') },
    300,
  ];
  return createTcpConnection(client, server, messages, { start });
}

export function saveCapture(directory: string, name: string, flows: TimedPacket[][]) {
  const file = path.join(directory, name);
  fs.writeFileSync(file, encodePcap(mergeByTime(...flows)));
  return file;
}
