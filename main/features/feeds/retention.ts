import fs from 'node:fs';
import path from 'node:path';
import { pluralize } from '../../shared/format/format.ts';
import { DAY_MS } from '../../shared/format/time.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { deleteSegments, listSegmentFiles, listSegments, type Segment } from '../../storage/segments.ts';
import { readSettings } from '../../storage/settings.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { removeFlowsFromAlerts } from '../alerts/index.ts';
import { deleteInvalidatedLabels, labelTriageDecisions } from '../labels/index.ts';
import { commitReconciled, type Reconciliation } from '../scoring/index.ts';
import { listFeeds } from './repository.ts';

interface SegmentUsage {
  segment: Segment;
  bytes: number;
  /** The flow file's modification time. */
  writtenAt: number;
}

/** Most recently written first. */
export function listFeedSegments({ db, directory }: Workspace): SegmentUsage[] {
  return listFeeds(db)
    .flatMap(({ id }) => listSegments(db, id))
    .map((segment) => {
      const stats = listSegmentFiles(segment).map((file) =>
        fs.statSync(path.join(directory, file), { throwIfNoEntry: false }),
      );
      const bytes = stats.reduce((sum, file) => sum + (file?.size ?? 0), 0);
      return { segment, bytes, writtenAt: stats[0]?.mtimeMs ?? Date.now() };
    })
    .sort((a, b) => b.writtenAt - a.writtenAt);
}

function findExpiredSegments(workspace: Workspace): Segment[] {
  const { retentionDays, retentionGigabytes } = readSettings(workspace.db);
  if (retentionDays === null && retentionGigabytes === null) return [];
  const oldest = Date.now() - (retentionDays ?? Infinity) * DAY_MS;
  let remainingBytes = (retentionGigabytes ?? Infinity) * 1e9;
  return listFeedSegments(workspace)
    .filter(({ bytes, writtenAt }) => (remainingBytes -= bytes) < 0 || writtenAt < oldest)
    .map(({ segment }) => segment);
}

/** Deletes the feeds' flows that are too old or too many, with their alerts. Labels, cases and imports keep theirs. */
export async function applyRetention(workspace: Workspace): Promise<void> {
  const { db } = workspace;
  if (findExpiredSegments(workspace).length === 0) return;
  await labelTriageDecisions(workspace);
  let segments: Segment[] = [];
  const getRequest = (): { removedSegments: Segment[] } => ({
    removedSegments: (segments = findExpiredSegments(workspace)),
  });
  const deleteExpired = (reconciliation: Reconciliation): void => {
    const flowCount = segments.reduce((sum, { length }) => sum + length, 0);
    if (flowCount === 0) return;
    const subjects = [...new Set(segments.map(({ sourceId }) => `source:${sourceId}`))];
    const summary = `Deleted ${pluralize(flowCount, 'flow')} of feeds, as retention is set`;
    runAuditedAction(db, { kind: 'feeds.retention', summary, subjects, undoable: false }, () => {
      reconciliation.apply();
      deleteInvalidatedLabels(db);
      removeFlowsFromAlerts(db, segments);
      deleteSegments(db, segments);
      db.prepare(
        `DELETE FROM feed_keys WHERE flow_id >= coalesce(
           (SELECT first_id + length FROM segments WHERE first_id <= flow_id ORDER BY first_id DESC), 0)`,
      ).run();
    });
  };
  using staging = new Staging(workspace);
  await commitReconciled(workspace, staging, {
    getRequest,
    prepare: (reconciliation) => () => deleteExpired(reconciliation),
  });
}

export function runApplyRetentionJob({ workspace }: { workspace: string }): Promise<void> {
  return withWorkspace(workspace, applyRetention);
}
