import { procedure } from '../api/index.ts';
import { refreshStaleHits } from './suppressions/hits.ts';

/** A procedure that first completes the hits of any suppression that a concurrent import or an upgrade left stale. */
export const alertProcedure = procedure.use(async ({ ctx, next }) => {
  // Alerts stay usable while the flow store is unreadable: the flows stay visible, and the next call retries.
  await refreshStaleHits(ctx.workspace).catch(() => {});
  return next();
});
