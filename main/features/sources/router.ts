import { z } from 'zod';
import { getSource, listSources } from '../../storage/sources.ts';
import { idSchema, parsingOptionsSchema, pathSchema, procedure, router } from '../api/index.ts';
import { labelTriageDecisions } from '../labels/index.ts';
import { listStaleSourceIds, removeSource, rescoreJob, scheduleRescore } from '../scoring/index.ts';
import { listUnreadFiles, startImport, startReimport } from './start-import.ts';
import { deleteUnreadFiles } from './unread-files.ts';

const sensorSchema = z.string().trim().max(200).optional();

export const sourcesRouter = router({
  list: procedure.query(({ ctx: { workspace } }) => {
    // A cluster's sources are neither removed nor rescored from here.
    if (workspace.cluster) return [];
    const stale = new Set(listStaleSourceIds(workspace.db));
    return listSources(workspace.db).map((source) => ({
      ...source,
      ingestStats: { ...source.ingestStats, warnings: source.ingestStats.warnings.concat(source.modelSkipped ?? []) },
      stale: stale.has(source.id),
    }));
  }),
  import: procedure
    .input(parsingOptionsSchema.extend({ paths: z.array(pathSchema).min(1), sensor: sensorSchema }))
    .mutation(({ ctx, input }) => startImport(ctx, input)),
  /** Reads a source's file again in another way, such as in another zone. Decisions on its alerts stay. */
  reimport: procedure
    .input(parsingOptionsSchema.extend({ ...idSchema.shape, sensor: sensorSchema }))
    .mutation(({ ctx, input: { id, ...reading } }) => startReimport(ctx, id, reading)),
  unread: procedure.query(({ ctx }) => listUnreadFiles(ctx)),
  dismissUnread: procedure
    .input(z.object({ paths: z.array(z.string()) }))
    .mutation(({ ctx, input }) => deleteUnreadFiles(ctx.workspace.db, input.paths)),
  remove: procedure.input(idSchema).mutation(async ({ ctx, input }) => {
    // A damaged source must still be removable.
    await labelTriageDecisions(ctx.workspace).catch(() => {});
    return removeSource(ctx.workspace, input.id);
  }),
  /** One source, or else all that are out of date. */
  rescore: procedure.input(idSchema.optional()).mutation(({ ctx, input }) => {
    if (!input) return scheduleRescore(ctx);
    const title = `Rescore ${getSource(ctx.workspace.db, input.id).name}`;
    ctx.jobs.start(
      rescoreJob,
      { workspace: ctx.workspace.directory, sourceIds: [input.id] },
      { title, queue: 'ingest' },
    );
  }),
});
