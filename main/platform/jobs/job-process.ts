import { deserializeError } from '../../shared/errors.ts';
import type { JobContext } from '../job-context.ts';
import type { Platform, ProcessHandle, ProcessKind } from '../platform.ts';
import type { JobMessage, JobRequest } from './messages.ts';

/** A job's process was killed, or crashed. */
export class ProcessExitError extends Error {}

/** Owns one child process from start to exit. It runs one request at a time. */
export class JobProcess {
  isAlive = true;
  readonly #handle: ProcessHandle;
  readonly #exited = Promise.withResolvers<undefined>();
  #onReport: (report: JobMessage) => void = () => {};

  constructor(platform: Platform, kind: ProcessKind) {
    this.#handle = platform.startProcess(kind, {
      onMessage: (report) => this.#onReport(report as JobMessage),
      onExit: () => {
        this.isAlive = false;
        this.#onReport({ type: 'failed', error: { message: `The ${kind} process stopped unexpectedly` } });
        this.#exited.resolve(undefined);
      },
    });
  }

  run(request: JobRequest, { onProgress, onWarning }: Required<Omit<JobContext, 'signal'>>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#onReport = (report) => {
        if (report.type === 'progress') onProgress(report.progress);
        else if (report.type === 'warning') onWarning(report.warning);
        else if (report.type === 'done') resolve(report.result);
        else reject(this.isAlive ? deserializeError(report.error) : new ProcessExitError(report.error.message));
      };
      this.#handle.send(request);
    });
  }

  /** Resolves after the process exits, so that its staging files can be deleted. */
  async stop(): Promise<void> {
    if (this.isAlive) this.#handle.kill();
    await this.#exited.promise;
  }
}
