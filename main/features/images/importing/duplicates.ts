import { downscalePixels, IMAGE_SIDE, type Pixels } from '../recognition/decode.ts';

/** A fingerprint is the RGB image downscaled to this side. */
const FINGERPRINT_SIDE = IMAGE_SIDE / 8;
const HASH_SIDE = 7;
/** Fingerprints are compared only if the Hamming distance of their 48-bit hashes is at most this. */
const MAX_HAMMING_DISTANCE = 8;
/**
 * Maximum mean and single-value difference between duplicates, out of 255. Resizing and recompression stay within it.
 */
const PIXEL_TOLERANCE = { mean: 4.5, max: 48 };

export function computeFingerprint(pixels: Pixels): Uint8Array {
  return Uint8Array.from(downscalePixels(pixels, FINGERPRINT_SIDE), (value) => 255 * value + 0.5);
}

/** A difference hash in two words. Each bit is set if a block is clearly brighter than the previous block. */
function computeDifferenceHash(fingerprint: Uint8Array): [number, number] {
  const blockSide = FINGERPRINT_SIDE / HASH_SIDE;
  const blocks = new Float32Array(HASH_SIDE * HASH_SIDE);
  fingerprint.forEach((value, index) => {
    const y = Math.floor(index / 3 / FINGERPRINT_SIDE);
    const x = Math.floor(index / 3) % FINGERPRINT_SIDE;
    blocks[Math.floor(y / blockSide) * HASH_SIDE + Math.floor(x / blockSide)] += value / (3 * blockSide * blockSide);
  });
  const words: [number, number] = [0, 0];
  for (let index = 1; index < blocks.length; index++)
    words[index % 2] |= Number(blocks[index] - blocks[index - 1] > 2) << (index >> 1);
  return words;
}

function countSetBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function isWithinTolerance(a: Uint8Array, b: Uint8Array): boolean {
  let remainingTolerance = PIXEL_TOLERANCE.mean * a.length;
  for (let index = 0; index < a.length; index++) {
    const difference = Math.abs(a[index] - b[index]);
    if (difference > PIXEL_TOLERANCE.max || (remainingTolerance -= difference) < 0) return false;
  }
  return true;
}

/** Finds the stored image of which a new image is a resized or recompressed copy. */
export class NearDuplicateIndex {
  readonly #ids: number[] = [];
  readonly #fingerprints: Uint8Array[] = [];
  readonly #hashes: number[] = [];

  add(id: number, fingerprint: Uint8Array): void {
    this.#ids.push(id);
    this.#fingerprints.push(fingerprint);
    this.#hashes.push(...computeDifferenceHash(fingerprint));
  }

  find(fingerprint: Uint8Array): number | undefined {
    const [firstWord, secondWord] = computeDifferenceHash(fingerprint);
    const hashes = this.#hashes;
    for (let index = 0; index < this.#ids.length; index++) {
      const hammingDistance =
        countSetBits(hashes[2 * index] ^ firstWord) + countSetBits(hashes[2 * index + 1] ^ secondWord);
      if (hammingDistance <= MAX_HAMMING_DISTANCE && isWithinTolerance(fingerprint, this.#fingerprints[index]))
        return this.#ids[index];
    }
    return undefined;
  }
}
