import { setTimeout as sleep } from 'node:timers/promises';
import { listStateEntries } from '../../storage/opensearch/catalogue.ts';
import { readStateIndexUuid } from '../../storage/opensearch/indices.ts';
import { readScoringProgress } from '../../storage/opensearch/progress.ts';
import type { Context } from '../api/index.ts';
import { computeScoringKey } from '../scoring/index.ts';
import { syncAlertsJob } from './jobs.ts';
import { assertSameCluster, findUnsyncedSources } from './sync-alerts.ts';

const MAX_LISTED_SOURCES = 200;
const POLL_INTERVAL_MS = 30_000;

/** Runs the alert sync job if any source has new verdicts. Does nothing in a local workspace. */
export async function syncPendingAlerts({ workspace, jobs }: Context, signal?: AbortSignal): Promise<void> {
  const { cluster, db, directory } = workspace;
  if (!cluster || findUnsyncedSources(db, await readScoringProgress(cluster)).length === 0 || signal?.aborted) return;
  await jobs.start(syncAlertsJob, { workspace: directory }, { queue: 'cluster' }).result;
}

/**
 * Polls until `signal` aborts. Errors are ignored: the status reports unsynced sources, and a manual refresh shows the
 * error.
 */
export async function pollClusterAlerts(context: Context, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await syncPendingAlerts(context, signal).catch(() => {});
    await sleep(POLL_INTERVAL_MS, undefined, { signal, ref: false }).catch(() => {});
  }
}

interface ClusterStatus {
  attachments: Awaited<ReturnType<typeof listStateEntries<'attachment'>>>;
  sources: (Pick<
    Awaited<ReturnType<typeof readScoringProgress>>[number],
    'state' | 'scoredCount' | 'flaggedCount' | 'pendingParts'
  > & {
    id: number;
    name: string;
    flowCount: number | null;
    isStale: boolean;
  })[];
  sourceCount: number;
  unsyncedCount: number;
  unfinishedCount: number;
}

export async function readClusterStatus(workspace: Context['workspace']): Promise<ClusterStatus | null> {
  const { cluster, db } = workspace;
  if (!cluster) return null;
  assertSameCluster(db, await readStateIndexUuid(cluster));
  const [progress, attachments] = await Promise.all([
    readScoringProgress(cluster),
    listStateEntries(cluster, 'attachment'),
  ]);
  const currentScoringKey = computeScoringKey(db);
  const sources = progress
    .slice(0, MAX_LISTED_SOURCES)
    .map(({ source, state, scoredCount, flaggedCount, pendingParts, scoredWith }) => {
      const isStale = scoredWith !== null && scoredWith !== currentScoringKey;
      return {
        id: source.id,
        name: source.name,
        flowCount: source.ingestStats?.flows ?? null,
        state,
        scoredCount,
        flaggedCount,
        pendingParts,
        isStale,
      };
    });
  return {
    attachments,
    sources,
    sourceCount: progress.length,
    unsyncedCount: findUnsyncedSources(db, progress).length,
    unfinishedCount: progress.filter(({ state }) => state !== 'scored').length,
  };
}
