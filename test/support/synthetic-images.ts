import fs from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { Random } from '../../main/ml/random.ts';

const repeatSvg = (count: number, createElement: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => createElement(index)).join('');

/** Each kind's hue and SVG shape, centred on the origin. */
const IMAGE_KINDS = {
  discs: [0, () => '<circle r="34"/>'],
  stripes: [215, () => repeatSvg(6, (index) => `<rect x="${index * 13 - 38}" y="-36" width="6" height="72"/>`)],
  triangles: [120, () => '<polygon points="0,-40 38,30 -38,30"/>'],
  dots: [
    290,
    () =>
      repeatSvg(25, (index) => `<circle cx="${(index % 5) * 16 - 32}" cy="${Math.floor(index / 5) * 16 - 32}" r="4"/>`),
  ],
  rings: [45, () => repeatSvg(3, (index) => `<circle r="${12 + index * 12}" fill="none" stroke-width="4"/>`)],
} as const;

export type ImageKind = keyof typeof IMAGE_KINDS;

/** Draws an image of `kind`. `seed` varies its position, rotation and shade; `hue` overrides the kind's hue. */
export function drawImage(kind: ImageKind, seed: number, hue: number = IMAGE_KINDS[kind][0]) {
  const random = new Random(seed, kind.length);
  const addJitter = (center: number, spread: number) => Math.round(center + spread * (2 * random.next() - 1));
  const color = `hsl(${addJitter(hue + 360, 10) % 360}, 70%, ${addJitter(45, 10)}%)`;
  const transform = `translate(${addJitter(64, 12)} ${addJitter(64, 12)}) rotate(${addJitter(0, 25)}) scale(${addJitter(100, 20) / 100})`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="128" height="128">
    <rect width="128" height="128" fill="hsl(${addJitter(180, 180)}, 10%, ${addJitter(82, 12)}%)"/>
    <g transform="${transform}" fill="${color}" stroke="${color}">${IMAGE_KINDS[kind][1]()}</g></svg>`;
  return sharp(Buffer.from(svg));
}

/** Writes `count` PNGs per kind, named like `discs-3.png`. With `sorted`, each kind gets a subdirectory. */
export async function drawDirectory(
  directory: string,
  kinds: ImageKind[],
  count: number,
  { from = 0, sorted = false } = {},
) {
  for (const kind of kinds) {
    const place = sorted ? path.join(directory, kind) : directory;
    fs.mkdirSync(place, { recursive: true });
    for (let seed = from; seed < from + count; seed++)
      await drawImage(kind, seed).toFile(path.join(place, `${kind}-${seed}.png`));
  }
  return directory;
}
