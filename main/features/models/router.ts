import path from 'node:path';
import { readBuiltinCards } from '../../detection/builtin/cards.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { getStoredModel, listModels, listPromotionHistory } from '../../storage/model-registry.ts';
import { type Context, fileSchema, idSchema, procedure, router } from '../api/index.ts';
import { scheduleRescore } from '../scoring/index.ts';
import { addModelJob, previewPromotionJob, testModelJob } from './jobs.ts';
import { describeModel, exportModel, promoteModel, removeModel, rollBackModel } from './repository.ts';

function rescoreAfter(context: Context, result: ActionResult<void>): ActionResult<void> {
  scheduleRescore(context);
  return result;
}

export const modelsRouter = router({
  list: procedure.query(({ ctx: { workspace } }) =>
    listModels(workspace.db).map((model) => {
      const { title, stages } = describeModel(workspace.db, model).card;
      const [{ target, groupCvScores }] = stages;
      const stack = listPromotionHistory(workspace.db, model.role);
      const inUse = stack.at(0)?.id === model.id;
      // What rolling back would return to or, for a model that is not in use, what promoting would replace.
      const alternative = stack.at(inUse ? 1 : 0)?.name ?? null;
      return { ...model, title, target, groupCvAccuracy: groupCvScores?.accuracy ?? null, inUse, alternative };
    }),
  ),
  builtIn: procedure.query(readBuiltinCards),
  describe: procedure
    .input(idSchema)
    .query(({ ctx: { workspace }, input }) => describeModel(workspace.db, getStoredModel(workspace.db, input.id))),
  /** The verdicts that promoting would change. */
  preview: procedure.input(idSchema).mutation(({ ctx, input }) => {
    const request = { workspace: ctx.workspace.directory, id: input.id };
    return ctx.jobs.start(previewPromotionJob, request, { title: 'Preview verdicts' }).result;
  }),
  test: procedure.input(idSchema.extend(fileSchema.shape)).mutation(({ ctx: { jobs, workspace }, input }) => {
    const { file, name } = getStoredModel(workspace.db, input.id);
    const files = { modelFile: path.join(workspace.directory, file), file: input.path };
    return jobs.start(testModelJob, files, { title: `Test ${name}` }).result;
  }),
  promote: procedure
    .input(idSchema)
    .mutation(({ ctx, input }) => rescoreAfter(ctx, promoteModel(ctx.workspace.db, input.id))),
  rollBack: procedure
    .input(idSchema)
    .mutation(({ ctx, input }) => rescoreAfter(ctx, rollBackModel(ctx.workspace.db, input.id))),
  remove: procedure.input(idSchema).mutation(({ ctx, input }) => removeModel(ctx.workspace, input.id)),
  export: procedure
    .input(idSchema.extend(fileSchema.shape))
    .mutation(({ ctx, input }) => exportModel(ctx.workspace, input.id, input.path)),
  import: procedure.input(fileSchema).mutation(({ ctx, input }) => {
    const title = `Import ${path.basename(input.path)}`;
    return ctx.jobs.start(addModelJob, { workspace: ctx.workspace.directory, file: input.path }, { title }).result;
  }),
});
