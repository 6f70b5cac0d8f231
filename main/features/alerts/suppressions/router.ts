import { z } from 'zod';
import { idSchema, router } from '../../api/index.ts';
import { alertProcedure } from '../alert-procedure.ts';
import { buildSanctionQuery } from './sanctioned.ts';
import { addSuppression, listSuppressions, previewSuppression, removeSuppression } from './suppressions.ts';

const query = z.string().trim().min(1, 'Give a query');
const reason = z.string().trim().min(1, 'Give a reason').max(500);
const port = z.int().min(1, 'A port is from 1 to 65535').max(65535, 'A port is from 1 to 65535');
const endpoints = z
  .array(z.object({ gateway: z.string(), port: port.nullable(), proto: z.int().min(0).max(255) }))
  .min(1);

export const suppressionsRouter = router({
  list: alertProcedure.query(({ ctx }) => listSuppressions(ctx.workspace.db)),
  preview: alertProcedure
    .input(z.object({ query: query.optional(), endpoints: endpoints.optional() }))
    .query(({ ctx, input }) =>
      previewSuppression(ctx.workspace, input.query ?? buildSanctionQuery(input.endpoints ?? [])),
    ),
  add: alertProcedure
    .input(z.object({ query, reason, expiresAt: z.int().nullable() }))
    .mutation(({ ctx, input }) => addSuppression(ctx.workspace, input)),
  sanction: alertProcedure.input(z.object({ name: reason, endpoints })).mutation(({ ctx, input }) =>
    addSuppression(ctx.workspace, {
      query: buildSanctionQuery(input.endpoints),
      reason: input.name,
      expiresAt: null,
      sanctioned: input.endpoints,
    }),
  ),
  remove: alertProcedure.input(idSchema).mutation(({ ctx, input }) => removeSuppression(ctx.workspace.db, input.id)),
});
