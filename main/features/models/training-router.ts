import { z } from 'zod';
import { SHARED_SETTINGS, validateSettings } from '../../ml/classifier.ts';
import { loadLearner, MODEL_KINDS } from '../../ml/kinds.ts';
import { LABEL_TASKS } from '../../shared/api/labels.ts';
import { idSchema, pathSchema, procedure, router } from '../api/index.ts';
import { listComparisons, readComparedModels, removeComparison } from './comparisons.ts';
import { compareModelsJob, previewTrainingSetJob, trainModelJob } from './jobs.ts';

const MAX_FOLDS = 30;

const headers = z.array(z.string());
const trainingDataSchema = z.object({
  data: z.union([z.object({ files: z.array(pathSchema).min(1) }), z.object({ task: z.enum(LABEL_TASKS) })]),
  target: z.string().optional(),
  group: z.string().optional(),
  context: z.boolean().optional(),
  keep: headers.optional(),
  drop: headers.optional(),
});
const seed = z.int().min(0).default(1);
const trainSchema = trainingDataSchema.extend({
  name: z.string().trim().min(1).max(200),
  kind: z.enum(MODEL_KINDS),
  seed,
  settings: z.record(z.string(), z.union([z.number(), z.string(), z.boolean()])).optional(),
  validate: z.boolean().optional(),
});
const compareSchema = trainingDataSchema.extend({
  kinds: z.array(z.enum(MODEL_KINDS)).min(2),
  seed,
  folds: z.int().min(2).max(MAX_FOLDS),
});

export const trainingRouter = router({
  kinds: procedure.query(() =>
    Promise.all(
      MODEL_KINDS.map(async (kind) => {
        const { title, defaults, containsTrainingRows = false } = await loadLearner(kind);
        return { kind, title, containsTrainingRows, defaults: { ...SHARED_SETTINGS, ...defaults } };
      }),
    ),
  ),
  /** The classes that would be learnt, and what the leak guard would leave out. */
  preview: procedure.input(trainingDataSchema).mutation(({ ctx: { jobs, workspace }, input }) => {
    return jobs.start(
      previewTrainingSetJob,
      { ...input, workspace: workspace.directory },
      { queue: 'training-preview' },
    ).result;
  }),
  train: procedure.input(trainSchema).mutation(async ({ ctx: { jobs, workspace }, input }) => {
    await validateSettings([input.kind], input.settings);
    const title = `Train ${input.name}`;
    return {
      jobId: jobs.start(
        trainModelJob,
        { ...input, workspace: workspace.directory },
        { title, getCreatedId: ({ id }) => id },
      ).id,
    };
  }),
  compare: procedure.input(compareSchema).mutation(({ ctx: { jobs, workspace }, input }) => {
    const title = `Compare ${input.kinds.length} models`;
    return { jobId: jobs.start(compareModelsJob, { ...input, workspace: workspace.directory }, { title }).id };
  }),
  comparisons: procedure.query(({ ctx }) => listComparisons(ctx.workspace.db)),
  comparedModels: procedure.input(idSchema).query(({ ctx, input }) => readComparedModels(ctx.workspace.db, input.id)),
  removeComparison: procedure
    .input(idSchema)
    .mutation(({ ctx, input }) => removeComparison(ctx.workspace.db, input.id)),
});
