import { fork } from 'node:child_process';
import { getEntryPath } from '../../platform/paths.ts';
import type { Platform } from '../../platform/platform.ts';

export const nodePlatform: Platform = {
  startProcess(kind, { onMessage, onExit }) {
    const child = fork(getEntryPath('app/node-job'), [kind], {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      execArgv: [],
    });
    // A process that cannot start, or be reached, also closes; its job fails then.
    child
      .on('message', onMessage)
      .on('error', () => child.kill('SIGKILL'))
      .once('close', onExit);
    return { send: (message) => child.send(message as object), kill: () => child.kill('SIGKILL') };
  },
  printToPdf: async (request) => (await import('./chromium.ts')).printWithChromium(request),
};
