import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import Sqlite from 'better-sqlite3';
import { ZipFile } from 'yazl';
import type { JobContext } from '../../platform/job-context.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import { fsyncFile, replaceFile } from '../../platform/replace-file.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { listRecordFiles } from '../../storage/flow-records.ts';
import { listSegmentFiles, listSegments } from '../../storage/segments.ts';
import { getPathWithin, listReferencedUploads } from '../../storage/stored-paths.ts';
import { DATABASE_FILENAME, getDatabasePath, type Workspace } from '../../storage/workspace.ts';
import { BACKUP_VERSION, hashStream, type Manifest, MANIFEST_FILENAME, manifestSchema } from './manifest.ts';

export interface BackupSummary {
  fileCount: number;
  bytes: number;
  /** Flow files and uploads that the workspace itself had lost. */
  missing: string[];
}

const TEMPORARY_FILE = /^(staging\/|compacted\/|lost\+found\/|nightjar\.sqlite)|\.part$/;
const TRANSFERS = 'transfers/';

/** Paths are relative to the workspace, with forward slashes. A job may delete its own files during the scan. */
function listWorkspaceFiles(directory: string, prefix = ''): string[] {
  return fs.readdirSync(path.join(directory, prefix)).flatMap((entry) => {
    const name = prefix + entry;
    const stats = fs.statSync(path.join(directory, name), { throwIfNoEntry: false });
    if (stats?.isDirectory()) return TEMPORARY_FILE.test(`${name}/`) ? [] : listWorkspaceFiles(directory, `${name}/`);
    return stats?.isFile() && !TEMPORARY_FILE.test(name) ? name : [];
  });
}

/**
 * Opens every file and begins a read transaction, under the write lock. No file that this database state refers to can
 * have been deleted, and an open file stays readable after deletion. Returns the missing files.
 */
function openSnapshot({ db, directory }: Workspace, reader: Database, descriptors: Map<string, number>): string[] {
  return runTransaction(db, () => {
    const uploads = listReferencedUploads(reader.exec('BEGIN'));
    for (const name of listWorkspaceFiles(directory)) {
      const isTemporary = name.startsWith(TRANSFERS) && !uploads.has(name.split('/', 3).join('/'));
      if (!isTemporary) descriptors.set(name, fs.openSync(path.join(directory, name), 'r'));
    }
    const sourceFiles = reader.prepare<[string], string>('SELECT path FROM sources WHERE instr(path, ?) = 1').pluck();
    const isInArchive = (file: string): boolean =>
      file.includes('/') && (descriptors.has(path.posix.dirname(file)) || isInArchive(path.posix.dirname(file)));
    return [...listSegments(reader), ...listRecordFiles(reader)]
      .flatMap(listSegmentFiles)
      .concat(sourceFiles.all(TRANSFERS).filter((file) => !isInArchive(file)))
      .filter((file) => !descriptors.has(file));
  });
}

async function writeZip(
  file: string,
  directory: string,
  descriptors: Map<string, number>,
  jobContext: JobContext,
): Promise<number> {
  const zip = new ZipFile();
  const output = fs.createWriteStream(file, { mode: 0o600 });
  const fail = (error: Error): void => void output.destroy(error);
  const manifest: Manifest = { version: BACKUP_VERSION, directory, sha256: {} };
  const totalBytes = [...descriptors.values()].reduce((sum, fd) => sum + fs.fstatSync(fd).size, 0);
  let copiedBytes = 0;
  const reportBytes = (bytes: number): void =>
    jobContext.onProgress?.({ stage: 'Copying files', fraction: (copiedBytes += bytes) / totalBytes });
  for (const [name, fd] of descriptors) {
    // Uncompressed, so that a backup is as fast as a copy.
    zip.addReadStreamLazy(name, { size: fs.fstatSync(fd).size, compress: false, mode: 0o100600 }, (callback) => {
      const bytes = fs.createReadStream('', { fd, autoClose: false, highWaterMark: 1 << 20 });
      callback(
        null,
        Readable.from(hashStream(bytes.iterator({ destroyOnReturn: false }), name, manifest.sha256, reportBytes)).on(
          'error',
          fail,
        ),
      );
    });
  }
  zip.addReadStreamLazy(MANIFEST_FILENAME, (callback) =>
    callback(null, Readable.from([Buffer.from(encodeJson(manifestSchema, manifest))])),
  );
  zip.on('error', fail).end();
  await pipeline(zip.outputStream, output, { signal: jobContext.signal });
  if (fs.statSync(file).isFile()) await fsyncFile(file);
  return totalBytes;
}

/** Writes a consistent snapshot of the workspace to a zip file, without blocking other work. */
export async function writeBackup(
  workspace: Workspace,
  file: string,
  jobContext: JobContext = {},
): Promise<BackupSummary> {
  const pathInWorkspace = getPathWithin(workspace.directory, file);
  if (pathInWorkspace !== undefined && !pathInWorkspace.startsWith(TRANSFERS))
    throw new Error('A backup inside the workspace would be lost with it: choose another folder');
  assertReplaceable(file, 'backup');
  return replaceFile(file, async (temporaryPath) => {
    const databaseCopy = `${temporaryPath}.sqlite`;
    const reader = new Sqlite(getDatabasePath(workspace.directory), { readonly: true });
    const descriptors = new Map<string, number>();
    using cleanup = new DisposableStack();
    cleanup.defer(() => {
      reader.close();
      for (const fd of descriptors.values()) fs.closeSync(fd);
      fs.rmSync(databaseCopy, { force: true });
    });
    const missing = openSnapshot(workspace, reader, descriptors);
    jobContext.onProgress?.({ stage: 'Copying the database' });
    descriptors.set(DATABASE_FILENAME, fs.openSync(databaseCopy, 'w+', 0o600));
    await reader.backup(databaseCopy);
    reader.close();
    return {
      fileCount: descriptors.size,
      bytes: await writeZip(temporaryPath, workspace.directory, descriptors, jobContext),
      missing,
    };
  });
}
