import fs from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../limits.ts';
import { compareFileNames } from '../list-files.ts';

export interface ListedFile {
  path: string;
  /** Inode, size and mtime: changes whenever the file does. */
  stamp: string;
  modifiedAt: number;
}

/**
 * Lists the non-empty files under `root`, oldest first, excluding hidden files and `excludedDirectory`. Follows
 * symbolic links, and visits each directory once.
 */
export function listFiles(
  root: string,
  excludedDirectory: string,
  onError: (file: string, error: unknown) => void,
): ListedFile[] {
  const files: ListedFile[] = [];
  const visitedDirectories = new Set([fs.realpathSync(excludedDirectory)]);
  const walkDirectory = (directory: string): void => {
    const realPath = fs.realpathSync(directory);
    if (visitedDirectories.has(realPath)) return;
    visitedDirectories.add(realPath);
    for (const name of fs.readdirSync(directory)) {
      if (name.startsWith('.') || files.length > LIMITS.archiveEntries) continue;
      const file = path.join(directory, name);
      try {
        const stats = fs.statSync(file, { throwIfNoEntry: false });
        if (stats?.isDirectory()) walkDirectory(file);
        else if (stats?.isFile() && stats.size > 0)
          files.push({ path: file, stamp: `${stats.ino} ${stats.size} ${stats.mtimeMs}`, modifiedAt: stats.mtimeMs });
      } catch (error) {
        onError(file, error);
      }
    }
  };
  try {
    walkDirectory(root);
  } catch (error) {
    onError(root, error);
  }
  if (files.length > LIMITS.archiveEntries) throw new Error(`${root} holds more than ${LIMITS.archiveEntries} files`);
  return files.sort((a, b) => a.modifiedAt - b.modifiedAt || compareFileNames(a.path, b.path));
}
