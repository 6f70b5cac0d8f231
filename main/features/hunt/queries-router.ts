import { z } from 'zod';
import { MAX_QUERY_LENGTH, parseQuery } from '../../shared/query/parse.ts';
import { procedure, router } from '../api/index.ts';
import { addRecentQuery, deleteQuery, listQueries, saveQuery } from './saved-queries.ts';

const name = z.string().trim().min(1, 'Give the query a name').max(120);
const query = z.string().trim().min(1).max(MAX_QUERY_LENGTH);

export const queriesRouter = router({
  list: procedure.query(({ ctx }) => listQueries(ctx.workspace.db)),
  remember: procedure
    .input(z.object({ query }))
    .mutation(({ ctx, input }) => addRecentQuery(ctx.workspace.db, input.query)),
  save: procedure
    .input(
      z.object({
        name,
        query,
        from: z.number().optional(),
        to: z.number().optional(),
        replace: z.boolean().optional(),
      }),
    )
    .mutation(({ ctx, input }) => {
      parseQuery(input.query);
      return saveQuery(ctx.workspace.db, input);
    }),
  delete: procedure.input(z.object({ name })).mutation(({ ctx, input }) => deleteQuery(ctx.workspace.db, input.name)),
});
