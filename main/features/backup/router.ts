import { fileSchema, procedure, router } from '../api/index.ts';
import { backUpJob, restoreBackupJob } from './jobs.ts';
import { findRestoreDirectory, readBackupStatus } from './status.ts';

const fileProcedure = procedure.input(fileSchema);

export const backupsRouter = router({
  status: procedure.query(({ ctx }) => readBackupStatus(ctx.workspace)),
  save: fileProcedure.mutation(({ ctx: { jobs, workspace }, input }) => {
    const request = { workspace: workspace.directory, file: input.path };
    return jobs.start(backUpJob, request, { title: 'Back up the workspace', queue: 'backup' }).result;
  }),
  /** Returns the new workspace's directory. The open workspace is unchanged. */
  restore: fileProcedure.mutation(async ({ ctx: { jobs, workspace }, input }) => {
    const request = { workspace: findRestoreDirectory(workspace.directory), file: input.path };
    await jobs.start(restoreBackupJob, request, { title: 'Restore a backup', queue: 'backup' }).result;
    return request.workspace;
  }),
});
