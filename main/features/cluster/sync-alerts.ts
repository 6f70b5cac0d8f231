import type { JobContext } from '../../platform/job-context.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { matchValue } from '../../shared/query/tree.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { createClusterFlowStore } from '../../storage/opensearch/cluster-store.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { readStateIndexUuid } from '../../storage/opensearch/indices.ts';
import { readScoringProgress, type SourceProgress } from '../../storage/opensearch/progress.ts';
import { getSourceIdRange, listSyncedSources, saveSyncedSource } from '../../storage/opensearch/synced-sources.ts';
import { saveSource } from '../../storage/sources.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { raiseAlerts, readFlaggedFlows } from '../alerts/index.ts';
import { enqueueAlerts } from '../forwarding/index.ts';

function buildIngestStats({ source, scoredCount }: SourceProgress): IngestStats {
  const reveals = 'Attached indices hold what their sensor logged, and no packets.';
  const counts = { read: scoredCount, used: scoredCount, flows: scoredCount, skipped: [], warnings: [] };
  return source.ingestStats ?? { format: 'ECS documents', unit: 'rows', ...counts, visibilityNote: reveals };
}

export function assertSameCluster(db: Database, stateIndexUuid: string | null): void {
  if (stateIndexUuid !== db.prepare('SELECT identity FROM cluster').pluck().get())
    throw new Error(
      'The cluster’s indices are no longer those that this workspace connected to. Disconnect, and connect again',
    );
}

/** Returns the sources whose verdicts have changed since the last alert sync. */
export function findUnsyncedSources(db: Database, progress: SourceProgress[]): SourceProgress[] {
  const revisions = new Map(listSyncedSources(db).map(({ id, revision }) => [id, revision]));
  return progress.filter(
    ({ source, scoredWith, revision }) => scoredWith !== null && revisions.get(source.id) !== revision,
  );
}

/**
 * Updates the workspace's alerts from the cluster's verdicts, in one transaction per source, and returns the number of
 * sources. Alerts are stored locally because triage decisions refer to their flows.
 */
export async function syncAlerts({ db }: Workspace, cluster: Cluster, jobContext: JobContext = {}): Promise<number> {
  const stateIndexUuid = await readStateIndexUuid(cluster);
  assertSameCluster(db, stateIndexUuid);
  const unsyncedSources = findUnsyncedSources(db, await readScoringProgress(cluster));
  for (const [index, progress] of unsyncedSources.entries()) {
    const { source } = progress;
    jobContext.onProgress?.({
      stage: `Reading the alerts of ${source.name}`,
      fraction: index / unsyncedSources.length,
    });
    const flaggedFlows = await readFlaggedFlows(db, createClusterFlowStore(cluster, matchValue('source', source.id)));
    runTransaction(db, () => {
      assertSameCluster(db, stateIndexUuid);
      saveSource(db, { ...source, ingestStats: buildIngestStats(progress) });
      saveSyncedSource(db, progress);
      enqueueAlerts(db, raiseAlerts(db, [getSourceIdRange(source.id)], flaggedFlows));
    });
  }
  return unsyncedSources.length;
}

export function runSyncAlertsJob(input: { workspace: string }, jobContext: JobContext): Promise<number> {
  return withWorkspace(input.workspace, async (workspace) =>
    workspace.cluster ? syncAlerts(workspace, workspace.cluster, jobContext) : 0,
  );
}
