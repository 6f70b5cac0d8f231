import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { computeSha256 } from '../../platform/sha256.ts';
import type { FileCursor } from '../../shared/api/feeds.ts';
import { readChunks } from '../input.ts';
import type { Input } from '../reader.ts';

/** Much longer than any file header, since different files may have identical headers. */
const FINGERPRINT_BYTES = 1 << 14;
const CHUNK_BYTES = 1 << 20;

/** The read cursors of a feed. A file is identified by a hash of its first bytes, regardless of its name. */
export class CursorIndex {
  readonly #byFingerprint = new Map<string, FileCursor>();
  /** Cursor counts, keyed by the number of bytes that their fingerprint covers. */
  readonly #countsByHeadBytes = new Map<number, number>();
  #lastId = 0;

  constructor(cursors: FileCursor[]) {
    for (const cursor of cursors) {
      this.#updateIndex(cursor, 1);
      this.#lastId = Math.max(this.#lastId, cursor.id);
    }
  }

  findCursor({ head }: Input): FileCursor | undefined {
    const hash = createHash('sha256');
    let found: FileCursor | undefined = undefined;
    let hashedBytes = 0;
    for (const headBytes of Int32Array.from(this.#countsByHeadBytes.keys()).sort()) {
      if (headBytes > head.length) break;
      hash.update(head.subarray(hashedBytes, (hashedBytes = headBytes)));
      found = this.#byFingerprint.get(hash.copy().digest('hex')) ?? found;
    }
    return found;
  }

  /** `findCursor` returns the new cursor only after `advanceCursor` has been called on it. */
  createCursor({ name }: Input): FileCursor {
    const initialState = { offset: 0, lines: 0, records: 0, stamp: null, chain: null };
    return { id: ++this.#lastId, name, fingerprint: '', headBytes: 0, ...initialState };
  }

  advanceCursor(cursor: FileCursor, { name, head }: Input, offset: number): void {
    Object.assign(cursor, { name, offset });
    const headBytes = Math.min(offset, head.length, FINGERPRINT_BYTES);
    if (headBytes <= cursor.headBytes) return;
    if (cursor.headBytes > 0) this.#updateIndex(cursor, -1);
    const fingerprint = computeSha256(head.subarray(0, headBytes));
    this.#updateIndex(Object.assign(cursor, { headBytes, fingerprint }), 1);
  }

  #updateIndex(cursor: FileCursor, delta: 1 | -1): void {
    const count = (this.#countsByHeadBytes.get(cursor.headBytes) ?? 0) + delta;
    if (count > 0) this.#countsByHeadBytes.set(cursor.headBytes, count);
    else this.#countsByHeadBytes.delete(cursor.headBytes);
    if (delta > 0) this.#byFingerprint.set(cursor.fingerprint, cursor);
    else this.#byFingerprint.delete(cursor.fingerprint);
  }
}

async function* readUncompressedTail({ path, head, size }: Input, offset: number): AsyncGenerator<Buffer> {
  const file = await fs.promises.open(path);
  const readRange = async (position: number, length: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => file.close());
  for (let chunkOffset = offset; chunkOffset < size;) {
    const chunk = await readRange(chunkOffset, Math.min(CHUNK_BYTES, size - chunkOffset));
    // Stop if log rotation replaced the file, or a ring buffer started to overwrite it.
    if (chunk.length === 0 || !head.equals(await readRange(0, head.length))) return;
    yield chunk;
    chunkOffset += chunk.length;
  }
}

/** Yields the decompressed content from `offset` to the file's size at the time it was opened. */
export async function* readFileTail(
  input: Input,
  offset: number,
  onCorruption?: (warning: string) => void,
): AsyncGenerator<Buffer> {
  if (input.compression === 'none') return yield* readUncompressedTail(input, offset);
  // Bytes after a short head were written after the file was opened, and the fingerprint would not cover them.
  if (input.head.length < FINGERPRINT_BYTES && offset < input.head.length) yield input.head.subarray(offset);
  let chunkOffset = 0;
  for await (const chunk of readChunks(input, { onCorruption })) {
    if (input.head.length >= FINGERPRINT_BYTES && chunkOffset + chunk.length > offset)
      yield chunk.subarray(Math.max(0, offset - chunkOffset));
    chunkOffset += chunk.length;
  }
}
