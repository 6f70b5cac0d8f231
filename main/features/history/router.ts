import { z } from 'zod';
import { undoAction } from '../../storage/actions.ts';
import { listHistory } from '../../storage/audit.ts';
import { procedure, router } from '../api/index.ts';
import { computeScoringKey, scheduleRescore } from '../scoring/index.ts';

export const historyRouter = router({
  list: procedure
    .input(
      z.object({
        subject: z.string().optional(),
        before: z.int().optional(),
        limit: z.int().min(1).max(1000).default(100),
      }),
    )
    .query(({ ctx, input }) => listHistory(ctx.workspace.db, input)),
  undo: procedure.input(z.object({ actionId: z.int() })).mutation(({ ctx, input }) => {
    const { db } = ctx.workspace;
    const before = computeScoringKey(db);
    const undone = undoAction(db, input.actionId);
    if (computeScoringKey(db) !== before) scheduleRescore(ctx);
    return undone;
  }),
});
