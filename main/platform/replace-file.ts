import fs from 'node:fs';
import path from 'node:path';
import { assertReplaceableByCopy } from './output-file.ts';

export async function fsyncFile(file: string): Promise<void> {
  const handle = await fs.promises.open(file, 'r+');
  await handle.sync().finally(() => handle.close());
}

/** Atomic write: `write` fills a temporary file that is then renamed to `file`. On failure, `file` is unchanged. */
export async function replaceFile<Result>(
  file: string,
  write: (temporaryPath: string) => Promise<Result>,
): Promise<Result> {
  const existing = fs.statSync(file, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`${file} is a folder`);
  // A pipe or a device is written to, not replaced.
  if (existing && !existing.isFile()) return write(file);
  if (!fs.existsSync(path.dirname(file))) throw new Error(`there is no folder ${path.dirname(file)}`);
  const target = existing ? fs.realpathSync(file) : file;
  const temporaryPath = `${target}.${process.pid}.part`;
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.promises.rm(temporaryPath, { force: true }));
  const result = await write(temporaryPath);
  await fs.promises.rename(temporaryPath, target);
  return result;
}

export async function copyFileSafely(sourcePath: string, targetPath: string): Promise<void> {
  assertReplaceableByCopy(targetPath, sourcePath);
  await replaceFile(targetPath, (temporaryPath) => fs.promises.copyFile(sourcePath, temporaryPath));
}
