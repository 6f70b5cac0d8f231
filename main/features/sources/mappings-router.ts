import { z } from 'zod';
import { MAPPED_FIELDS } from '../../ingest/tables/mapped-fields.ts';
import { type Mapping, mappingSchema } from '../../ingest/tables/mapping.ts';
import { pathSchema, procedure, router } from '../api/index.ts';
import { previewTableJob } from './jobs.ts';
import { listMappings, removeMapping, saveMapping } from './mappings-repository.ts';

/** The page sends property names, which are validated by encoding them. */
const mappingInput = z
  .custom<Mapping>()
  .transform((mapping) => z.decode(mappingSchema, z.encode(mappingSchema, mapping)));

export const mappingsRouter = router({
  fields: procedure.query(() => MAPPED_FIELDS),
  list: procedure.query(({ ctx }) => listMappings(ctx.workspace.db)),
  preview: procedure
    .input(z.object({ path: pathSchema, mapping: mappingInput.optional() }))
    .mutation(
      ({ ctx, input }) => ctx.jobs.start(previewTableJob, input, { queue: 'preview', keepProcess: true }).result,
    ),
  save: procedure
    .input(z.custom<Mapping & { replace?: boolean; previousName?: string }>())
    .mutation(({ ctx, input }) => saveMapping(ctx.workspace.db, mappingInput.parse(input), input)),
  remove: procedure
    .input(z.object({ name: z.string() }))
    .mutation(({ ctx, input }) => removeMapping(ctx.workspace.db, input.name)),
});
