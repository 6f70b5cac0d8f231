import { idSchema } from '../features/api/schemas.ts';
import { procedure, router } from '../features/api/trpc.ts';

export const jobsRouter = router({
  list: procedure.query(({ ctx }) => ctx.jobs.list()),
  dismiss: procedure.input(idSchema).mutation(({ ctx, input }) => ctx.jobs.dismiss(input.id)),
  cancel: procedure.input(idSchema).mutation(({ ctx, input }) => ctx.jobs.cancel(input.id)),
});
