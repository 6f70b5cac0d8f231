import { z } from 'zod';
import { pathSchema, procedure, router } from '../api/index.ts';
import {
  chooseNetwork,
  ensureClassified,
  getImageMap,
  getImageScores,
  isNativeBackend,
  retryClassification,
} from './classification-state.ts';
import { addBackboneJob, trainSiameseNetworkJob } from './jobs.ts';
import { readClassifierConfig } from './repository/classifier-config.ts';

export const imageClassificationRouter = router({
  /** Reclassifies the images if the predictions are out of date. */
  ensureClassified: procedure.mutation(async ({ ctx }) => ({ failure: await ensureClassified(ctx) })),
  retry: procedure.mutation(({ ctx }) => retryClassification(ctx)),
  map: procedure.mutation(({ ctx }) => getImageMap(ctx)),
  scores: procedure.mutation(({ ctx }) => getImageScores(ctx)),

  config: procedure.query(({ ctx }) => readClassifierConfig(ctx.workspace.db)),
  isNativeBackend: procedure.mutation(({ ctx }) => isNativeBackend(ctx)),
  addBackbone: procedure
    .input(z.union([z.object({ directory: pathSchema }), z.object({ url: z.url({ protocol: /^https?$/ }) })]))
    .mutation(({ ctx, input: from }) => {
      const title = 'url' in from ? 'Download MobileNet' : 'Read MobileNet';
      const onResult = (): void => void ensureClassified(ctx, { isListed: true });
      return {
        jobId: ctx.jobs.start(
          addBackboneJob,
          { from, workspace: ctx.workspace.directory },
          { title, queue: 'image-backend', onResult },
        ).id,
      };
    }),
  trainSiameseNetwork: procedure.input(z.object({ epochs: z.int().min(1).max(10_000) })).mutation(({ ctx, input }) => {
    const options = { title: "Train the paper's network", queue: 'image-training' };
    return {
      jobId: ctx.jobs.start(trainSiameseNetworkJob, { ...input, workspace: ctx.workspace.directory }, options).id,
    };
  }),
  chooseNetwork: procedure
    .input(z.object({ usesSiameseNetwork: z.boolean() }))
    .mutation(({ ctx, input }) => chooseNetwork(ctx, input)),
});
