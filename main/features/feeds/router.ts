import { z } from 'zod';
import { parseEndpoint } from '../../ingest/live/endpoint.ts';
import { getSource } from '../../storage/sources.ts';
import { parsingOptionsSchema, procedure, router } from '../api/index.ts';
import { applyRetentionJob } from './jobs.ts';
import { addFeed, isFeedLocked, listFeeds, saveRetention, setFeedEnabled } from './repository.ts';
import { listFeedSegments } from './retention.ts';

const retentionSchema = z.object({
  retentionDays: z.number().min(1, 'Keep flows for at least a day').nullable(),
  retentionGigabytes: z.number().min(0.1, 'Allow at least 0.1 GB').nullable(),
});

export const feedsRouter = router({
  /** A stream is listed only while it is read. */
  list: procedure.query(({ ctx: { workspace } }) =>
    listFeeds(workspace.db)
      .map((feed) => ({
        ...feed,
        isRunning: isFeedLocked(workspace, feed.id),
        source: getSource(workspace.db, feed.id),
      }))
      .filter(({ kind, isRunning }) => kind !== 'stream' || isRunning),
  ),
  bytes: procedure.query(({ ctx }) => listFeedSegments(ctx.workspace).reduce((sum, { bytes }) => sum + bytes, 0)),
  watch: procedure
    .input(parsingOptionsSchema.extend({ folder: z.string().min(1, 'Give a folder') }))
    .mutation(({ ctx: { workspace }, input: { folder: directory, ...reading } }) =>
      setFeedEnabled(workspace.db, addFeed(workspace, 'folder', directory, reading).id, true),
    ),
  collect: procedure
    .input(z.object({ endpoint: z.string().trim() }))
    .mutation(({ ctx: { workspace }, input }) =>
      setFeedEnabled(workspace.db, addFeed(workspace, 'collector', parseEndpoint(input.endpoint).text).id, true),
    ),
  switch: procedure
    .input(z.object({ id: z.int(), on: z.boolean() }))
    .mutation(({ ctx, input }) => setFeedEnabled(ctx.workspace.db, input.id, input.on)),
  setRetention: procedure.input(retentionSchema).mutation(({ ctx: { workspace, jobs }, input }) => {
    saveRetention(workspace.db, input);
    jobs.start(applyRetentionJob, { workspace: workspace.directory }, { title: 'Apply retention' });
  }),
});
