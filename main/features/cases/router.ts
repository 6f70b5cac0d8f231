import { z } from 'zod';
import { CASE_STATUSES, OUTCOMES } from '../../shared/api/cases.ts';
import { formatIsoTime } from '../../shared/format/time.ts';
import { appendTerm } from '../../shared/query/print.ts';
import { readAlerts } from '../alerts/index.ts';
import { idSchema, idsSchema, procedure, router, searchProcedure } from '../api/index.ts';
import { closeCase, createCase, reopenCase, updateCase } from './case-actions.ts';
import { listCases } from './case-search.ts';
import { addEvidenceInlineOrAsJob, readCaseView } from './case-view.ts';
import { readCitedFlows, readExtraColumns } from './cited-flows.ts';
import { addNote, addTask, changeTask, editNote } from './notes-and-tasks.ts';
import { removeObservable, saveObservable } from './observable-actions.ts';
import { mergeCases, relinkEvidence } from './relink.ts';
import * as schemas from './schemas.ts';
import { listTemplates, removeTemplate, saveTemplate } from './templates.ts';
import { updateAttribution } from './update-attribution.ts';

const caseProcedure = procedure.input(idSchema);
const destination = z.union([z.int().min(1), schemas.newCaseSchema]);

export const casesRouter = router({
  list: procedure
    .input(
      z
        .object({ status: z.enum([...CASE_STATUSES, 'active']), text: z.string().max(500), address: z.string() })
        .partial(),
    )
    .query(({ ctx, input }) => listCases(ctx.workspace.db, input)),
  get: caseProcedure.query(({ ctx, input }) => readCaseView(ctx.workspace, input.id)),
  flows: caseProcedure
    .input(z.object({ citationId: z.int(), limit: z.int().min(1) }))
    .query(({ ctx, input: { id, ...page } }) => readCitedFlows(ctx.workspace.db, id, page)),
  rest: caseProcedure
    .input(z.object({ flowId: z.int() }))
    .query(({ ctx, input }) => readExtraColumns(ctx.workspace.db, input.id, input.flowId)),

  create: procedure.input(schemas.newCaseSchema).mutation(({ ctx, input }) => createCase(ctx.workspace.db, input)),
  update: caseProcedure
    .input(z.object({ fields: schemas.fieldsSchema.partial() }))
    .mutation(({ ctx, input }) => updateCase(ctx.workspace.db, input.id, input.fields)),
  close: caseProcedure
    .input(z.object({ outcome: z.enum(OUTCOMES), conclusion: schemas.markdownSchema }))
    .mutation(({ ctx, input }) =>
      closeCase(ctx.workspace.db, input.id, input.outcome, input.conclusion.trim() || null),
    ),
  reopen: caseProcedure.mutation(({ ctx, input }) => reopenCase(ctx.workspace.db, input.id)),
  updateAttribution: caseProcedure.mutation(({ ctx, input }) => updateAttribution(ctx.workspace, input.id)),
  merge: caseProcedure
    .input(z.object({ into: z.int() }))
    .mutation(({ ctx, input }) => mergeCases(ctx.workspace.db, input.id, input.into)),

  escalate: procedure
    .input(z.object({ to: destination, alertIds: idsSchema }))
    .mutation(({ ctx, input: { to, alertIds } }) => {
      const flowCount = readAlerts(ctx.workspace.db, alertIds).reduce((sum, alert) => sum + alert.flows, 0);
      return addEvidenceInlineOrAsJob(ctx, to, { alertIds }, flowCount);
    }),
  addFlows: searchProcedure
    .input(z.object({ destination }))
    .mutation(async ({ ctx, input: { query: queryText, from, to, destination } }) => {
      const range = [from != null && `start>=${formatIsoTime(from)}`, to != null && `start<${formatIsoTime(to)}`];
      const query =
        range.filter((term) => term !== false).reduce((text, term) => appendTerm(text, term), queryText.trim()) || '*';
      return addEvidenceInlineOrAsJob(
        ctx,
        destination,
        { where: ctx.where, query },
        await ctx.workspace.flows.count({ where: ctx.where }),
      );
    }),
  relink: caseProcedure
    .input(
      z.object({
        members: z.union([z.object({ citationIds: idsSchema }), z.object({ flowIds: idsSchema })]),
        to: destination.nullable(),
      }),
    )
    .mutation(({ ctx, input }) => relinkEvidence(ctx.workspace.db, input.id, input.members, input.to)),
  observe: procedure
    .input(z.object({ to: destination, observable: schemas.observableSchema }))
    .mutation(({ ctx, input }) => saveObservable(ctx.workspace.db, input.to, input.observable)),
  removeObservable: caseProcedure
    .input(z.object({ observable: schemas.observableSchema }))
    .mutation(({ ctx, input }) => removeObservable(ctx.workspace.db, input.id, input.observable)),

  addNote: caseProcedure
    .input(z.object({ text: schemas.noteSchema, when: z.string().max(100).optional() }))
    .mutation(({ ctx, input }) => addNote(ctx.workspace.db, input.id, input.text, input.when)),
  editNote: caseProcedure
    .input(z.object({ noteId: z.int(), text: schemas.noteSchema.nullable() }))
    .mutation(({ ctx, input }) => editNote(ctx.workspace.db, input.id, input.noteId, input.text)),
  addTask: caseProcedure
    .input(z.object({ title: schemas.titleSchema }))
    .mutation(({ ctx, input }) => addTask(ctx.workspace.db, input.id, input.title)),
  changeTask: caseProcedure
    .input(
      z.object({
        taskId: z.int(),
        change: z
          .enum(['finish', 'reopen', 'remove'])
          .or(z.object({ title: schemas.titleSchema, assignee: schemas.nameSchema.nullable() })),
      }),
    )
    .mutation(({ ctx, input }) => changeTask(ctx.workspace.db, input.id, input.taskId, input.change)),

  templates: procedure.query(({ ctx }) => listTemplates(ctx.workspace.db)),
  saveTemplate: caseProcedure
    .input(z.object({ name: schemas.nameSchema, replace: z.boolean().optional() }))
    .mutation(({ ctx, input }) => saveTemplate(ctx.workspace.db, input.id, input.name, input)),
  removeTemplate: procedure
    .input(z.object({ name: z.string() }))
    .mutation(({ ctx, input }) => removeTemplate(ctx.workspace.db, input.name)),
});
