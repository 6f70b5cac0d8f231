import { z } from 'zod';
import { MODEL_KINDS } from '../../ml/kinds.ts';
import { STRATEGY_NAMES } from '../../shared/api/labels.ts';
import { pathSchema, procedure, router, taskSchema } from '../api/index.ts';
import { simulateLabellingJob } from './jobs.ts';
import {
  describeCandidate,
  getQueueRevision,
  promoteCandidate,
  requestCandidate,
  reviewLabels,
  selectRound,
} from './labelling-loop.ts';

const methodSchema = z.object({
  strategy: z.enum(STRATEGY_NAMES).default('default'),
  kind: z.enum(MODEL_KINDS).optional(),
});
const labellingOptionsSchema = taskSchema.extend(methodSchema.shape);

export const labellingRouter = router({
  revision: procedure.input(taskSchema).query(({ ctx, input }) => getQueueRevision(ctx.workspace.db, input.task)),
  /** The flows to ask about next, by a model of all the labels so far. */
  queue: procedure
    .input(labellingOptionsSchema.extend({ flaggedOnly: z.boolean() }))
    .mutation(({ ctx, input }) => selectRound(ctx, input)),
  /** The learning curve, and the labels that now look wrong. */
  review: procedure.input(labellingOptionsSchema).mutation(({ ctx, input }) => reviewLabels(ctx, input)),
  candidate: procedure.input(taskSchema).query(({ ctx, input }) => describeCandidate(ctx.workspace.db, input.task)),
  trainCandidate: procedure.input(labellingOptionsSchema).mutation(({ ctx, input }) => requestCandidate(ctx, input)),
  promote: procedure.input(taskSchema).mutation(({ ctx, input }) => promoteCandidate(ctx, input.task)),
  /** One strategy's curve on a labelled file. */
  simulate: procedure
    .input(
      methodSchema.extend({
        file: pathSchema,
        testFile: pathSchema.optional(),
        target: z.string().min(1),
        budget: z.int().min(1).max(10_000),
      }),
    )
    .mutation(({ ctx, input }) => ctx.jobs.start(simulateLabellingJob, input, { title: 'Simulate labelling' }).result),
});
