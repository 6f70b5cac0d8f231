import { createHash } from 'node:crypto';
import { z } from 'zod';
import { defineRecord } from '../../shared/stored-schema.ts';

export const MANIFEST_FILENAME = 'nightjar-backup.json';
export const BACKUP_VERSION = 1;

/** The last entry of a backup's zip. Every other entry is a file of the workspace, under its own name. */
export interface Manifest {
  version: number;
  /** The workspace's path when it was backed up. */
  directory: string;
  sha256: Record<string, string>;
}

export const manifestSchema = defineRecord<Manifest>({
  version: ['version', z.int()],
  directory: ['folder', z.string()],
  sha256: ['sha256', z.record(z.string(), z.string())],
});

/** Yields the chunks unchanged, and then stores their SHA-256 in `hashes[name]`. */
export async function* hashStream(
  bytes: AsyncIterable<Buffer>,
  name: string,
  hashes: Manifest['sha256'],
  onBytes: (count: number) => void,
): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  for await (const chunk of bytes) {
    hash.update(chunk);
    onBytes(chunk.length);
    yield chunk;
  }
  hashes[name] = hash.digest('hex');
}
