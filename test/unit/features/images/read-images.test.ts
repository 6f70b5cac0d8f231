import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import * as fc from 'fast-check';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { ZipFile } from 'yazl';
import { computeFingerprint, NearDuplicateIndex } from '../../../../main/features/images/importing/duplicates.ts';
import { readImageBatches } from '../../../../main/features/images/importing/read-images.ts';
import { decodeImage, IMAGE_SIDE } from '../../../../main/features/images/recognition/decode.ts';
import { drawDirectory, drawImage } from '../../../support/synthetic-images.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';

async function readAllImages(inputPath: string) {
  const skipped: Record<string, string> = {};
  const toRelativePath = (origin: string) =>
    path.relative(path.dirname(inputPath), origin).replace(/^nightjar-test-\w+\//, '');
  const onSkipped = (origin: string, reason: string) => void (skipped[toRelativePath(origin)] = reason);
  const images = (
    await Array.fromAsync(readImageBatches([{ path: inputPath, name: inputPath }], { onSkipped }))
  ).flat();
  return { images, origins: images.map(({ origin }) => toRelativePath(origin)), skipped };
}

const createPng = (seed: number) => drawImage('discs', seed).png().toBuffer();

test('detects images by content in directories and zip archives, and reports every skipped file', async () => {
  const directory = scratchDirectory();
  for (const format of ['jpeg', 'gif', 'webp', 'tiff'] as const) {
    fs.writeFileSync(path.join(directory, `${format}.dat`), await drawImage('dots', 1).toFormat(format).toBuffer());
  }
  const zip = new ZipFile();
  zip.addBuffer(await createPng(1), 'inner/one.png');
  zip.addBuffer(Buffer.from('words'), 'notes.txt');
  zip.end();
  await pipeline(zip.outputStream, fs.createWriteStream(path.join(directory, 'seized.zip')));
  fs.writeFileSync(
    path.join(directory, 'drawing.png'),
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
  );
  const oversizedJpeg = await drawImage('dots', 1).jpeg().toBuffer();
  oversizedJpeg.writeUInt32BE(0x30003000, oversizedJpeg.indexOf(Buffer.from('ffc0', 'hex')) + 5);
  fs.writeFileSync(path.join(directory, 'huge.jpg'), oversizedJpeg);

  const { origins, skipped } = await readAllImages(directory);
  expect(origins).toEqual(['gif.dat', 'jpeg.dat', 'seized.zip/inner/one.png', 'tiff.dat', 'webp.dat']);
  expect(skipped).toEqual({
    'drawing.png': expect.stringContaining('not a JPEG'),
    'huge.jpg': 'it has over 50 million pixels',
    'seized.zip/notes.txt': expect.stringContaining('not a JPEG'),
  });
});

test('reads the inline and local images of a saved page without network requests', async () => {
  let requestCount = 0;
  const server = http.createServer((_, response) => response.end(String(requestCount++))).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const parentDirectory = await drawDirectory(scratchDirectory(), ['dots'], 1);
  const directory = path.join(parentDirectory, 'saved');
  await drawDirectory(path.join(directory, 'shop & co_files'), ['discs'], 2);
  fs.symlinkSync(path.join(parentDirectory, 'dots-0.png'), path.join(directory, 'link.png'));
  const sources = [
    'shop%20&amp;%20co_files/discs-1.png?size=2',
    `data:image/png;base64,${(await createPng(7)).toString('base64')}`,
    `http://127.0.0.1:${server.address().port}/remote.png`,
    '../dots-0.png',
    '..%2Fdots-0.png',
    path.join(parentDirectory, 'dots-0.png'),
    'link.png',
  ];
  fs.writeFileSync(
    path.join(directory, 'shop.html'),
    sources.map((source) => `<IMG alt=">" src="${source}">`).join(''),
  );

  const { origins, skipped } = await readAllImages(path.join(directory, 'shop.html'));
  expect(origins).toEqual(['shop.html/inline image 1', path.join('shop & co_files', 'discs-1.png')]);
  expect([skipped, requestCount]).toEqual([{ 'shop.html': 'it links to 5 images outside its folder' }, 0]);
});

test('extracts MHTML images unchanged', async () => {
  const pngBytes = await createPng(1);
  const lines = [
    ...['MIME-Version: 1.0', 'Content-Type: multipart/related; type="text/html"; boundary="cut"', ''],
    ...['--cut', 'Content-Type: text/html', '', '<img src="https://shop.example/a.png">'],
    ...[
      '--cut',
      'Content-Type: image/png',
      'Content-Transfer-Encoding: base64',
      'Content-Location: https://shop.example/a.png',
      '',
    ],
    ...[...pngBytes.toString('base64').match(/.{1,76}/g), '--cut--'],
  ];
  const { images } = await readAllImages(writeTempFile('shop.mhtml', lines.join('\r\n')));
  expect(images.map(({ bytes }) => bytes.equals(pngBytes))).toEqual([true]);
});

test('decodes greyscale, 16-bit, transparent and EXIF-rotated images to upright RGB', async () => {
  const createSolidImage = (channels, background) => sharp({ create: { width: 30, height: 20, channels, background } });
  const files = await Promise.all([
    createSolidImage(3, '#808080').toColourspace('b-w').png().toBuffer(),
    createSolidImage(3, '#808080').toColourspace('rgb16').png().toBuffer(),
    createSolidImage(4, '#00000000').png().toBuffer(),
    createSolidImage(3, '#808080').withMetadata({ orientation: 6 }).jpeg().toBuffer(),
  ]);
  const actual = (await Promise.all(files.map(decodeImage))).map(({ pixels, width }) => [
    pixels.length / IMAGE_SIDE ** 2,
    pixels[0],
    width,
  ]);
  expect(actual).toEqual([
    [3, 128, 30],
    [3, 128, 30],
    [3, 255, 30],
    [3, 128, 20],
  ]);
});

test('a corrupt image either decodes completely or fails with a known message', async () => {
  const originals = await Promise.all(
    ['jpeg', 'png', 'webp', 'gif'].map((format) => drawImage('rings', 1).toFormat(format).toBuffer()),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...originals),
    fc.nat(400),
    fc.nat(255),
    fc.nat(3000),
    async (original, offset, byte, truncatedByteCount) => {
      const bytes = Buffer.from(
        original.subarray(0, original.length - (truncatedByteCount % 2 ? truncatedByteCount : 0)),
      );
      bytes[offset] = byte;
      const outcome = await decodeImage(bytes).then(
        ({ pixels }) => `${pixels.length / IMAGE_SIDE ** 2} channels`,
        ({ message }) => message,
      );
      expect(outcome).toMatch(/^(3 channels|it is (not a JPEG|cut short)|it has over)/);
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test('a resized or recompressed copy is a near duplicate, and a similar image is not', async () => {
  const fingerprintImage = async (image) => computeFingerprint((await decodeImage(await image.toBuffer())).pixels);
  const actual = new NearDuplicateIndex();
  for (let seed = 0; seed < 12; seed++) actual.add(seed, await fingerprintImage(drawImage('discs', seed).png()));
  const original = await createPng(5);
  const copies = [
    sharp(original).jpeg({ quality: 60 }),
    sharp(original).resize(90).webp(),
    sharp(original).resize(400).png(),
  ];
  const others = [drawImage('discs', 12).png(), drawImage('discs', 5, 120).png(), drawImage('rings', 5).png()];
  const matchedIds = await Promise.all(
    [...copies, ...others].map(async (image) => actual.find(await fingerprintImage(image))),
  );
  expect(matchedIds).toEqual([5, 5, 5, undefined, undefined, undefined]);
});
