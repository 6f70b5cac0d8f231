import fs from 'node:fs';
import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import type { JobContext } from '../platform/job-context.ts';
import { formatError } from '../shared/errors.ts';
import { LIMITS } from './limits.ts';
import type { Input, Source } from './reader.ts';

const HEAD_BYTES = 1 << 16;
const CHUNK_BYTES = 1 << 20;

export interface StreamOptions extends JobContext {
  /** Called if compressed data is truncated or corrupt. If it is set, the stream ends there instead of throwing. */
  onCorruption?: (warning: string) => void;
}

function detectCompression(magic: Buffer): Input['compression'] {
  if (magic.readUInt16BE() === 0x1f8b) return 'gzip';
  const word = magic.readUInt32LE();
  const isSkippableFrame = word >>> 4 === 0x184d2a5;
  return word === 0xfd2fb528 || isSkippableFrame ? 'zstd' : 'none';
}

async function* decompressZstd(file: fs.ReadStream, fileSize: number, chunkSize: number): AsyncGenerator<Buffer> {
  const decompressor = zlib.createZstdDecompress({ chunkSize });
  yield* pipeline(file, decompressor, () => {});
  // The stream ends without an error at a frame whose magic number is corrupt.
  if (decompressor.bytesWritten < fileSize) throw new Error(`no zstd frame at offset ${decompressor.bytesWritten}`);
}

function decompressStream(file: fs.ReadStream, input: Input, chunkSize: number): AsyncIterable<Buffer> {
  if (input.compression === 'gzip') return pipeline(file, zlib.createGunzip({ chunkSize }), () => {});
  return input.compression === 'zstd' ? decompressZstd(file, input.size, chunkSize) : file;
}

/** Yields the decompressed content of a file. Reports progress, and throws if `options.signal` aborts. */
export async function* readChunks(
  input: Input,
  options: StreamOptions = {},
  chunkBytes: number = CHUNK_BYTES,
): AsyncGenerator<Buffer> {
  const file = fs.createReadStream(input.path, { highWaterMark: Math.min(chunkBytes, input.size + 1) });
  let outputBytes = 0;
  try {
    for await (const chunk of decompressStream(file, input, chunkBytes)) {
      outputBytes += chunk.length;
      if (options.signal?.aborted || exceedsExpansionLimit(outputBytes, file.bytesRead)) break;
      options.onProgress?.({ stage: `Reading ${input.name}`, fraction: Math.min(1, file.bytesRead / input.size) });
      yield chunk;
    }
  } catch (error) {
    if (input.compression === 'none' || (error as NodeJS.ErrnoException).syscall) throw error;
    const problem = `its ${input.compression} data is cut short or damaged after ${outputBytes} bytes of content`;
    if (!options.onCorruption || outputBytes === 0) throw new Error(problem, { cause: error });
    options.onCorruption(`The rest of the file is lost: ${problem}.`);
  } finally {
    file.destroy();
  }
  options.signal?.throwIfAborted();
  if (exceedsExpansionLimit(outputBytes, file.bytesRead)) throw new Error(EXPANSION_LIMIT_MESSAGE);
}

/** An upper estimate of a file's row count, so that a small file does not allocate full-size buffers. */
export function estimateRowCapacity({ size }: Input, maxRowCount: number): number {
  return Math.min(maxRowCount, Math.max(1024, Math.ceil(size / 2)));
}

export const EXPANSION_LIMIT_MESSAGE = `it expands to more than ${LIMITS.expansionRatio} times its size; unpack it yourself if that is right`;

export function exceedsExpansionLimit(expandedBytes: number, compressedBytes: number): boolean {
  return expandedBytes > Math.max(LIMITS.freeExpansionBytes, compressedBytes * LIMITS.expansionRatio);
}

async function readHead(input: Input): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of readChunks(input, { onCorruption: () => {} }, HEAD_BYTES)) {
    chunks.push(chunk);
    if ((length += chunk.length) >= HEAD_BYTES) break;
  }
  return Buffer.concat(chunks);
}

const FILE_ERROR_MESSAGES: Partial<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EACCES: 'permission to read it was denied',
};

function throwReadableFileError(error: NodeJS.ErrnoException): never {
  const message = FILE_ERROR_MESSAGES[error.code ?? ''];
  throw message ? new Error(message, { cause: error }) : error;
}

export async function openInput(path: string, name: string): Promise<Input> {
  const stats = await fs.promises.stat(path).catch(throwReadableFileError);
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
  const file = await fs.promises.open(path).catch(throwReadableFileError);
  const { buffer: magic } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
  const input: Input = { path, name, size: stats.size, compression: detectCompression(magic), head: magic };
  return { ...input, head: await readHead(input) };
}

/** Opens a file for `callback`, and prefixes any error message with the file's name. */
export async function withInput<Result>(
  file: string | Source,
  { signal }: JobContext,
  callback: (input: Input) => Promise<Result>,
): Promise<Result> {
  const source = typeof file === 'string' ? { path: file, name: file } : file;
  try {
    return await callback({ ...source, ...(await openInput(source.path, source.name)) });
  } catch (error) {
    signal?.throwIfAborted();
    throw new Error(`${source.name}: ${formatError(error)}`, { cause: error });
  }
}
