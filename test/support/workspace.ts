import { onTestFinished } from 'vitest';
import { openWorkspace } from '../../main/storage/workspace.ts';
import { scratchDirectory } from './temp-files.ts';

/** Opens a workspace, by default in a new temporary directory, and closes it when the current test finishes. */
export function openTempWorkspace(directory = scratchDirectory()) {
  const workspace = openWorkspace(directory);
  onTestFinished(() => workspace.close());
  return workspace;
}
