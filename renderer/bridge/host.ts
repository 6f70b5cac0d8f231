import type { DesktopBridge } from '../../main/app/desktop/messages.ts';
import { browserHost } from './browser-host.ts';
import type { FileAccess, Host } from './host-interface.ts';

function createDesktopHost(desktop: DesktopBridge): Host {
  return {
    connect({ onOpen, onClose, onMessage }) {
      let isFirstConnection = true;
      desktop.connect(() => {
        if (!isFirstConnection) onClose();
        isFirstConnection = false;
        onOpen();
      }, onMessage);
      return desktop.send;
    },
    focusWindow: desktop.raise,
    openWorkspace: desktop.openWorkspace,
    files: {
      choose: desktop.chooseFiles,
      resolvePaths: async (droppedFiles) => droppedFiles.map((file) => desktop.getFilePath(file)),
      async save(name, write) {
        const path = await desktop.chooseSavePath(name);
        if (path) await write(path);
        return path !== null;
      },
      onOpen: desktop.onOpenFiles,
    },
  };
}

const { desktop } = window as { desktop?: DesktopBridge };

export const isDesktop: boolean = desktop !== undefined;
export const host: Host = desktop ? createDesktopHost(desktop) : browserHost;
export const files: FileAccess = host.files;
