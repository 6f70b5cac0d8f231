import type { Platform, ProcessEvents } from '../../platform/platform.ts';
import type { ToMain, ToWorkspace } from './messages.ts';

/** The workspace process's platform, which forwards each request to the main process. */
export function createDesktopPlatform(): Platform {
  const postToMain = (message: ToMain): void => process.parentPort.postMessage(message);
  const processes = new Map<number, ProcessEvents>();
  const prints = new Map<number, (pdf: Uint8Array | Error) => void>();
  let lastId = 0;

  process.parentPort.on('message', ({ data }: { data: ToWorkspace }) => {
    if (data.type === 'message') processes.get(data.id)?.onMessage(data.message);
    if (data.type === 'exit') {
      processes.get(data.id)?.onExit();
      processes.delete(data.id);
    }
    if (data.type === 'printed') {
      prints.get(data.id)?.(data.pdf);
      prints.delete(data.id);
    }
  });

  return {
    startProcess(kind, events) {
      const id = ++lastId;
      processes.set(id, events);
      postToMain({ type: 'start', id, kind });
      return {
        send: (message) => postToMain({ type: 'send', id, message }),
        kill: () => postToMain({ type: 'kill', id }),
      };
    },
    printToPdf: (request) =>
      new Promise((resolve, reject) => {
        prints.set(++lastId, (pdf) => (pdf instanceof Error ? reject(pdf) : resolve(pdf)));
        postToMain({ type: 'print', id: lastId, request });
      }),
  };
}
