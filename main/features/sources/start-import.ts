import path from 'node:path';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { runTransaction } from '../../storage/database.ts';
import { getSource } from '../../storage/sources.ts';
import { stripTransferDirectories, toStoredPath } from '../../storage/stored-paths.ts';
import type { Context } from '../api/index.ts';
import type { ImportInput } from './import-files.ts';
import type { ImportOutcome } from './import-outcome.ts';
import { importFilesJob, isAuxiliaryLog } from './jobs.ts';
import { deleteUnreadFiles, readUnreadFiles, saveUnreadFile } from './unread-files.ts';

/** Recorded when an import starts and removed when it ends, so that a crash leaves a visible entry. */
const INTERRUPTED_MESSAGE =
  'The import was interrupted, and nothing of the file that it was reading was kept. Import it again';

/** Throws if any file failed, or if nothing new was imported. */
function assertImportSucceeded(outcomes: ImportOutcome[]): void {
  const failures = outcomes.flatMap((outcome) =>
    outcome.state === 'failed' ? outcome.cause.replace(outcome.name, () => path.basename(outcome.name)) : [],
  );
  if (failures.length > 0)
    throw new Error(
      failures.slice(0, 3).join(' · ') + (failures.length > 3 ? ` · and ${failures.length - 3} more` : ''),
    );
  if (outcomes.some((outcome) => outcome.state === 'imported')) return;
  const known = outcomes.flatMap((outcome) => (outcome.state === 'known' ? outcome.knownAs : []));
  throw new Error(
    known.length > 0 ? `Already imported, as ${known.slice(0, 3).join(', ')}` : 'Nothing there holds flows',
  );
}

export function startImport({ jobs, workspace }: Context, input: Omit<ImportInput, 'workspace'>): { jobId: number } {
  const description = input.paths.length === 1 ? path.basename(input.paths[0]) : `${input.paths.length} files`;
  let failedPaths = new Set<string>();
  const isResolved = (): boolean =>
    failedPaths.size > 0 &&
    !readUnreadFiles(workspace.db).some((file) => failedPaths.has(toStoredPath(workspace.db, file.path)));
  const onResult = (outcomes: ImportOutcome[]): void => {
    failedPaths = new Set(
      outcomes.flatMap(({ state, name }) => (state === 'failed' ? toStoredPath(workspace.db, name) : [])),
    );
    runTransaction(workspace.db, () => {
      deleteUnreadFiles(workspace.db, [...input.paths, ...outcomes.map(({ name }) => name)]);
      for (const outcome of outcomes) {
        if ('cause' in outcome && !isAuxiliaryLog(outcome))
          saveUnreadFile(
            workspace.db,
            outcome.name,
            stripTransferDirectories(workspace.directory, outcome.cause.replace(`${outcome.name}: `, '')),
            outcome.code,
          );
      }
    });
    assertImportSucceeded(outcomes);
  };
  const options = { title: `Import ${description}`, onResult, isResolved };
  runTransaction(workspace.db, () =>
    input.paths.forEach((file) => saveUnreadFile(workspace.db, file, INTERRUPTED_MESSAGE)),
  );
  const { id, result } = jobs.start(importFilesJob, { ...input, workspace: workspace.directory }, options);
  result.catch(() => {
    const cancelled = jobs.list().some((job) => job.id === id && job.state === 'cancelled');
    if (cancelled && !jobs.isClosing) deleteUnreadFiles(workspace.db, input.paths);
  });
  return { jobId: id };
}

export async function startReimport(
  ctx: Context,
  id: number,
  reading: Omit<ImportInput, 'workspace' | 'paths'>,
): Promise<{ jobId: number }> {
  const { name, path: file, sha256, relatedLogs, ingestStats } = getSource(ctx.workspace.db, id);
  if (!file || (await computeFileSha256(file).catch(() => null)) !== sha256) {
    throw new Error(`${name} is no longer where it was imported from: remove it here, and import it again`);
  }
  const relatedPaths = relatedLogs.map((companion) => path.join(path.dirname(file), companion.name));
  return startImport(ctx, { sensor: ingestStats.sensor, ...reading, paths: [file, ...relatedPaths], replace: true });
}

export function listUnreadFiles({ jobs, workspace }: Context): ReturnType<typeof readUnreadFiles> {
  const importing = jobs.hasActiveJob(importFilesJob.name);
  return readUnreadFiles(workspace.db).filter(({ cause }) => !importing || cause !== INTERRUPTED_MESSAGE);
}
