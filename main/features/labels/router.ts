import path from 'node:path';
import { z } from 'zod';
import { ANSWERS, MAX_DUPLICATES } from '../../shared/api/labels.ts';
import { VERDICTS } from '../../shared/flows/verdicts.ts';
import { matchValue } from '../../shared/query/tree.ts';
import { fileSchema, procedure, router, taskSchema } from '../api/index.ts';
import { answerFlows, editLabels, requeueDeferredFlows } from './answer.ts';
import { addClass, removeClass } from './classes.ts';
import { exportLabelsJob, importLabelsJob } from './jobs.ts';
import { listLabelHistory, readAnsweredFlows, summarizeLabels } from './label-queries.ts';

const answerSchema = taskSchema.extend({ answer: z.enum(ANSWERS), class: z.string().nullish() });
const duplicateIdsSchema = z.array(z.int()).max(MAX_DUPLICATES);
const snapshotIds = z.array(z.int()).max(500);
const targetSchema = z.object({
  flowId: z.int(),
  audit: z.boolean().optional(),
  duplicateIds: duplicateIdsSchema.optional(),
});

export const labelsRouter = router({
  summary: procedure.input(taskSchema).query(({ ctx, input }) => summarizeLabels(ctx.workspace.db, input.task)),
  answer: procedure
    .input(answerSchema.extend({ flows: z.array(targetSchema).min(1).max(100), how: z.enum(['queue', 'grid']) }))
    .mutation(({ ctx, input }) => answerFlows(ctx.workspace, input, input.flows, input.how)),
  /** Summarizes a flow's duplicates, for the analyst to review before one answer labels them all. */
  duplicates: procedure.input(z.object({ ids: duplicateIdsSchema })).query(({ ctx, input }) =>
    ctx.workspace.flows.groups({
      where: matchValue('id', input.ids),
      by: ['src_ip', 'dst_ip', 'dst_port', 'verdict'],
    }),
  ),
  history: procedure
    .input(
      taskSchema.extend({
        show: z.enum([...ANSWERS, 'all', 'conflicts']),
        class: z.string().optional(),
        offset: z.int().min(0).optional(),
        limit: z.int().min(1).max(500),
      }),
    )
    .query(({ ctx, input }) => listLabelHistory(ctx.workspace.db, input)),
  answered: procedure
    .input(taskSchema.extend({ snapshotIds }))
    .query(({ ctx, input }) => readAnsweredFlows(ctx.workspace.db, input.task, input.snapshotIds)),
  edit: procedure
    .input(answerSchema.extend({ snapshotIds: snapshotIds.min(1) }))
    .mutation(({ ctx, input }) => editLabels(ctx.workspace.db, input, input.snapshotIds)),
  revisit: procedure
    .input(taskSchema.extend({ answer: z.enum(['skip', 'unsure']) }))
    .mutation(({ ctx, input }) => requeueDeferredFlows(ctx.workspace.db, input.task, input.answer)),
  addClass: procedure
    .input(taskSchema.extend({ name: z.string(), verdict: z.enum(VERDICTS).nullable() }))
    .mutation(({ ctx, input }) => addClass(ctx.workspace.db, input.task, input.name, input.verdict)),
  removeClass: procedure
    .input(taskSchema.extend({ name: z.string() }))
    .mutation(({ ctx, input }) => removeClass(ctx.workspace.db, input.task, input.name)),
  export: procedure.input(fileSchema).mutation(({ ctx, input }) => {
    const request = { workspace: ctx.workspace.directory, file: input.path };
    return ctx.jobs.start(exportLabelsJob, request, { title: 'Export labels', queue: 'export' }).result;
  }),
  import: procedure.input(taskSchema.extend(fileSchema.shape)).mutation(({ ctx, input }) => {
    const request = { workspace: ctx.workspace.directory, file: input.path, task: input.task };
    return ctx.jobs.start(importLabelsJob, request, { title: `Import ${path.basename(input.path)}` }).result;
  }),
});
