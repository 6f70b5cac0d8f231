import fs from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import type { Database } from '../../../storage/database.ts';
import { listReferencedUploads } from '../../../storage/stored-paths.ts';

/** Resolves `name` inside one transfer's directory. Throws on path traversal. */
function resolveTransferPath(
  root: string,
  id: string | null,
  name: string | null,
): { directory: string; file: string } {
  const directory = path.join(root, z.uuid().parse(id));
  const file = path.join(directory, name ?? '');
  if (!file.startsWith(directory + path.sep)) throw new Error(`"${name}" is not a file's name`);
  return { directory, file };
}

/**
 * Stores an upload; a duplicate name goes to a sibling directory of its batch. Returns the file's path or, for a file
 * of an uploaded directory, that directory's.
 */
export async function receiveUpload(root: string, query: URLSearchParams, request: IncomingMessage): Promise<string> {
  const requested = resolveTransferPath(root, query.get('batch'), query.get('name'));
  let { directory, file } = requested;
  for (let copyNumber = 2; fs.existsSync(file); copyNumber++) {
    directory = `${requested.directory}-${copyNumber}`;
    file = path.join(directory, path.relative(requested.directory, requested.file));
  }
  // Synchronous, so that a concurrent upload of the same name finds this one.
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const fd = fs.openSync(file, 'wx', 0o600);
  try {
    await pipeline(request, fs.createWriteStream(file, { fd }));
  } catch (error) {
    await fs.promises.rm(directory, { recursive: true, force: true });
    throw error;
  }
  return path.join(directory, path.relative(directory, file).split(path.sep)[0]);
}

/** Returns a path at which the API may write a file for the browser to download. */
export async function reserveDownload(root: string, query: URLSearchParams): Promise<string> {
  const { file } = resolveTransferPath(root, query.get('id'), query.get('name'));
  await fs.promises.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  return file;
}

export async function sendDownload(root: string, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const { directory, file } = resolveTransferPath(root, query.get('id'), query.get('name'));
  const { size } = await fs.promises.stat(file);
  response.writeHead(200, {
    'Content-Type': 'application/octet-stream',
    'Content-Disposition': 'attachment',
    'Content-Length': size,
  });
  await pipeline(fs.createReadStream(file), response);
  await fs.promises.rm(directory, { recursive: true });
}

const ABANDONED_AFTER_MS = 7 * 24 * 3_600_000;

/** Deletes this server's transfers, and those that other servers abandoned, except uploads that `db` refers to. */
export async function deleteStaleTransfers(root: string, db: Database): Promise<void> {
  const referenced = listReferencedUploads(db);
  for await (const entry of fs.promises.glob('*/*', { cwd: path.dirname(root) })) {
    const directory = path.join(root, '..', entry);
    const isStale =
      directory.startsWith(root + path.sep) || Date.now() - fs.statSync(directory).mtimeMs > ABANDONED_AFTER_MS;
    if (isStale && !referenced.has(`transfers/${entry.replaceAll(path.sep, '/')}`))
      await fs.promises.rm(directory, { recursive: true, force: true });
  }
}
