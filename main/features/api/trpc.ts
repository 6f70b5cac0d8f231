import { initTRPC } from '@trpc/server';
import type { JobRunner } from '../../platform/jobs/runner.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Workspace } from '../../storage/workspace.ts';

export interface Context {
  workspace: Workspace;
  jobs: JobRunner;
  platform: Platform;
}

const trpc = initTRPC.context<Context>().create();

export const { router } = trpc;

/** A query only reads. Whatever starts a job is a mutation, even where the page caches its result. */
export const procedure = trpc.procedure.use(({ type, path, ctx, next }) => {
  if (type !== 'query') return next();
  const jobs = new Proxy(ctx.jobs, {
    get(runner, key: keyof JobRunner) {
      if (key === 'start') throw new Error(`The query ${path} must not start a job`);
      return typeof runner[key] === 'function' ? runner[key].bind(runner) : runner[key];
    },
  });
  return next({ ctx: { jobs } });
});
