import { planCompaction } from '../../storage/compaction.ts';
import type { Context } from '../api/index.ts';
import { compactSegmentsJob } from './jobs.ts';

const POLL_INTERVAL_MS = 1000;
/** A feed or its retention can invalidate a compacted file again and again. */
const MIN_JOB_INTERVAL_MS = 60_000;

/** Starts a compaction job whenever one is due and no import or rescore is running, until it is disposed of. */
export function scheduleCompaction({ workspace, jobs }: Context): Disposable {
  let nextStartAt = 0;
  let checkedRevision: unknown;
  const selectRevision = workspace.db.prepare('SELECT group_concat(score_file) FROM segments').pluck();
  const startIfDue = (): void => {
    if (Date.now() < nextStartAt || jobs.hasActiveJob(compactSegmentsJob.name, 'importFiles', 'rescore')) return;
    const revision = selectRevision.get();
    if (revision === checkedRevision) return;
    checkedRevision = revision;
    if (planCompaction(workspace).length === 0) return;
    nextStartAt = Date.now() + MIN_JOB_INTERVAL_MS;
    jobs.start(
      compactSegmentsJob,
      { workspace: workspace.directory },
      { title: 'Index flows for search', queue: 'compaction' },
    );
  };
  const timer = setInterval(startIfDue, POLL_INTERVAL_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
