import { z } from 'zod';
import { CASE_FORMATS, type CaseFormat } from '../../shared/api/cases.ts';
import { fileSchema, idSchema, pathSchema, procedure, router } from '../api/index.ts';
import { attachFiles, readAttachments, readImageDataUrl, removeAttachment, saveAttachment } from '../cases/index.ts';
import { exportCaseJob, importCaseJob } from './jobs.ts';

const caseProcedure = procedure.input(idSchema);
const attachmentProcedure = caseProcedure.input(z.object({ attachmentId: z.int() }));

/** Attachments, and case export and import. */
export const caseFilesRouter = router({
  attach: caseProcedure.input(z.object({ paths: z.array(pathSchema).min(1) })).mutation(({ ctx, input }) =>
    attachFiles(
      ctx.workspace,
      input.id,
      input.paths.map((path) => ({ path })),
    ),
  ),
  detach: attachmentProcedure.mutation(({ ctx, input }) =>
    removeAttachment(ctx.workspace.db, input.id, input.attachmentId),
  ),
  save: attachmentProcedure.input(fileSchema).mutation(({ ctx: { workspace }, input }) => {
    const attachment = readAttachments(workspace.db, input.id).find(({ id }) => id === input.attachmentId);
    if (!attachment) throw new Error('That file is no longer in the case');
    return saveAttachment(workspace, attachment, input.path);
  }),
  image: caseProcedure
    .input(z.object({ sha256: z.string() }))
    .query(({ ctx: { workspace }, input }) =>
      readImageDataUrl(workspace, readAttachments(workspace.db, input.id), input.sha256),
    ),
  export: caseProcedure
    .input(z.object({ format: z.enum(Object.keys(CASE_FORMATS) as CaseFormat[]), path: pathSchema }))
    .mutation(
      ({ ctx: { workspace, jobs }, input }) =>
        jobs.start(
          exportCaseJob,
          { ...input, workspace: workspace.directory },
          { title: `Export case ${input.id}`, queue: 'export' },
        ).result,
    ),
  import: procedure
    .input(fileSchema)
    .mutation(
      ({ ctx: { workspace, jobs }, input }) =>
        jobs.start(
          importCaseJob,
          { ...input, workspace: workspace.directory },
          { title: 'Import a case', queue: 'export' },
        ).result,
    ),
});
