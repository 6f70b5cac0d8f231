import { listSegments, type Segment } from '../../storage/segments.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { labelTriageDecisions, usesHostContext } from '../labels/index.ts';
import { type FlowPool, loadPool, type PoolScope } from './pool.ts';
import { type QueueItem, type QueueRequest, selectQueueItems } from './queue.ts';

export interface QueueInput extends QueueRequest {
  workspace: string;
  flaggedOnly: boolean;
}

/** A large pool takes seconds to load, so it is reused while a feed adds a few flows. */
const STALE_POOL_LIMITS = { minFlows: 50_000, growth: 0.02, maxAgeMs: 300_000 };

/** The job's process is kept alive, so the pool is loaded once for many rounds. */
let cachedPool: { scope: string; segments: Segment[]; loadedAt: number; flows: FlowPool | null } | undefined;

function isCachedPoolValid(scope: string, segments: Segment[]): boolean {
  if (cachedPool?.scope !== scope) return false;
  const scoring = new Map(segments.map(({ firstId, scoredWith }) => [firstId, scoredWith]));
  if (cachedPool.segments.some(({ firstId, scoredWith }) => scoring.get(firstId) !== scoredWith)) return false;
  const [cachedCount, currentCount] = [cachedPool.segments, segments].map((all) =>
    all.reduce((sum, { length }) => sum + length, 0),
  );
  if (cachedCount < STALE_POOL_LIMITS.minFlows || currentCount === cachedCount) return currentCount === cachedCount;
  return (
    currentCount < cachedCount * (1 + STALE_POOL_LIMITS.growth) &&
    Date.now() - cachedPool.loadedAt < STALE_POOL_LIMITS.maxAgeMs
  );
}

async function getPool(workspace: Workspace, poolScope: PoolScope): Promise<FlowPool | null> {
  const scope = JSON.stringify([poolScope, workspace.directory]);
  const segments = listSegments(workspace.db);
  if (cachedPool && isCachedPoolValid(scope, segments)) return cachedPool.flows;
  cachedPool = undefined;
  cachedPool = { scope, segments, loadedAt: Date.now(), flows: await loadPool(workspace, poolScope) };
  return cachedPool.flows;
}

export function runSelectLabelRoundJob({ workspace, flaggedOnly, ...request }: QueueInput): Promise<QueueItem[]> {
  return withWorkspace(workspace, async (opened) => {
    await labelTriageDecisions(opened);
    const flows = await getPool(opened, { flaggedOnly, withContext: usesHostContext(request.task) });
    return flows ? selectQueueItems(opened.db, flows, request) : [];
  });
}
