import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildDialogue, type Dialogue, SEED_OFFSET } from './dialogues.ts';

const MAX_DATAGRAM_BYTES = 1200;

/** Random bytes, with the real protocol's cleartext header. */
function createMessage(dialogue: Dialogue, seed: number, bytes: number, messageIndex: number) {
  const content = randomBytes(Math.max(bytes, SEED_OFFSET + 4));
  if (dialogue === 'call') {
    content.writeUInt16BE(0x806f);
    content.writeUInt16BE(messageIndex & 0xffff, 2);
    content.writeUInt32BE(messageIndex * 960, 4);
  }
  if (dialogue === 'swap' && bytes === 68 && messageIndex === 0) content.write('\x13BitTorrent protocol', 'latin1');
  if (dialogue === 'call' || messageIndex === 0) content.writeUInt32BE(seed, getSeedOffset(content));
  return content;
}

const getSeedOffset = (firstMessage: Buffer) => (firstMessage.includes('BitTorrent') ? 28 : SEED_OFFSET);

export const readDialogueSeed = (firstMessage: Buffer) => firstMessage.readUInt32BE(getSeedOffset(firstMessage));

interface Transport {
  send(content: Buffer): void;
  /** Resolves once the other side has sent `bytes` in total. */
  waitForBytes(bytes: number): Promise<unknown>;
  isClosed(): boolean;
}

async function playTurns(seed: number, isClient: boolean, transport: Transport) {
  const { name, turns } = buildDialogue(seed);
  let expectedBytes = 0;
  let sentCount = 0;
  let dueAtMs = 0;
  for (const turn of turns) {
    if (transport.isClosed()) return;
    if (turn.isFromClient !== isClient) {
      expectedBytes += Math.max(turn.bytes, SEED_OFFSET + 4);
      continue;
    }
    if (!turn.isScheduled) await transport.waitForBytes(expectedBytes);
    dueAtMs = (turn.isScheduled && dueAtMs ? dueAtMs : Date.now()) + turn.pauseMs;
    if (dueAtMs > Date.now()) await sleep(dueAtMs - Date.now());
    transport.send(createMessage(name, seed, turn.bytes, sentCount++));
  }
  await transport.waitForBytes(expectedBytes);
}

export async function playStream(socket: Duplex, seed: number, isClient: boolean, receivedBytes = 0) {
  let notifyWaiter = () => {};
  socket.on('data', (chunk: Buffer) => {
    receivedBytes += chunk.length;
    notifyWaiter();
  });
  socket.on('close', () => notifyWaiter()).on('error', () => socket.destroy());
  await playTurns(seed, isClient, {
    send: (content) => socket.write(content),
    isClosed: () => socket.destroyed,
    async waitForBytes(bytes) {
      while (receivedBytes < bytes && !socket.destroyed) await new Promise<void>((resolve) => (notifyWaiter = resolve));
    },
  });
  socket.end();
}

/** Datagrams may be lost, so each side continues after a short delay instead of waiting for the other. */
export function playDatagrams(
  seed: number,
  isClient: boolean,
  send: (content: Buffer) => void,
  isClosed: () => boolean,
) {
  return playTurns(seed, isClient, {
    send(content) {
      for (let index = 0; index < content.length; index += MAX_DATAGRAM_BYTES)
        send(content.subarray(index, index + MAX_DATAGRAM_BYTES));
    },
    waitForBytes: () => sleep(40),
    isClosed,
  });
}
