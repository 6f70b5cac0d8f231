import fs from 'node:fs';
import path from 'node:path';
import type { Database } from 'better-sqlite3';

/** Matches `transfers/<server>/<batch>`: the directory of files that a browser uploaded together. */
const UPLOAD_DIRECTORY = /(?:^|\/)(transfers\/\d+\/[^/]+)/g;

function getWorkspaceDirectory(db: Database): string {
  return path.dirname(path.resolve(db.name));
}

/** Resolves symbolic links in the longest prefix of `file` that exists. */
function resolveLinks(file: string): string {
  const parent = path.dirname(file);
  if (fs.existsSync(file)) return fs.realpathSync(file);
  return parent === file ? file : path.join(resolveLinks(parent), path.basename(file));
}

/** The path of `file` relative to `directory`, with forward slashes, or undefined if it lies outside. */
export function getPathWithin(directory: string, file: string): string | undefined {
  const relativePath = path.relative(resolveLinks(path.resolve(directory)), resolveLinks(path.resolve(file)));
  const segments = relativePath.split(path.sep);
  return segments[0] === '..' || path.isAbsolute(relativePath) ? undefined : segments.join('/');
}

/** A path as the database stores it: relative inside the workspace, so that it survives a move, and otherwise absolute. */
export function toStoredPath(db: Database, file: string): string {
  return getPathWithin(getWorkspaceDirectory(db), file) ?? path.resolve(file);
}

export function resolveStoredPath(db: Database, storedPath: string): string {
  return path.resolve(getWorkspaceDirectory(db), storedPath);
}

/**
 * Converts an absolute path that was stored before the workspace may have been moved or copied. An upload is looked
 * for in this workspace first. Any other missing file is looked for under each suffix of its path, by `size`.
 */
export function repairStoredPath(db: Database, file: string, size: number | null): string {
  const segments = file.split(/[\\/]/);
  const suffixes = segments.map((_, index) => segments.slice(index).join('/')).slice(1);
  const isInWorkspace = (suffix: string): boolean => {
    const uploadDirectory = /^transfers\/\d+\/[^/]+/.exec(suffix)?.[0];
    const candidate = resolveStoredPath(db, uploadDirectory ?? suffix);
    if (!fs.existsSync(candidate)) return false;
    return uploadDirectory !== undefined || (!fs.existsSync(file) && fs.statSync(candidate).size === size);
  };
  return suffixes.find(isInWorkspace) ?? getPathWithin(getWorkspaceDirectory(db), file) ?? file;
}

/** The upload directories that the database refers to, relative to the workspace. They are kept, and backed up whole. */
export function listReferencedUploads(db: Database): Set<string> {
  const paths = db
    .prepare<[], string>('SELECT path FROM sources WHERE path IS NOT NULL UNION SELECT path FROM unread_files')
    .pluck()
    .all();
  return new Set(
    paths.flatMap((file) => Array.from(file.replaceAll('\\', '/').matchAll(UPLOAD_DIRECTORY), (match) => match[1])),
  );
}

/** Shortens each path of an upload or download in `message` to the name that the user knows. */
export function stripTransferDirectories(workspaceDirectory: string, message: string): string {
  const prefix = RegExp.escape(path.join(workspaceDirectory, 'transfers', path.sep));
  return message.replaceAll(new RegExp(String.raw`${prefix}\d+[\\/][^\\/]+[\\/]`, 'g'), '');
}
