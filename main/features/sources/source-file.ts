import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { openInput } from '../../ingest/input.ts';
import type { Source } from '../../ingest/reader.ts';
import { getEntryPath } from '../../platform/paths.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import type { NewSource } from '../../storage/sources.ts';

/** Below this, a thread takes longer to start than the hash. */
const LARGE_BYTES = 1 << 27;

async function hashOnThread(file: string, signal?: AbortSignal): Promise<string> {
  const thread = new Worker(getEntryPath('features/sources/hashing-thread'), { workerData: file });
  const [sha256] = (await once(thread, 'message', { signal }).finally(() => thread.terminate())) as [string];
  return sha256;
}

/** The path, size and hash of a file, and the hashes of its related files. */
export async function describeFile(
  source: Source,
  signal?: AbortSignal,
): Promise<{ path: string; size: number; sha256: string } & Pick<NewSource, 'relatedLogs'>> {
  const { size } = await openInput(source.path, source.name);
  const sha256 = await (size < LARGE_BYTES ? computeFileSha256 : hashOnThread)(source.path, signal);
  const relatedLogs = await Promise.all(
    (source.relatedFiles ?? []).map(async (file) => ({
      name: path.basename(file.name),
      sha256: await computeFileSha256(file.path, signal),
    })),
  );
  // An archive member is unpacked to a temporary file. Its name, `<archive>/<member>`, refers to the archive.
  const isArchiveMember = source.name !== source.path && path.isAbsolute(source.name);
  return { path: path.resolve(isArchiveMember ? source.name : source.path), size, sha256, relatedLogs };
}
