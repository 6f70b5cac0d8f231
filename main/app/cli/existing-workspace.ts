import fs from 'node:fs';
import { getDatabasePath, withWorkspace, type Workspace } from '../../storage/workspace.ts';

/** Throws if there is no workspace, so that a mistyped path does not create one. */
export function withExistingWorkspace<Result>(
  directory: string,
  callback: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  if (!fs.existsSync(getDatabasePath(directory)))
    throw new Error(`There is no workspace in ${directory}: import a file to make one`);
  return withWorkspace(directory, callback);
}
