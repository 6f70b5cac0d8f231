import fs from 'node:fs';
import path from 'node:path';
import { fsyncFile } from '../platform/replace-file.ts';
import { computeFileSha256 } from '../platform/sha256.ts';
import { Staging } from './staging.ts';
import { ensureSubdirectory, type Workspace } from './workspace.ts';

/** Copies a file into `subdirectory`, named by its SHA-256. The returned `file` is relative to the workspace. */
export async function storeFileByHash(
  workspace: Workspace,
  subdirectory: string,
  sourcePath: string,
): Promise<{ file: string; sha256: string }> {
  using staging = new Staging(workspace);
  const temporaryPath = path.join(staging.directory, 'copy');
  await fs.promises.copyFile(sourcePath, temporaryPath);
  await fs.promises.chmod(temporaryPath, 0o600);
  await fsyncFile(temporaryPath);
  const sha256 = await computeFileSha256(temporaryPath);
  await fs.promises.rename(temporaryPath, path.join(ensureSubdirectory(workspace, subdirectory), sha256));
  return { file: `${subdirectory}/${sha256}`, sha256 };
}
