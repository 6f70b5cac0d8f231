import fs from 'node:fs';
import type { Workspace } from '../../storage/workspace.ts';

export function findRestoreDirectory(directory: string): string {
  const stem = `${directory.replace(/-restored(-\d+)?$/, '')}-restored`;
  let candidate = stem;
  for (let suffix = 2; fs.existsSync(candidate); suffix++) candidate = `${stem}-${suffix}`;
  return candidate;
}

export function readBackupStatus(workspace: Workspace): { folder: string; lastAt: number | null } {
  const last = workspace.db.prepare<[], number | null>("SELECT max(at) FROM audit WHERE kind = 'workspace.backUp'");
  return { folder: workspace.directory, lastAt: last.pluck().get() ?? null };
}
