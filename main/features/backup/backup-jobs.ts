import path from 'node:path';
import type { JobContext } from '../../platform/job-context.ts';
import { formatError } from '../../shared/errors.ts';
import { formatBytes, pluralize } from '../../shared/format/format.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { restoreBackup } from './restore.ts';
import { writeBackup } from './write-backup.ts';

interface BackupInput {
  workspace: string;
  file: string;
}

/** Writes a backup, and records it in the audit log. */
export async function saveBackup(
  workspace: Workspace,
  file: string,
  jobContext: JobContext,
): Promise<{ summary: string }> {
  const { fileCount, bytes, missing } = await writeBackup(workspace, file, jobContext);
  const summary = `Backed up ${pluralize(fileCount, 'file')}, ${formatBytes(bytes)}, to ${path.basename(file)}`;
  if (missing.length > 0) {
    const remainder = missing.length > 3 ? ` and ${missing.length - 3} more` : '';
    jobContext.onWarning?.(`The workspace had already lost ${missing.slice(0, 3).join(', ')}${remainder}`);
  }
  try {
    runAuditedAction(workspace.db, { kind: 'workspace.backUp', summary, undoable: false }, () => {});
  } catch (error) {
    // A full disk is when a backup is needed most.
    jobContext.onWarning?.(`The backup is whole, but is not in the history: ${formatError(error)}`);
  }
  return { summary };
}

export function runBackup({ workspace, file }: BackupInput, jobContext: JobContext): ReturnType<typeof saveBackup> {
  return withWorkspace(workspace, (opened) => saveBackup(opened, file, jobContext));
}

export function runRestore({ workspace, file }: BackupInput, jobContext: JobContext): Promise<void> {
  return restoreBackup(file, workspace, jobContext);
}
