import { z } from 'zod';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { parseConnection } from '../../storage/opensearch/connection-schema.ts';
import { readConnection } from '../../storage/opensearch/connection.ts';
import { DEFAULT_SHARD_COUNT } from '../../storage/opensearch/indices.ts';
import { type Context, procedure, router } from '../api/index.ts';
import { attachIndices, detachIndices } from './attach-indices.ts';
import { connectCluster, disconnectCluster } from './connect.ts';
import { readClusterStatus, syncPendingAlerts } from './status.ts';

function requireCluster({ workspace }: Context): Cluster {
  if (!workspace.cluster) throw new Error('This workspace has no cluster');
  return workspace.cluster;
}

const textSchema = z.string().max(4096);

export const clusterRouter = router({
  connection: procedure.query(({ ctx }) => readConnection(ctx.workspace.db)),
  /** Null for a local workspace. */
  status: procedure.query(({ ctx }) => readClusterStatus(ctx.workspace)),
  connect: procedure
    .input(
      z.object({
        nodes: z.array(textSchema),
        prefix: textSchema,
        username: textSchema,
        password: textSchema,
        caFile: textSchema,
        certFile: textSchema,
        keyFile: textSchema,
      }),
    )
    .mutation(async ({ ctx, input: { password, ...connection } }) => {
      const actionResult = await connectCluster(ctx.workspace, parseConnection(connection), password || undefined);
      syncPendingAlerts(ctx).catch(() => {});
      return actionResult;
    }),
  disconnect: procedure.mutation(({ ctx }) => disconnectCluster(ctx.workspace)),
  refresh: procedure.mutation(({ ctx }) => syncPendingAlerts(ctx)),
  attach: procedure
    .input(z.object({ pattern: textSchema.trim(), hours: z.int() }))
    .mutation(({ ctx, input }) => attachIndices(requireCluster(ctx), { ...input, shards: DEFAULT_SHARD_COUNT })),
  detach: procedure
    .input(z.object({ pattern: textSchema }))
    .mutation(({ ctx, input }) => detachIndices(requireCluster(ctx), input.pattern)),
});
