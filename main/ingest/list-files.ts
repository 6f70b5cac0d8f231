import fs from 'node:fs';
import path from 'node:path';
import { LIMITS } from './limits.ts';
import type { Source } from './reader.ts';

export interface ListedFile extends Source {
  /** The directory or archive that the user named. Undefined if they named the file itself. */
  containerPath?: string;
}

export const compareFileNames: (a: string, b: string) => number = new Intl.Collator('en', { numeric: true }).compare;

async function* walkDirectory(directory: string): AsyncGenerator<string> {
  const entries = await fs.promises.readdir(directory, { withFileTypes: true });
  for (const entry of entries
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => compareFileNames(a.name, b.name))) {
    // Symbolic links to directories are not followed, because they can form a cycle.
    if (entry.isDirectory()) yield* walkDirectory(path.join(directory, entry.name));
    else yield path.join(directory, entry.name);
  }
}

/** Returns the file itself, or every file under a directory. */
export async function listInputFiles(inputPath: string): Promise<ListedFile[]> {
  if (!fs.existsSync(inputPath) || !fs.statSync(inputPath).isDirectory()) return [{ path: inputPath, name: inputPath }];
  const files: ListedFile[] = [];
  for await (const file of walkDirectory(inputPath)) {
    if (files.push({ path: file, name: file, containerPath: inputPath }) > LIMITS.archiveEntries) {
      throw new Error(`${inputPath}: it holds more than ${LIMITS.archiveEntries} files`);
    }
  }
  return files;
}
