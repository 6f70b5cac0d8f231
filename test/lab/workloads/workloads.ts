import { setTimeout as sleep } from 'node:timers/promises';
import { drawSiteName, WEB_ADDRESSES } from '../addresses.ts';
import { TLS_PORTS } from '../origin.ts';
import type { Visitor } from './visitor.ts';
import { openSite } from './web.ts';

const runConcurrently = (count: number, action: () => Promise<unknown>) =>
  Promise.allSettled(Array.from({ length: count }, action));

async function browseSites(visitor: Visitor) {
  const { rng } = visitor;
  const loadPage = async (objectCount: number) => {
    const site = await openSite(visitor, drawSiteName(rng));
    await site.get(rng.drawLogUniform(500, 40_000));
    await runConcurrently(objectCount, () => site.get(rng.drawLogUniform(200, 50_000)));
    setTimeout(site.close, rng.drawLogUniform(1000, 15_000));
  };
  await loadPage(rng.drawInteger(1, 6));
  await runConcurrently(rng.drawInteger(1, 5), () => loadPage(rng.drawInteger(0, 4)));
  await sleep(rng.drawLogUniform(1500, 9000));
}

/** Fetches one media segment per interval until the recording ends. */
async function playMedia(visitor: Visitor, name: string, kilobits: number, intervalMs: number) {
  const site = await openSite(visitor, name);
  for (let segment = 0; segment < 600; segment++) {
    const bytes = ((kilobits * intervalMs) / 8) * (visitor.rng.drawInteger(80, 120) / 100);
    await Promise.all([site.get(bytes), sleep(intervalMs)]);
  }
}

async function transferFile(visitor: Visitor) {
  const site = await openSite(visitor, 'files.drive.example');
  await (visitor.rng.drawBoolean(0.35) ? site.get(200, 30e6) : site.get(30e6));
}

async function exchangeMail(visitor: Visitor) {
  const [name, port] = visitor.rng.drawBoolean(0.6) ? ['imap.mail.example', 993] : ['smtp.mail.example', 465];
  await visitor.playDialogue(await visitor.connectTls(name, port), 'mail');
  await sleep(visitor.rng.drawLogUniform(2500, 9000));
}

async function placeCall(visitor: Visitor) {
  const name = 'media.meet.example';
  if (visitor.socksPort) await visitor.playDialogue(await visitor.connectTls(name, 8443), 'call');
  else await visitor.playDatagramDialogue(name, visitor.rng.pick([3478, 8801, drawHighPort(visitor)]), 'call');
}

const drawHighPort = ({ rng }: Visitor) => rng.drawInteger(9000, 65_000);
const drawPeer = (visitor: Visitor) => [visitor.rng.pick(WEB_ADDRESSES), drawHighPort(visitor)] as const;

/** Short API calls, whose sizes can resemble a nested TLS handshake. */
async function callService(visitor: Visitor) {
  const { rng } = visitor;
  if (rng.drawBoolean(0.3))
    return visitor.playDialogue(await visitor.connectTls(drawSiteName(rng), rng.pick(TLS_PORTS)), 'invented');
  const site = await openSite(visitor, drawSiteName(rng));
  for (let remainingCount = rng.drawInteger(1, 5); remainingCount > 0; remainingCount--) {
    await site.get(rng.drawLogUniform(20, 12_000), rng.drawBoolean(0.4) ? rng.drawLogUniform(20, 4000) : 0);
    await sleep(rng.drawLogUniform(1, 800));
  }
  site.close();
}

/** Creates a workload that starts a few actions at intervals, without waiting for them to finish. */
const createBurstWorkload = (action: (visitor: Visitor) => Promise<unknown>) => async (visitor: Visitor) => {
  void runConcurrently(visitor.rng.drawInteger(1, 4), () => action(visitor));
  await sleep(visitor.rng.drawInteger(300, 1200));
};

/** Each is one round of an activity, which is repeated until the recording ends. The first eight are the categories. */
export const WORKLOADS = {
  'audio-streaming': (visitor) =>
    playMedia(visitor, 'live.radio.example', visitor.rng.drawInteger(64, 256), visitor.rng.drawLogUniform(400, 6000)),
  browsing: browseSites,
  chat: async (visitor) =>
    visitor.playDialogue(await visitor.connectTls('edge.chat.example', visitor.rng.pick([5222, 5223])), 'chat'),
  email: exchangeMail,
  'file-transfer': transferFile,
  p2p: (visitor) =>
    runConcurrently(visitor.rng.drawInteger(4, 9), async () =>
      visitor.playDialogue(await visitor.connect(...drawPeer(visitor)), 'swap'),
    ),
  'video-streaming': (visitor) =>
    playMedia(visitor, 'vod.video.example', visitor.rng.drawInteger(450, 1100), visitor.rng.drawInteger(2000, 5000)),
  voip: placeCall,
  services: createBurstWorkload(callService),
  'invented-tcp': createBurstWorkload(async (visitor) =>
    visitor.playDialogue(await visitor.connect(...drawPeer(visitor)), 'invented'),
  ),
  'invented-udp': createBurstWorkload((visitor) => visitor.playDatagramDialogue(...drawPeer(visitor), 'invented')),
  game: (visitor) =>
    runConcurrently(visitor.rng.drawInteger(1, 3), () => visitor.playDatagramDialogue(...drawPeer(visitor), 'stream')),
} satisfies Record<string, (visitor: Visitor) => Promise<unknown>>;

export type Workload = keyof typeof WORKLOADS;
