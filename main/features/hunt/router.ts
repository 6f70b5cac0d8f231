import { z } from 'zod';
import { listExtraFields } from '../../storage/duckdb/local-store.ts';
import { pathSchema, procedure, router, searchProcedure } from '../api/index.ts';
import { exportFlowsJob } from './jobs.ts';
import { queryTopValues, summarizeSearch } from './summary.ts';

const MAX_ROWS = 10_000;
const field = z.string().max(64);
const limit = z.int().min(1).max(MAX_ROWS);

const sortSchema = z.object({ field, descending: z.boolean() });
const fieldsSchema = z.array(field).max(200);
const facetsSchema = z.array(field).max(20).default([]);

export const flowsRouter = router({
  rows: searchProcedure
    .input(
      z.object({
        fields: fieldsSchema,
        sort: sortSchema.optional(),
        limit: limit.default(100),
        cursor: z.tuple([z.union([z.string(), z.number(), z.null()]), z.int()]).nullish(),
      }),
    )
    .query(({ ctx, input }) => ctx.workspace.flows.rows({ ...input, where: ctx.where, after: input.cursor })),
  totals: searchProcedure.query(({ ctx }) => ctx.workspace.flows.totals({ where: ctx.where })),
  summary: searchProcedure
    .input(z.object({ facets: facetsSchema }))
    .query(({ ctx, input }) => summarizeSearch(ctx.workspace, ctx.where, input, input.facets)),
  topValues: searchProcedure
    .input(z.object({ field }))
    .query(({ ctx, input }) => queryTopValues(ctx.workspace.flows, ctx.where, input.field)),
  export: searchProcedure
    .input(z.object({ format: z.enum(['csv', 'json', 'parquet']), fields: fieldsSchema, path: pathSchema }))
    .mutation(({ ctx: { workspace, jobs, where }, input: { format, fields, path } }) => {
      const request = { workspace: workspace.directory, where, format, fields, path };
      return jobs.start(exportFlowsJob, request, { title: 'Export flows', queue: 'export' }).result;
    }),
  groups: searchProcedure
    .input(
      z.object({
        by: z.array(field).min(1).max(8),
        order: z.enum(['flows', 'bytes', 'lastSeen']).optional(),
        measures: z.array(z.enum(['bytes', 'packets', 'first', 'last', 'lastSeen', 'score'])).optional(),
        limit,
      }),
    )
    .query(({ ctx, input }) => ctx.workspace.flows.groups({ ...input, where: ctx.where })),
  extraFields: procedure.query(({ ctx }) => listExtraFields(ctx.workspace.catalog)),
  byId: procedure
    .input(z.object({ ids: z.array(z.int()).max(MAX_ROWS) }))
    .query(({ ctx, input }) => ctx.workspace.flows.byId(input.ids)),
});
