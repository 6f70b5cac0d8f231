import { EventEmitter } from 'node:events';
import { type ErrorCode, formatError, getErrorCode } from '../../shared/errors.ts';
import type { EpochMetrics, Progress } from '../job-context.ts';
import type { Platform, ProcessKind } from '../platform.ts';
import type { JobDefinition } from './job-definition.ts';
import { JobProcess } from './job-process.ts';

export interface JobStatus {
  id: number;
  name: string;
  title: string;
  state: 'waiting' | 'running' | 'done' | 'failed' | 'cancelled';
  progress?: Progress;
  /** Per-epoch metrics so far, while the job trains a model. */
  epochs?: EpochMetrics[];
  /** Problems that did not fail the job, in the order reported. */
  warnings: string[];
  errorMessage?: string;
  errorCode?: ErrorCode;
  /** The message for its result, once it is done. */
  summary?: string;
  /** The id of the row that it created, such as a model. */
  createdId?: number;
  /** True once its failure or warnings need no more attention: the user dismissed them, or their cause is gone. */
  isDismissed?: boolean;
}

export interface JobOptions<Result> {
  /** What the analyst sees. A job without a title is background work, and is listed only if it warns. */
  title?: string;
  /** Jobs of one queue run one after another. By default each kind of process has a queue. */
  queue?: string;
  /** Keeps the process alive for the next job in this queue. */
  keepProcess?: boolean;
  onProgress?: (progress: Progress) => void;
  /** Commits the result. It runs before the job is marked done, and an error here fails the job. */
  onResult?: (result: Result) => unknown;
  getCreatedId?: (result: Result) => number;
  /** Whether the cause of its failure is gone. By default, it is once a job of the same name and title succeeds. */
  isResolved?: () => boolean;
}

export interface StartedJob<Result> {
  id: number;
  /** Rejects when the job fails or is cancelled. It need not be awaited. */
  result: Promise<Result>;
}

interface Job {
  status: JobStatus;
  cancel: AbortController;
  isResolved?: () => boolean;
}

const MAX_ENDED_JOBS = 200;
const MAX_EPOCHS = 200;
const MAX_WARNINGS = 100;

function hasEnded({ state }: JobStatus): boolean {
  return state !== 'waiting' && state !== 'running';
}

function isListed({ title, warnings }: JobStatus): boolean {
  return title !== '' || warnings.length > 0;
}

function appendEpoch(epochs: JobStatus['epochs'], { epochMetrics }: Progress): JobStatus['epochs'] {
  if (!epochMetrics?.epoch) return epochs;
  const earlier = (epochs ?? []).filter(({ epoch }) => epoch < epochMetrics.epoch);
  return [...earlier.filter((_, index) => earlier.length < MAX_EPOCHS || index % 2 === 0), epochMetrics];
}

/** Runs jobs in child processes. Emits `status` when the job list changes, and `ended` when a job finishes. */
export class JobRunner extends EventEmitter<{ status: []; ended: [name: string] }> {
  readonly #platform: Platform;
  readonly #jobs = new Map<number, Job>();
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #processes = new Map<string, JobProcess>();
  readonly #formatMessage: (message: string) => string;
  #lastId = 0;
  isClosing = false;

  /** `formatMessage` rewrites each warning and error message before it is listed. */
  constructor(platform: Platform, formatMessage = (message: string): string => message) {
    super();
    this.#formatMessage = formatMessage;
    this.#platform = platform;
  }

  start<Input, Result>(
    definition: JobDefinition<Input, Result>,
    input: NoInfer<Input>,
    options: JobOptions<NoInfer<Result>> = {},
  ): StartedJob<Result> {
    const { name } = definition;
    const id = ++this.#lastId;
    const job: Job = {
      status: { id, name, title: options.title ?? '', state: 'waiting', warnings: [] },
      cancel: new AbortController(),
      isResolved: options.isResolved,
    };
    const queue = options.queue ?? definition.process;
    const previousJob = this.#queues.get(queue) ?? Promise.resolve();
    const result = previousJob.then(() => this.#run(job, definition, queue, input, options));
    this.#queues.set(
      queue,
      result.catch(() => {}),
    );
    this.#jobs.set(id, job);
    this.#update(job, {});
    return { id, result };
  }

  list(): JobStatus[] {
    return [...this.#jobs.values()]
      .filter(({ status }) => isListed(status))
      .map(({ status, isResolved }) =>
        status.state === 'failed' && !status.isDismissed && isResolved?.() ? { ...status, isDismissed: true } : status,
      );
  }

  dismiss(id: number): void {
    const job = this.#jobs.get(id);
    if (job && hasEnded(job.status)) this.#update(job, { isDismissed: true });
  }

  /** Whether a listed job of one of these kinds is waiting or running. */
  hasActiveJob(...names: string[]): boolean {
    return this.list().some((status) => names.includes(status.name) && !hasEnded(status));
  }

  cancel(id: number): void {
    const job = this.#jobs.get(id);
    job?.cancel.abort(new Error('Cancelled'));
    if (job?.status.state === 'waiting') this.#update(job, { state: 'cancelled' });
  }

  async close(): Promise<void> {
    this.isClosing = true;
    for (const id of this.#jobs.keys()) this.cancel(id);
    await Promise.all(this.#queues.values());
    await Promise.all([...this.#processes.values()].map((process) => process.stop()));
  }

  async #run<Input, Result>(
    job: Job,
    definition: JobDefinition<Input, Result>,
    queue: string,
    input: Input,
    options: JobOptions<Result>,
  ): Promise<Result> {
    const { signal } = job.cancel;
    signal.throwIfAborted();
    const process = this.#getOrStartProcess(queue, definition.process);
    const stop = (): void => void process.stop();
    signal.addEventListener('abort', stop);
    this.#update(job, { state: 'running' });
    let finalStatus: Partial<JobStatus> = {};
    let warningCount = 0;
    try {
      const result = (await process.run(
        { name: job.status.name, input },
        {
          onProgress: (progress) => {
            this.#update(job, { progress, epochs: appendEpoch(job.status.epochs, progress) });
            options.onProgress?.(progress);
          },
          onWarning: (warning) => {
            if (++warningCount <= MAX_WARNINGS)
              this.#update(job, { warnings: [...job.status.warnings, this.#formatMessage(warning)] });
          },
        },
      )) as Result;
      await options.onResult?.(result);
      const { title } = job.status;
      const { summarize = (): string => `${title}: done` } = definition;
      finalStatus = {
        state: 'done',
        summary: title ? summarize(result) : undefined,
        createdId: options.getCreatedId?.(result),
      };
      this.#dismissEarlierFailures(job.status);
      return result;
    } catch (error) {
      finalStatus = signal.aborted
        ? { state: 'cancelled' }
        : { state: 'failed', errorMessage: this.#formatMessage(formatError(error)), errorCode: getErrorCode(error) };
      throw signal.aborted ? signal.reason : error;
    } finally {
      signal.removeEventListener('abort', stop);
      if (!options.keepProcess || signal.aborted) await process.stop();
      this.emit('ended', job.status.name);
      if (warningCount > MAX_WARNINGS)
        finalStatus.warnings = [...job.status.warnings, `And ${warningCount - MAX_WARNINGS} more`];
      this.#update(job, { ...finalStatus, epochs: undefined });
      this.#evictOldJobs();
    }
  }

  #dismissEarlierFailures({ name, title }: JobStatus): void {
    for (const { status, isResolved } of this.#jobs.values()) {
      const isSameJob = status.name === name && status.title === title;
      if (isSameJob && status.state === 'failed' && !status.isDismissed && !isResolved) this.dismiss(status.id);
    }
  }

  #getOrStartProcess(queue: string, kind: ProcessKind): JobProcess {
    const existing = this.#processes.get(queue);
    if (existing?.isAlive) return existing;
    const process = new JobProcess(this.#platform, kind);
    this.#processes.set(queue, process);
    return process;
  }

  #update(job: Job, change: Partial<JobStatus>): void {
    job.status = { ...job.status, ...change };
    if (isListed(job.status)) this.emit('status');
  }

  #evictOldJobs(): void {
    const ended = [...this.#jobs.values()].filter(({ status }) => hasEnded(status));
    for (const { status } of ended.slice(0, -MAX_ENDED_JOBS)) {
      const needsAttention =
        isListed(status) && !status.isDismissed && (status.state === 'failed' || status.warnings.length > 0);
      if (!needsAttention) this.#jobs.delete(status.id);
    }
  }
}
