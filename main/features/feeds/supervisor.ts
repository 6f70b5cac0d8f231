import type { JobRunner } from '../../platform/jobs/runner.ts';
import { formatError } from '../../shared/errors.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { runFeedJob } from './jobs.ts';
import { isFeedLocked, listFeeds, saveFeedError } from './repository.ts';

const POLL_INTERVAL_MS = 300;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;

interface Attempt {
  /** Null once it has ended. */
  jobId: number | null;
  startedAt: number;
  retryMs: number;
  retryAt: number;
}

/**
 * Keeps a job running for each enabled feed, unless another process is reading it. Restarts failed jobs with back-off.
 */
export class FeedSupervisor {
  readonly #workspace: Workspace;
  readonly #jobs: JobRunner;
  readonly #attempts = new Map<number, Attempt>();
  readonly #timer = setInterval(() => this.#reconcileJobs(), POLL_INTERVAL_MS);

  constructor(workspace: Workspace, jobs: JobRunner) {
    this.#workspace = workspace;
    this.#jobs = jobs;
  }

  #reconcileJobs(): void {
    const enabledIds = listFeeds(this.#workspace.db).flatMap(({ id, isEnabled }) => (isEnabled ? id : []));
    for (const [id, { jobId }] of this.#attempts) {
      if (enabledIds.includes(id)) continue;
      this.#attempts.delete(id);
      if (jobId !== null) this.#jobs.cancel(jobId);
    }
    for (const id of enabledIds) {
      const last = this.#attempts.get(id);
      const isDue = !last || (last.jobId === null && Date.now() >= last.retryAt);
      if (isDue && !isFeedLocked(this.#workspace, id)) this.#start(id, last?.retryMs ?? 0);
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#attempts.clear();
  }

  #start(id: number, lastRetryMs: number): void {
    const job = this.#jobs.start(runFeedJob, { workspace: this.#workspace.directory, id }, { queue: `feed ${id}` });
    const attempt: Attempt = { jobId: job.id, startedAt: Date.now(), retryMs: 0, retryAt: 0 };
    this.#attempts.set(id, attempt);
    job.result.catch((error: unknown) => {
      if (this.#attempts.get(id) !== attempt) return;
      const wasStable = Date.now() - attempt.startedAt > MAX_RETRY_MS;
      const retryMs = wasStable ? FIRST_RETRY_MS : Math.min(MAX_RETRY_MS, 2 * lastRetryMs || FIRST_RETRY_MS);
      Object.assign(attempt, { jobId: null, retryMs, retryAt: Date.now() + retryMs });
      saveFeedError(this.#workspace.db, id, formatError(error));
    });
  }
}
