import { ProcessExitError } from '../../platform/jobs/job-process.ts';
import type { Context } from '../api/index.ts';
import { rescoreJob } from './jobs.ts';
import { listStaleSourceIds } from './scoring-config.ts';

const MAX_ATTEMPTS = 3;

/** Call it after any change that could alter scores. The job queues behind imports, so it covers them too. */
export function scheduleRescore(context: Context, attemptsLeft = MAX_ATTEMPTS): void {
  const { jobs, workspace } = context;
  if (jobs.list().some(({ name, state }) => name === rescoreJob.name && state === 'waiting')) return;
  if (!jobs.hasActiveJob('importFiles', rescoreJob.name) && listStaleSourceIds(workspace.db).length === 0) return;
  jobs
    .start(rescoreJob, { workspace: workspace.directory }, { title: 'Rescore flows', queue: 'ingest' })
    .result.catch(
      (error) => error instanceof ProcessExitError && attemptsLeft > 1 && scheduleRescore(context, attemptsLeft - 1),
    );
}
