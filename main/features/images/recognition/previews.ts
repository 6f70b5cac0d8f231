import type { Sharp } from 'sharp';
import { loadSharp } from '../../../platform/sharp.ts';
import { type DecodedImage, IMAGE_SIDE, openImage } from './decode.ts';

/** The longer side of a blurred preview, in pixels. It is too small for the detail to be recovered. */
const BLURRED_SIDE = 10;
const PRINTED_BLUR_SIDE = 480;
const LARGE_SIDE = 1400;

function resizeToFit({ pixels, width, height }: DecodedImage, maxSide: number): Sharp {
  const [outputWidth, outputHeight] = [width, height].map((length) =>
    Math.ceil((length * maxSide) / Math.max(width, height)),
  );
  return loadSharp()(pixels, { raw: { width: IMAGE_SIDE, height: IMAGE_SIDE, channels: 3 } }).resize(
    outputWidth,
    outputHeight,
    { fit: 'fill' },
  );
}

/** Encodes the gallery's blurred and clear JPEG thumbnails. */
export async function renderPreviews(image: DecodedImage): Promise<{ blurred: Buffer; clear: Buffer }> {
  const blurred = resizeToFit(image, BLURRED_SIDE).jpeg({ quality: 90, chromaSubsampling: '4:4:4' });
  return { blurred: await blurred.toBuffer(), clear: await resizeToFit(image, IMAGE_SIDE).jpeg().toBuffer() };
}

/** Upscales a blurred preview for print. */
export function upscaleBlurredPreview(blurred: Buffer): Promise<Buffer> {
  return loadSharp()(blurred)
    .resize(PRINTED_BLUR_SIDE, PRINTED_BLUR_SIDE, { fit: 'inside' })
    .blur(14)
    .jpeg()
    .toBuffer();
}

/** Encodes the original as a JPEG without metadata. */
export async function renderLargePreview(original: Buffer): Promise<Buffer> {
  const image = await openImage(original);
  return image
    .resize(LARGE_SIDE, LARGE_SIDE, { fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 88 })
    .toBuffer();
}
