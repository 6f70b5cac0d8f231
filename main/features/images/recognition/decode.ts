import type { Sharp } from 'sharp';
import { detectImageFormat, NOT_AN_IMAGE } from '../../../ingest/image-formats.ts';
import { loadSharp } from '../../../platform/sharp.ts';
import { formatError } from '../../../shared/errors.ts';

export const IMAGE_LIMITS = { pixels: 50_000_000, bytes: 100_000_000, images: 100_000 } as const;

/** Every image is resized to a square with this side, in pixels. */
export const IMAGE_SIDE = 224;

/** IMAGE_SIDE × IMAGE_SIDE RGB pixels, in row-major order. */
export type Pixels = Uint8Array;

export interface DecodedImage {
  pixels: Pixels;
  /** Dimensions of the original, after EXIF orientation. */
  width: number;
  height: number;
}

/** Opens the first frame, with EXIF orientation applied and transparency flattened onto white. */
export async function openImage(bytes: Buffer): Promise<Sharp> {
  if (!detectImageFormat(bytes)) throw new Error(NOT_AN_IMAGE);
  return loadSharp()(bytes, { limitInputPixels: IMAGE_LIMITS.pixels, autoOrient: true, failOn: 'error' })
    .flatten({ background: 'white' })
    .toColourspace('srgb');
}

export async function decodeImage(bytes: Buffer): Promise<DecodedImage> {
  const image = await openImage(bytes);
  try {
    const { autoOrient } = await image.metadata();
    return { ...autoOrient, pixels: await image.resize(IMAGE_SIDE, IMAGE_SIDE, { fit: 'fill' }).raw().toBuffer() };
  } catch (error) {
    const isOverPixelLimit = /pixel limit/.test(formatError(error));
    const message = isOverPixelLimit
      ? `it has over ${IMAGE_LIMITS.pixels / 1e6} million pixels`
      : 'it is cut short or damaged';
    throw new Error(message, { cause: error });
  }
}

/** Downscales by block averaging, to values in [0, 1]. `side` must divide IMAGE_SIDE. */
export function downscalePixels(pixels: Pixels, side: number): Float32Array {
  const blockSide = IMAGE_SIDE / side;
  const output = new Float32Array(3 * side * side);
  const scale = 1 / (255 * blockSide * blockSide);
  for (let y = 0, inputOffset = 0; y < IMAGE_SIDE; y++) {
    for (let x = 0, outputOffset = 3 * side * Math.floor(y / blockSide); x < side; x++, outputOffset += 3) {
      for (let blockColumn = 0; blockColumn < blockSide; blockColumn++) {
        output[outputOffset] += scale * pixels[inputOffset++];
        output[outputOffset + 1] += scale * pixels[inputOffset++];
        output[outputOffset + 2] += scale * pixels[inputOffset++];
      }
    }
  }
  return output;
}
