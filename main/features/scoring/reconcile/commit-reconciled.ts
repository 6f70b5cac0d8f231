import type { JobContext } from '../../../platform/job-context.ts';
import { type ActionResult, runAuditedAction } from '../../../storage/actions.ts';
import { CorruptSegmentError } from '../../../storage/duckdb/segment-catalog.ts';
import { listStoredRecords } from '../../../storage/flow-records.ts';
import { listSegments } from '../../../storage/segments.ts';
import { getSource } from '../../../storage/sources.ts';
import { Staging } from '../../../storage/staging.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { commitSegments, deleteSourceRows } from '../commit.ts';
import { reconcileSources, type Reconciliation } from './reconcile.ts';
import type { ReconcileRequest } from './request.ts';

const MAX_ATTEMPTS = 20;

class StaleReconciliationError extends Error {
  constructor() {
    super('other jobs kept changing the same flows: try again');
  }
}

interface CommitSteps<Result> {
  /** Called before each attempt. */
  getRequest(): ReconcileRequest;
  /** Returns the function that runs inside the transaction. That must call `reconciliation.apply`. */
  prepare(reconciliation: Reconciliation): (() => Result) | Promise<() => Result>;
}

/** Reconciles and commits, and starts again if another job changes the same flows meanwhile. */
export async function commitReconciled<Result>(
  workspace: Workspace,
  staging: Staging,
  steps: CommitSteps<Result>,
  jobContext: JobContext = {},
): Promise<Result> {
  const readScoreFiles = (): string =>
    listSegments(workspace.db)
      .map(({ scoreFile }) => scoreFile)
      .join();
  for (let attempt = 1; ; attempt++) {
    const scoreFiles = readScoreFiles();
    try {
      const reconciliation = await reconcileSources(workspace, staging, steps.getRequest(), jobContext);
      const commit = await steps.prepare(reconciliation);
      let result: Result | undefined;
      await commitSegments(workspace, staging, reconciliation.segments, {
        recordFiles: reconciliation.recordFiles,
        beforeCommit() {
          jobContext.signal?.throwIfAborted();
          if (!reconciliation.isCurrent()) throw new StaleReconciliationError();
          result = commit();
        },
      });
      return result as Result;
    } catch (error) {
      const wasFileReplaced = error instanceof CorruptSegmentError && readScoreFiles() !== scoreFiles;
      if (attempt === MAX_ATTEMPTS || !(error instanceof StaleReconciliationError || wasFileReplaced)) throw error;
    }
  }
}

/** Merges flows that a feed has overwritten with the records that other sources have of them. */
export async function remergeFlows(workspace: Workspace, flowIds: number[]): Promise<void> {
  const amendedFlowIds = [...new Set(listStoredRecords(workspace.db, flowIds).map(({ flowId }) => flowId))];
  if (amendedFlowIds.length === 0) return;
  using staging = new Staging(workspace);
  await commitReconciled(workspace, staging, {
    getRequest: () => ({ amendedFlowIds }),
    prepare: (reconciliation) => () => reconciliation.apply(),
  });
}

/** What other sources hold of its conversations stays, with the decisions and labels. */
export async function removeSource(workspace: Workspace, id: number): Promise<ActionResult<void>> {
  const { db } = workspace;
  const { name, sha256 } = getSource(db, id);
  const action = { kind: 'sources.remove', summary: `Removed the source ${name}`, subjects: [`source:${id}`] };
  using staging = new Staging(workspace);
  return await commitReconciled(workspace, staging, {
    getRequest: () => ({ removedSourceIds: [id] }),
    prepare: (reconciliation) => () =>
      runAuditedAction(db, { ...action, details: { sha256 }, undoable: false }, () => {
        reconciliation.apply();
        deleteSourceRows(db, id);
      }),
  });
}
