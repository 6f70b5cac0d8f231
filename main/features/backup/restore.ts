import fs from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import type { Entry } from 'yauzl';
import { type OpenArchive, openArchive } from '../../ingest/zip.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { fsyncFile } from '../../platform/replace-file.ts';
import { formatError } from '../../shared/errors.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { openDatabase } from '../../storage/database.ts';
import { DATABASE_FILENAME, getDatabasePath } from '../../storage/workspace.ts';
import { BACKUP_VERSION, hashStream, type Manifest, MANIFEST_FILENAME, manifestSchema } from './manifest.ts';

/** yauzl rejects entry names that escape the directory. */
async function extractAndVerify(
  { zip, files, expandedBytes }: OpenArchive,
  directory: string,
  jobContext: JobContext,
): Promise<void> {
  const openEntry = promisify<Entry, Readable>(zip.openReadStream.bind(zip));
  const entry = files.find(({ fileName }) => fileName === MANIFEST_FILENAME);
  if (!entry) throw new Error('it is not a Nightjar backup');
  const manifest = manifestSchema.safeParse(await json(await openEntry(entry)).catch(() => null)).data;
  if (!manifest) throw new Error('its list of files is damaged');
  if (manifest.version > BACKUP_VERSION)
    throw new Error('it was made by a newer Nightjar. Update Nightjar to restore it');
  const actualHashes: Manifest['sha256'] = {};
  let extractedBytes = 0;
  const reportBytes = (bytes: number): void =>
    jobContext.onProgress?.({ stage: 'Unpacking', fraction: (extractedBytes += bytes) / expandedBytes });
  for (const file of files.filter((other) => other !== entry)) {
    const targetPath = path.join(directory, file.fileName);
    await fs.promises.mkdir(path.dirname(targetPath), { recursive: true, mode: 0o700 });
    const bytes = hashStream(await openEntry(file), file.fileName, actualHashes, reportBytes);
    await pipeline(bytes, fs.createWriteStream(targetPath, { mode: 0o600 }), { signal: jobContext.signal });
    await fsyncFile(targetPath);
  }
  const names = [DATABASE_FILENAME, ...Object.keys({ ...manifest.sha256, ...actualHashes })];
  const damaged = names.find((name) => !actualHashes[name] || actualHashes[name] !== manifest.sha256[name]);
  if (damaged) throw new Error(`its copy of ${damaged} is missing or damaged`);
}

/** Runs migrations, and records the restore in the audit log. */
function finalizeDatabase(temporaryDirectory: string, backupName: string): void {
  const db = openDatabase(getDatabasePath(temporaryDirectory));
  using cleanup = new DisposableStack();
  cleanup.defer(() => db.close());
  runAuditedAction(
    db,
    { kind: 'workspace.restore', summary: `Restored the workspace from ${backupName}`, undoable: false },
    () => {},
  );
}

/** Restores atomically into a new or empty directory. It never overwrites files. */
export async function restoreBackup(file: string, targetDirectory: string, jobContext: JobContext = {}): Promise<void> {
  const directory = path.resolve(targetDirectory);
  if (fs.existsSync(directory) && fs.readdirSync(directory).length > 0)
    throw new Error(`${directory} is not empty, and a restore overwrites nothing: name a new folder`);
  await fs.promises.mkdir(path.dirname(directory), { recursive: true, mode: 0o700 });
  const temporaryDirectory = await fs.promises.mkdtemp(`${directory}.part-`);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.promises.rm(temporaryDirectory, { recursive: true, force: true }));
  try {
    const archive = await openArchive({ path: file, name: file, size: (await fs.promises.stat(file)).size });
    await extractAndVerify(archive, temporaryDirectory, jobContext).finally(() => archive.zip.close());
    finalizeDatabase(temporaryDirectory, path.basename(file));
    if (fs.existsSync(directory)) await fs.promises.rmdir(directory);
    await fs.promises.rename(temporaryDirectory, directory);
  } catch (error) {
    throw new Error(`Cannot restore ${path.basename(file)}: ${formatError(error)}`, { cause: error });
  }
}
