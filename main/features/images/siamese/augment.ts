import type { Random } from '../../../ml/random.ts';
import { IMAGE_SIDE, type Pixels } from '../recognition/decode.ts';

/**
 * An affine transform: rotation, scale and translation. `x` and `y` are offsets from the centre, as fractions of the
 * side.
 */
interface ImageTransform {
  radians?: number;
  /** Fraction of each axis that remains visible. A negative value mirrors that axis. */
  scaleX?: number;
  scaleY?: number;
  x?: number;
  y?: number;
}

/** Resamples with bilinear interpolation, clamping coordinates to the border. */
export function transformImage(pixels: Pixels, side: number, transform: ImageTransform = {}): Pixels {
  const { radians = 0, scaleX = 1, scaleY = 1, x = 0, y = 0 } = transform;
  const inputSide = Math.sqrt(pixels.length / 3);
  const cosine = Math.cos(radians);
  const sine = Math.sin(radians);
  const toInputCoordinate = (offset: number): number =>
    Math.min(inputSide - 1.001, Math.max(0, (offset + 0.5) * inputSide - 0.5));
  const output = new Uint8Array(3 * side * side);
  for (let index = 0; index < side * side; index++) {
    const u = scaleX * (((index % side) + 0.5) / side - 0.5);
    const v = scaleY * ((Math.floor(index / side) + 0.5) / side - 0.5);
    const column = toInputCoordinate(x + u * cosine - v * sine);
    const row = toInputCoordinate(y + u * sine + v * cosine);
    const columnFraction = column - (column | 0);
    const rowFraction = row - (row | 0);
    for (
      let channel = 0, topLeftOffset = 3 * ((row | 0) * inputSide + (column | 0));
      channel < 3;
      channel++, topLeftOffset++
    ) {
      const upper = pixels[topLeftOffset] + columnFraction * (pixels[topLeftOffset + 3] - pixels[topLeftOffset]);
      const lower =
        pixels[topLeftOffset + 3 * inputSide] +
        columnFraction * (pixels[topLeftOffset + 3 * inputSide + 3] - pixels[topLeftOffset + 3 * inputSide]);
      output[3 * index + channel] = upper + rowFraction * (lower - upper) + 0.5;
    }
  }
  return output;
}

/** A mirrored centre crop, used as a second example. */
export function createCloseUp(pixels: Pixels): Pixels {
  return transformImage(pixels, IMAGE_SIDE, { scaleX: -0.7, scaleY: 0.7 });
}

/** Only a category's first examples get a close-up; more add little accuracy. */
export const MAX_CLOSE_UPS_PER_CATEGORY = 5;

type Augmentation = (pixels: Pixels, side: number, random: Random) => Pixels;

const NOISE_STANDARD_DEVIATION = 12;

/** The paper's six augmentations. */
export const AUGMENTATIONS = {
  rotate: (pixels, side, random) => transformImage(pixels, side, { radians: ((2 * random.next() - 1) * Math.PI) / 6 }),
  flipAcross: (pixels, side) => transformImage(pixels, side, { scaleX: -1 }),
  flipDown: (pixels, side) => transformImage(pixels, side, { scaleY: -1 }),
  crop(pixels, side, random) {
    const cropFraction = 0.3 + 0.15 * random.next();
    const x = cropFraction * (random.next() - 0.5);
    const y = cropFraction * (random.next() - 0.5);
    return transformImage(pixels, side, { scaleX: 1 - cropFraction, scaleY: 1 - cropFraction, x, y });
  },
  gamma(pixels, side, random) {
    const gamma = 2 + random.next();
    const lookupTable = Uint8Array.from({ length: 256 }, (_, value) => 255 * (value / 255) ** gamma);
    return transformImage(pixels, side).map((value) => lookupTable[value]);
  },
  noise: (pixels, side, random) =>
    transformImage(pixels, side).map((value) =>
      Math.min(255, Math.max(0, value + NOISE_STANDARD_DEVIATION * random.normal())),
    ),
} satisfies Record<string, Augmentation>;

/** Applies one random augmentation, or none. */
export function augmentRandomly(pixels: Pixels, side: number, random: Random): Pixels {
  const choices: Augmentation[] = Object.values(AUGMENTATIONS);
  return choices.at(random.below(choices.length + 1))?.(pixels, side, random) ?? transformImage(pixels, side);
}
