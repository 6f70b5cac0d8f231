import path from 'node:path';
import { z } from 'zod';
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import type { Database } from '../../storage/database.ts';
import { fileSchema, idSchema, procedure, router, searchSchema } from '../api/index.ts';
import { readHostActivity } from './activity.ts';
import { describeHost } from './describe-host.ts';
import { importHostFileJob } from './jobs.ts';
import { listHostFiles, removeHostFile } from './repository.ts';

const address = z.string().transform(canonicalizeAddress).pipe(z.string('That is no IP address'));

/** `beforeFileRemoved` lets a feature that depends on hosts, such as reports, keep what it needs of a file. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- tRPC infers the client's types from the router.
export const createHostsRouter = (beforeFileRemoved: (db: Database, fileId: number) => void) =>
  router({
    describe: procedure
      .input(z.object({ address, first: z.number().nullable(), last: z.number().nullable() }))
      .query(({ ctx, input }) => describeHost(ctx.workspace, input.address, input)),
    activity: procedure
      .input(searchSchema.omit({ query: true }).extend({ address, facets: z.array(z.string()).max(20) }))
      .query(({ ctx, input }) => readHostActivity(ctx.workspace, input.address, input, input.facets)),
    files: procedure.query(({ ctx }) => listHostFiles(ctx.workspace.db)),
    addFile: procedure.input(fileSchema).mutation(({ ctx, input }) => {
      const options = { title: `Read ${path.basename(input.path)}`, queue: 'host files' };
      return ctx.jobs.start(importHostFileJob, { ...input, workspace: ctx.workspace.directory }, options).result;
    }),
    removeFile: procedure.input(idSchema).mutation(({ ctx, input }) => {
      beforeFileRemoved(ctx.workspace.db, input.id);
      removeHostFile(ctx.workspace, input.id);
    }),
  });
