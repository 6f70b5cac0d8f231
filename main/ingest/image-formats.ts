/** Raster formats only: an SVG can reference other files, so it is never passed to the decoder. */
const SIGNATURES = {
  jpg: /^ffd8ff/,
  png: /^89504e470d0a1a0a/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
  tif: /^(49492a00|4d4d002a)/,
  avif: /^.{8}66747970617669(66|73)/,
};

export type ImageFormat = keyof typeof SIGNATURES;

export const NOT_AN_IMAGE = 'it is not a JPEG, PNG, GIF, WebP, TIFF or AVIF image';

export function detectImageFormat(head: Buffer): ImageFormat | undefined {
  const hex = head.toString('hex', 0, 12);
  return (Object.keys(SIGNATURES) as ImageFormat[]).find((format) => SIGNATURES[format].test(hex));
}
