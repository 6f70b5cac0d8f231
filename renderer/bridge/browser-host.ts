import type { FileRequest } from '../../main/app/desktop/messages.ts';
import type { Host } from './host-interface.ts';

const RECONNECT_DELAY_MS = 1000;

async function sendPost(url: string, query: Record<string, string>, body?: File): Promise<string> {
  const response = await fetch(`${url}?${new URLSearchParams(query)}`, { method: 'POST', body });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** Uploads files to one directory on the server, preserving their relative paths. Returns their server paths. */
async function uploadFiles(selectedFiles: File[]): Promise<string[]> {
  const batchId = crypto.randomUUID();
  const paths: string[] = [];
  for (const file of selectedFiles)
    paths.push(await sendPost('uploads', { batch: batchId, name: file.webkitRelativePath || file.name }, file));
  return [...new Set(paths)];
}

function showFilePicker({ multiple = false, folder: directory = false }: FileRequest): Promise<File[]> {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple, webkitdirectory: directory });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = (): void => resolve([...(input.files ?? [])]);
    input.click();
  });
}

export const browserHost: Host = {
  connect({ onOpen, onClose, onMessage }) {
    let socket: WebSocket;
    const openSocket = (): void => {
      socket = new WebSocket(new URL('api', location.href.replace(/^http/, 'ws')));
      socket.onopen = onOpen;
      socket.onmessage = ({ data }: MessageEvent<string>): void => onMessage(data);
      socket.onclose = (): void => {
        onClose();
        setTimeout(openSocket, RECONNECT_DELAY_MS);
      };
    };
    openSocket();
    return (text) => socket.send(text);
  },
  focusWindow: () => window.focus(),
  files: {
    choose: async (request) => uploadFiles(await showFilePicker(request)),
    resolvePaths: uploadFiles,
    async save(name, write) {
      const id = crypto.randomUUID();
      await write(await sendPost('downloads', { id, name }));
      const href = `downloads?${new URLSearchParams({ id, name })}`;
      Object.assign(document.createElement('a'), { href, download: name }).click();
      return true;
    },
    onOpen() {
      // A browser has no menu or file manager that opens files in the page.
    },
  },
};
