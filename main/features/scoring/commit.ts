import { type Action, runAuditedAction } from '../../storage/actions.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { assertLocalWorkspace } from '../../storage/opensearch/connection.ts';
import { findSegment, type FlowFiles, listSegments, type Segment } from '../../storage/segments.ts';
import type { Staging } from '../../storage/staging.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { raiseAlerts, readFlaggedFlows, removeFlowsFromAlerts } from '../alerts/index.ts';
import { enqueueAlerts } from '../forwarding/index.ts';
import { deleteInvalidatedLabels } from '../labels/index.ts';

interface CommitOptions {
  /** Omitted if `beforeCommit` audits, and for feeds, whose commits are too frequent to audit. */
  action?: Action;
  /** Runs first inside the transaction, for example to add the source. If it throws, nothing is committed. */
  beforeCommit(): void;
  /** Staged files that are published with the segments. */
  recordFiles?: FlowFiles[];
  /** Runs inside the transaction, and returns the segments to commit. */
  filterSegments?(segments: Segment[]): Segment[];
}

/** Commits new or rescored segments in one transaction with their alerts and audit entry. */
export async function commitSegments(
  { db }: Workspace,
  staging: Staging,
  segments: Segment[],
  { action, beforeCommit, filterSegments, recordFiles }: CommitOptions,
): Promise<void> {
  const { batches, hits } = await readFlaggedFlows(db, staging.openFlowStore(segments));
  const commit = (): void => {
    assertLocalWorkspace(db);
    beforeCommit();
    const committed = filterSegments?.(segments) ?? segments;
    staging.publish(committed, recordFiles);
    // A batch lies within one segment.
    const changedAlertIds = raiseAlerts(db, committed, {
      hits,
      batches: batches.filter(({ numbers }) => findSegment(committed, Number(numbers.id?.[0]))),
    });
    enqueueAlerts(db, changedAlertIds);
  };
  if (action) runAuditedAction(db, { ...action, undoable: false }, commit);
  else runTransaction(db, commit);
}

/** Call it inside a transaction, and `deleteOrphanedFiles` afterwards. */
export function deleteSourceRows(db: Database, id: number): void {
  deleteInvalidatedLabels(db);
  removeFlowsFromAlerts(db, listSegments(db, id));
  db.prepare('DELETE FROM sources WHERE id = ?').run(id);
}
