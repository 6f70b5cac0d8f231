import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WEB_ADDRESSES } from '../addresses.ts';
import { type Carrier, createServerHost } from './carrier.ts';

const PIECE_BYTES = 1 << 16;
const PIECE_COUNT = 96;
const SEEDER_COUNT = 6;
/** Disables all peer discovery except the lab's tracker, and requires Message Stream Encryption. */
const ARIA2_COMMAND =
  'aria2c --no-conf --quiet --enable-dht=false --enable-peer-exchange=false --bt-enable-lpd=false --disable-ipv6 ' +
  '--bt-require-crypto --bt-min-crypto-level=arc4 --seed-ratio=0';

/** A torrent file (BEP 3), bencoded. */
function encodeTorrent(content: Buffer) {
  const hashes = Array.from({ length: PIECE_COUNT }, (_, index) =>
    createHash('sha1')
      .update(content.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES))
      .digest(),
  );
  const tracker = `http://${WEB_ADDRESSES[0]}/announce`;
  const head = `d8:announce${tracker.length}:${tracker}4:infod6:lengthi${content.length}e4:name5:image12:piece lengthi${PIECE_BYTES}e`;
  return Buffer.concat([Buffer.from(`${head}6:pieces${PIECE_COUNT * 20}:`), ...hashes, Buffer.from('ee')]);
}

export const bittorrent: Carrier = {
  verdict: 'benign',
  workloads: ['p2p'],
  async prepare(lab) {
    const content = randomBytes(PIECE_BYTES * PIECE_COUNT);
    const torrent = lab.sandbox.writeFile('image.torrent', encodeTorrent(content));
    lab.sandbox.writeFile('seed/image', content);
    const seeders = [];
    for (let index = 0; index < SEEDER_COUNT; index++)
      seeders.push({ ...(await createServerHost(lab)), port: lab.rng.drawInteger(6881, 60_000) });
    const peers = seeders.flatMap(({ address, port }) => [...address.split('.').map(Number), port >> 8, port & 255]);
    lab.sandbox.writeFile(
      'announce',
      Buffer.from([...Buffer.from(`d8:intervali1800e5:peers${peers.length}:`), ...peers, ...Buffer.from('e')]),
    );
    for (const { namespace, port } of seeders) {
      lab.sandbox.startProcess(
        namespace,
        'seeders',
        `${ARIA2_COMMAND} --bt-seed-unverified --bt-exclude-tracker='*' --listen-port ${port} -d seed ${torrent}`,
      );
    }
    return async ({ sandbox, client, seconds, rng }) => {
      const startedAtMs = Date.now();
      sandbox.startProcess(
        client.namespace,
        'client',
        `${ARIA2_COMMAND} --max-download-limit=${rng.drawInteger(40, 120)}K ${torrent}`,
      );
      await sleep(seconds * 1000);
      return startedAtMs;
    };
  },
};
