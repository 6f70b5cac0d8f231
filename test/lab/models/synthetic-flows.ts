// Synthetic first packets of fully encrypted protocols, generated from their specifications.
import type { Rng } from '../rng.ts';
import { buildDialogue, drawDialogueSeed } from '../workloads/dialogues.ts';

/** Sizes of socket writes, in bytes. Server writes are negative. */
type WriteSizes = number[];

const POST_QUANTUM_KEY_SHARE_BYTES = { client: 1220, server: 1090 };
const CLOSE_NOTIFY_BYTES = 24;
const IPV4_TARGET_BYTES = 7;
const TOR_CELL_BYTES = 514;
const TLS_RECORD_OVERHEAD_BYTES = 22;

const repeatDraw = (count: number, draw: () => WriteSizes) => Array.from({ length: count }, draw).flat();

/** Merges consecutive writes of one side with the given probability, like a busy program or Nagle's algorithm. */
function coalesceWrites(writes: WriteSizes, { drawBoolean }: Rng, probability: number) {
  const merged: WriteSizes = [];
  for (const bytes of writes) {
    if (merged.length > 0 && bytes > 0 === merged[merged.length - 1] > 0 && drawBoolean(probability))
      merged[merged.length - 1] += bytes;
    else merged.push(bytes);
  }
  return merged;
}

export function segmentWrites(writes: WriteSizes, segmentBytes: number) {
  return writes.flatMap((bytes) =>
    Array.from(
      { length: Math.ceil(Math.abs(bytes) / segmentBytes) },
      (_, index) => Math.sign(bytes) * Math.min(segmentBytes, Math.abs(bytes) - index * segmentBytes),
    ),
  );
}

/** Draws a path's MSS, or a segment size that a capture shows under segmentation offload. */
export const drawSegmentSize = ({ pick, drawInteger }: Rng) =>
  pick([1448, 1460, drawInteger(1200, 1460), drawInteger(1200, 1460), 7240, 65_000]);

/** tor-spec, "Negotiating and initializing channels", inside TLS 1.3. */
function drawTorLink(rng: Rng): WriteSizes {
  const { drawInteger, drawBoolean, drawLogUniform } = rng;
  const isPostQuantum = drawBoolean(0.3);
  const drawCellRecord = (maxCellCount: number) =>
    drawLogUniform(1, maxCellCount) * TOR_CELL_BYTES + TLS_RECORD_OVERHEAD_BYTES;
  return coalesceWrites(
    [
      isPostQuantum
        ? drawInteger(300, 360) + POST_QUANTUM_KEY_SHARE_BYTES.client
        : drawBoolean(0.8)
          ? 517
          : drawInteger(300, 360),
      -drawInteger(1150, 1260) - (isPostQuantum || drawBoolean(0.1) ? POST_QUANTUM_KEY_SHARE_BYTES.server : 0),
      ...(drawBoolean(0.5) ? [80, 33, -79, -79] : [80, -79, 33, -79]),
      -drawInteger(1500, 2150),
      ...repeatDraw(14, () => [
        ...repeatDraw(drawInteger(1, 2), () => [drawCellRecord(4)]),
        ...repeatDraw(drawInteger(1, 3), () => [-drawCellRecord(8)]),
      ]),
    ],
    rng,
    rng.pick([0.1, 0.5, 0.9]),
  );
}

/** obfs4-spec, sections 4 and 5. Each bridge pads the last frame of a write to one of its own few lengths. */
export function drawObfs4(rng: Rng): WriteSizes {
  const frameBytes = 1448;
  const headerBytes = 21;
  const lengths = repeatDraw(rng.drawInteger(1, 100), () => [rng.drawInteger(0, frameBytes)]);
  const addPadding = (bytes: number) => {
    const framed = bytes + headerBytes * Math.ceil(bytes / (frameBytes - headerBytes));
    const padding = (rng.pick(lengths) - (framed % frameBytes) + frameBytes) % frameBytes;
    return framed + padding + (padding > 0 && padding <= headerBytes ? frameBytes + headerBytes : 0);
  };
  const link = drawTorLink(rng).map((bytes) => Math.sign(bytes) * addPadding(Math.abs(bytes)));
  return [rng.drawInteger(141, 8192), -rng.drawInteger(141, 8192), ...link];
}

/** A generic TLS connection, with a certificate size between a bare self-signed key and a long chain. */
function drawTlsConnection(rng: Rng): WriteSizes {
  const { drawInteger, drawBoolean, drawLogUniform, pick } = rng;
  const isPostQuantum = drawBoolean(0.3);
  const hello = isPostQuantum
    ? drawInteger(250, 850) + POST_QUANTUM_KEY_SHARE_BYTES.client
    : pick([517, 517, drawInteger(200, 750)]);
  const serverFlightBytes =
    drawLogUniform(700, 7000) + (isPostQuantum && drawBoolean(0.6) ? POST_QUANTUM_KEY_SHARE_BYTES.server : 0);
  const drawRequest = () => (drawBoolean(0.3) ? [46, 49, 35, drawLogUniform(50, 500)] : [drawLogUniform(40, 1800)]);
  const tickets = repeatDraw(drawInteger(0, 2), () => [-pick([79, drawInteger(230, 310)])]);
  const ending = drawBoolean(0.8)
    ? [pick([64, 80]), ...(drawBoolean(0.7) ? [...drawRequest(), ...tickets] : [...tickets, ...drawRequest()])]
    : [pick([93, 126]), -pick([51, drawInteger(230, 310)]), ...drawRequest()];
  const drawExchange = () => [
    -drawLogUniform(60, 60_000),
    ...(drawBoolean(0.3) ? [] : [drawLogUniform(24, drawBoolean(0.85) ? 900 : 30_000)]),
  ];
  return coalesceWrites(
    [hello, -serverFlightBytes, ...ending, ...repeatDraw(drawLogUniform(1, 14), drawExchange), CLOSE_NOTIFY_BYTES],
    rng,
    pick([0, 0, 0.5, 1]),
  );
}

/** Shadowsocks with AEAD ciphers: a salt each way, the target's address, and 34 bytes around each chunk. */
export function drawShadowsocks(rng: Rng): WriteSizes {
  const salt = rng.pick([16, 24, 32, 32]);
  const chunk = 34;
  // A client without data sends the address in its own packet. With an IPv4 address, that packet identifies the
  // protocol regardless of the content.
  const isAddressSeparate = rng.drawBoolean(0.3);
  const address = rng.drawBoolean(0.5) ? IPV4_TARGET_BYTES : rng.drawInteger(10, 40);
  const innerWrites =
    isAddressSeparate && address === IPV4_TARGET_BYTES && rng.drawBoolean(0.5)
      ? drawRandomProtocol(rng)
      : drawTlsConnection(rng);
  const opening = [isAddressSeparate ? 0 : salt + address + rng.pick([0, chunk]), salt];
  const writes = innerWrites.map((bytes, index) => bytes + Math.sign(bytes) * (chunk + (opening[index] ?? 0)));
  return isAddressSeparate ? [salt + chunk + address, ...writes] : writes;
}

/** A random protocol, as in the lab's `invented` workloads. */
export function drawRandomProtocol(rng: Rng): WriteSizes {
  return buildDialogue(drawDialogueSeed('invented', rng)).turns.map(({ isFromClient, bytes }) =>
    isFromClient ? bytes : -bytes,
  );
}

/** A request-response protocol with custom encryption. */
export function drawRequestProtocol({ drawLogUniform, drawInteger }: Rng): WriteSizes {
  const request = drawLogUniform(40, 1200);
  const maxResponseBytes = drawLogUniform(300, 200_000);
  return repeatDraw(drawLogUniform(2, 16), () => [
    request + drawInteger(0, request >> 2),
    -drawLogUniform(100, maxResponseBytes),
  ]);
}

/** BitTorrent's message stream encryption: two keys with up to 512 bytes of padding each, and then the peer protocol. */
export function drawBitTorrent(rng: Rng): WriteSizes {
  const { drawInteger, drawLogUniform, drawBoolean } = rng;
  const drawPadding = () => (drawBoolean(0.5) ? drawInteger(0, 512) : 0);
  const opening = [
    96 + drawInteger(0, 512),
    -96 - drawInteger(0, 512),
    56 + drawPadding() + (drawBoolean(0.7) ? 68 : 0),
    -14 - drawPadding(),
  ];
  const drawMessage = () => [(drawBoolean(0.5) ? 1 : -1) * (drawBoolean(0.3) ? 16_397 : drawLogUniform(5, 1500))];
  return coalesceWrites([...opening, ...repeatDraw(drawLogUniform(2, 30), drawMessage)], rng, 0.3);
}
