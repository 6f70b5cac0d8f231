import { EventEmitter, once } from 'node:events';
import { MessageChannelMain, type UtilityProcess, type WebContents } from 'electron';
import type { ProcessKind } from '../../platform/platform.ts';
import { appendToLogFile } from './log.ts';
import type { ToMain, ToWorkspace } from './messages.ts';
import { printToPdf } from './print.ts';
import { forkUtility, killUtility } from './utility.ts';

const CLOSE_TIMEOUT_MS = 3000;

/**
 * Owns the workspace process and its job processes. Emits `refused` if the workspace cannot be opened, and `died` if
 * the process exits unexpectedly after opening it.
 */
export class WorkspaceProcess extends EventEmitter<{ refused: [cause: string]; died: [] }> {
  readonly #child: UtilityProcess;
  readonly #jobs = new Map<number, UtilityProcess>();
  #state: 'opening' | 'open' | 'ended' = 'opening';

  constructor(directory: string) {
    super();
    this.#child = forkUtility('app/desktop/desktop-workspace', 'workspace', [directory]);
    this.#child.on('message', (message: ToMain) => this.#handleMessage(message));
    this.#child.once('exit', (code) => {
      const state = this.#state;
      this.#state = 'ended';
      this.#jobs.forEach(killUtility);
      if (state === 'ended') return;
      appendToLogFile(`The workspace process ended with code ${code}`);
      if (state === 'open') this.emit('died');
      else this.emit('refused', `The workspace process ended with code ${code} while starting.`);
    });
  }

  /** Gives a page a port of its own to the workspace process. */
  connect(page: WebContents): void {
    const { port1, port2 } = new MessageChannelMain();
    this.#child.postMessage({ type: 'page' } satisfies ToWorkspace, [port1]);
    page.postMessage('port', null, [port2]);
  }

  async close(): Promise<void> {
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#postMessage({ type: 'close' });
    const timer = setTimeout(() => killUtility(this.#child), CLOSE_TIMEOUT_MS);
    await once(this.#child, 'exit');
    clearTimeout(timer);
  }

  #postMessage(message: ToWorkspace): void {
    this.#child.postMessage(message);
  }

  #handleMessage(message: ToMain): void {
    switch (message.type) {
      case 'opened':
        if (this.#state === 'opening') this.#state = 'open';
        return;
      case 'refused':
        this.#state = 'ended';
        killUtility(this.#child);
        return void this.emit('refused', message.cause);
      case 'start':
        return this.#startJob(message.id, message.kind);
      case 'send':
        return this.#jobs.get(message.id)?.postMessage(message.message);
      case 'kill': {
        const job = this.#jobs.get(message.id);
        return job && killUtility(job);
      }
      case 'print':
        return void printToPdf(message.request)
          .catch((error: Error) => error)
          .then((pdf) => this.#postMessage({ type: 'printed', id: message.id, pdf }));
    }
  }

  #startJob(id: number, kind: ProcessKind): void {
    const job = forkUtility('app/desktop/desktop-job', kind);
    this.#jobs.set(id, job);
    job.on('message', (message: { type: string }) => {
      if (message.type !== 'service') this.#postMessage({ type: 'message', id, message });
    });
    job.once('exit', () => {
      this.#jobs.delete(id);
      this.#postMessage({ type: 'exit', id });
    });
  }
}
