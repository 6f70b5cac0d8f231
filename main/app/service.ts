import { callTRPCProcedure, TRPCError } from '@trpc/server';
import { z } from 'zod';
import type { Context } from '../features/api/trpc.ts';
import { pollClusterAlerts } from '../features/cluster/status.ts';
import { FeedSupervisor } from '../features/feeds/supervisor.ts';
import { Forwarder } from '../features/forwarding/forwarder.ts';
import { scheduleCompaction } from '../features/hunt/compaction-scheduler.ts';
import { scheduleRescore } from '../features/scoring/schedule-rescore.ts';
import { JobRunner } from '../platform/jobs/runner.ts';
import type { Platform } from '../platform/platform.ts';
import { serializeError } from '../shared/errors.ts';
import { deleteOrphanedFiles } from '../storage/staging.ts';
import { stripTransferDirectories } from '../storage/stored-paths.ts';
import type { Workspace } from '../storage/workspace.ts';
import { type Call, callSchema, type ServiceMessage } from './messages.ts';
import { appRouter } from './router.ts';

/** One page's side of the service. Messages are JSON text. */
export interface Connection {
  receive(text: string): void;
  close(): void;
}

/** How often to look for changes by another process, such as the command line. */
const POLL_INTERVAL_MS = 500;

/** Omits each issue's property path, such as `localNetworks[0]`, which means nothing to the user. */
function formatValidationError({ issues }: z.ZodError): string {
  return [...new Set(issues.map(({ message }) => message))].join('; ');
}

/** Serves the API of one workspace to any number of pages, and notifies them of changes. */
export class Service {
  readonly context: Context;
  readonly #pages = new Set<(text: string) => void>();
  readonly #pollTimer = setInterval(() => this.#broadcastIfChanged(), POLL_INTERVAL_MS);
  readonly #forwarder: Forwarder;
  readonly #closing = new AbortController();
  readonly #feeds: FeedSupervisor;
  readonly #compaction: Disposable;
  #revision: string;

  constructor(workspace: Workspace, platform: Platform) {
    const jobs = new JobRunner(platform, (message) => stripTransferDirectories(workspace.directory, message));
    this.context = { workspace, jobs, platform };
    this.#forwarder = new Forwarder(workspace);
    this.#feeds = new FeedSupervisor(workspace, jobs);
    this.#revision = this.#readRevision();
    jobs.on('status', () => this.#broadcast({ type: 'jobs', jobs: jobs.list() }));
    jobs.on('ended', () => this.#broadcastIfChanged());
    jobs.on('ended', () => deleteOrphanedFiles(workspace));
    deleteOrphanedFiles(workspace);
    if (!workspace.cluster) scheduleRescore(this.context);
    this.#compaction = scheduleCompaction(this.context);
    void pollClusterAlerts(this.context, this.#closing.signal);
  }

  connect(send: (text: string) => void): Connection {
    this.#pages.add(send);
    const reply = (message: ServiceMessage): void => send(JSON.stringify(message));
    reply({ type: 'jobs', jobs: this.context.jobs.list() });
    return {
      receive: (text) => void this.#handleCall(callSchema.parse(JSON.parse(text)), reply),
      close: () => this.#pages.delete(send),
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async close(): Promise<void> {
    clearInterval(this.#pollTimer);
    this.#closing.abort();
    this.#compaction[Symbol.dispose]();
    this.#feeds.close();
    await this.#forwarder.close();
    await this.context.jobs.close();
    this.context.workspace.close();
  }

  async #handleCall({ id, type, path, input }: Call, reply: (message: ServiceMessage) => void): Promise<void> {
    try {
      const getRawInput = async (): Promise<unknown> => input;
      const call = { router: appRouter, ctx: this.context, path, type, getRawInput, signal: undefined, batchIndex: 0 };
      reply({ type: 'result', id, data: await callTRPCProcedure(call) });
    } catch (error) {
      const cause = (error instanceof TRPCError && error.cause) || error;
      const { message, code } = serializeError(cause instanceof z.ZodError ? formatValidationError(cause) : cause);
      reply({
        type: 'failure',
        id,
        error: { message: stripTransferDirectories(this.context.workspace.directory, message), code },
      });
    }
    if (type === 'mutation') this.#broadcastIfChanged();
  }

  /** SQLite counts this connection's writes in `total_changes`, and other connections' in `data_version`. */
  #readRevision(): string {
    const sql = "SELECT total_changes() || '.' || data_version FROM pragma_data_version";
    return this.context.workspace.db.prepare(sql).pluck().get() as string;
  }

  #broadcastIfChanged(): void {
    const revision = this.#readRevision();
    if (revision === this.#revision) return;
    this.#revision = revision;
    this.#broadcast({ type: 'changed' });
  }

  #broadcast(message: ServiceMessage): void {
    const text = JSON.stringify(message);
    for (const send of this.#pages) send(text);
  }
}
