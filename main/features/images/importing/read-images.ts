import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { detectImageFormat, NOT_AN_IMAGE } from '../../../ingest/image-formats.ts';
import { openInput } from '../../../ingest/input.ts';
import { listInputFiles } from '../../../ingest/list-files.ts';
import type { Source } from '../../../ingest/reader.ts';
import { isZip, unpackArchive } from '../../../ingest/zip.ts';
import type { JobContext } from '../../../platform/job-context.ts';
import { formatError } from '../../../shared/errors.ts';
import { formatBytes, pluralize } from '../../../shared/format/format.ts';
import { type DecodedImage, decodeImage, IMAGE_LIMITS } from '../recognition/decode.ts';
import { getPageReader } from './saved-pages.ts';

export interface ImageFile {
  /** The source path, which may continue into an archive or a saved page. */
  origin: string;
  bytes: Buffer;
}

export interface ImageReadOptions extends JobContext {
  /** Called for each input that yields no image. */
  onSkipped(origin: string, reason: string): void;
  /** Parent directory for unpacked archives. Defaults to the system's temporary directory. */
  scratchDirectory?: string;
}

const DECODE_BATCH_SIZE = 8;

/** False if `file` exists and resolves, through symbolic links, to a path outside `directory`. */
function isInsideDirectory(directory: string, file: string): boolean {
  return !fs.existsSync(file) || fs.realpathSync(file).startsWith(fs.realpathSync(directory) + path.sep);
}

async function* readArchiveImages(
  archive: Source & { size: number },
  options: ImageReadOptions,
): AsyncGenerator<ImageFile> {
  const unpackDirectory = await fs.promises.mkdtemp(path.join(options.scratchDirectory ?? os.tmpdir(), 'nightjar-'));
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.promises.rm(unpackDirectory, { recursive: true, force: true }));
  const members = await unpackArchive(archive, unpackDirectory, { signal: options.signal });
  for (const member of members) yield* readFileImages(member, options, { isArchiveMember: true });
}

interface FileContext {
  isArchiveMember?: boolean;
  /** Receives each file that a page links to. Omitted within a directory or archive, whose files are listed anyway. */
  onLinkedFile?(file: Source): void;
}

async function* readFileImages(
  file: Source,
  options: ImageReadOptions,
  { isArchiveMember, onLinkedFile }: FileContext,
): AsyncGenerator<ImageFile> {
  try {
    const input = await openInput(file.path, file.name);
    if (isZip(input)) {
      if (isArchiveMember) throw new Error('it is an archive within an archive; unpack it yourself');
      return yield* readArchiveImages(input, options);
    }
    const isImage = input.compression === 'none' && detectImageFormat(input.head);
    const readPage = isImage ? undefined : getPageReader(file.name);
    if (!isImage && !readPage) throw new Error(NOT_AN_IMAGE);
    if (input.size > IMAGE_LIMITS.bytes) throw new Error(`it is over ${formatBytes(IMAGE_LIMITS.bytes)}`);
    const bytes = await fs.promises.readFile(file.path);
    if (!readPage) return yield { origin: file.name, bytes };
    const { embedded, relativePaths, externalLinkCount } = await readPage(bytes);
    for (const image of embedded) yield { origin: `${file.name}/${image.name}`, bytes: image.bytes };
    const directory = path.dirname(file.path);
    const linkedPaths = onLinkedFile ? relativePaths.map((link) => path.join(directory, link)) : [];
    const localPaths = linkedPaths.filter((link) => isInsideDirectory(directory, link));
    for (const link of localPaths) onLinkedFile?.({ path: link, name: link });
    const externalCount = externalLinkCount + linkedPaths.length - localPaths.length;
    if (externalCount > 0)
      options.onSkipped(file.name, `it links to ${pluralize(externalCount, 'image')} outside its folder`);
  } catch (error) {
    options.signal?.throwIfAborted();
    options.onSkipped(file.name, formatError(error));
  }
}

async function* readImageFiles(sources: Source[], options: ImageReadOptions): AsyncGenerator<ImageFile> {
  const files: Source[] = [];
  for (const source of sources) {
    if (!fs.existsSync(source.path)) throw new Error(`${source.name}: there is no such file or folder`);
    for (const file of await listInputFiles(source.path)) files.push(file.containerPath ? file : source);
  }
  const explicitSources = new Set(sources);
  const visitedPaths = new Set<string>();
  for (const [index, file] of files.entries()) {
    options.signal?.throwIfAborted();
    options.onProgress?.({ stage: 'Reading images', fraction: index / files.length });
    if (visitedPaths.has(path.resolve(file.path))) continue;
    visitedPaths.add(path.resolve(file.path));
    yield* readFileImages(file, options, {
      onLinkedFile: explicitSources.has(file) ? (link) => files.push(link) : undefined,
    });
  }
}

/** Yields batches of decoded images from files, directories, zip archives and saved pages. Never uses the network. */
export async function* readImageBatches(
  sources: Source[],
  options: ImageReadOptions,
): AsyncGenerator<(ImageFile & DecodedImage)[]> {
  const decodeOrSkip = (imageFile: ImageFile): Promise<(ImageFile & DecodedImage)[]> =>
    decodeImage(imageFile.bytes).then(
      (image) => [{ ...imageFile, ...image }],
      (error: unknown) => (options.onSkipped(imageFile.origin, formatError(error)), []),
    );
  const pendingDecodes: ReturnType<typeof decodeOrSkip>[] = [];
  const takeBatch = async (): ReturnType<typeof decodeOrSkip> =>
    (await Promise.all(pendingDecodes.splice(0, DECODE_BATCH_SIZE))).flat();
  let imageCount = 0;
  for await (const imageFile of readImageFiles(sources, options)) {
    if (++imageCount > IMAGE_LIMITS.images)
      throw new Error(`there are more than ${pluralize(IMAGE_LIMITS.images, 'image')}`);
    // Decode the next batch while the caller processes the current one.
    if (pendingDecodes.push(decodeOrSkip(imageFile)) === 2 * DECODE_BATCH_SIZE) yield takeBatch();
  }
  while (pendingDecodes.length > 0) yield takeBatch();
}
