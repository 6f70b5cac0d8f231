import type { Call, ServiceMessage } from '../../main/app/messages.ts';
import type { JobStatus } from '../../main/platform/jobs/runner.ts';
import { deserializeError } from '../../main/shared/errors.ts';
import { host } from './host.ts';

export interface ConnectionListeners {
  onChanged(): void;
  onJobs(jobs: JobStatus[]): void;
}

const CONNECTION_LOST_MESSAGE = 'The connection to the workspace was lost. Check that the last action took effect.';

/** Connects to the workspace process, and returns a function that sends an API call and resolves to its result. */
export function openApiConnection({ onChanged, onJobs }: ConnectionListeners): (call: Call) => Promise<unknown> {
  const pendingCalls = new Map<number, PromiseWithResolvers<unknown>>();
  let queuedMessages: string[] | null = [];
  let wasDisconnected = false;

  const send = host.connect({
    onOpen() {
      queuedMessages?.forEach((text) => send(text));
      queuedMessages = null;
      if (wasDisconnected) onChanged();
    },
    onClose() {
      wasDisconnected = true;
      queuedMessages = [];
      pendingCalls.forEach(({ reject }) => reject(new Error(CONNECTION_LOST_MESSAGE)));
      pendingCalls.clear();
    },
    onMessage(text) {
      const message: ServiceMessage = JSON.parse(text);
      if (message.type === 'changed') return onChanged();
      if (message.type === 'jobs') return onJobs(message.jobs);
      if (message.type === 'result') pendingCalls.get(message.id)?.resolve(message.data);
      else pendingCalls.get(message.id)?.reject(deserializeError(message.error));
      pendingCalls.delete(message.id);
    },
  });

  return ({ id, type, path, input }) => {
    const response = Promise.withResolvers<unknown>();
    pendingCalls.set(id, response);
    const text = JSON.stringify({ id, type, path, input });
    if (queuedMessages) queuedMessages.push(text);
    else send(text);
    return response.promise;
  };
}
