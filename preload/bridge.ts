import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { DesktopBridge } from '../main/app/desktop/messages.ts';

let port: MessagePort | undefined;

const bridge: DesktopBridge = {
  connect(onOpen, onMessage) {
    ipcRenderer.on('port', ({ ports }) => {
      port?.close();
      port = ports[0];
      port.onmessage = ({ data }: MessageEvent<string>): void => onMessage(data);
      onOpen();
    });
    void ipcRenderer.invoke('connect');
  },
  send: (text) => port?.postMessage(text),
  chooseFiles: (request) => ipcRenderer.invoke('choose-files', request),
  chooseSavePath: (name) => ipcRenderer.invoke('choose-save-path', name),
  raise: () => void ipcRenderer.invoke('raise'),
  openWorkspace: (directory) => void ipcRenderer.invoke('open-workspace', directory),
  getFilePath: (file) => webUtils.getPathForFile(file),
  onOpenFiles(listener) {
    ipcRenderer.removeAllListeners('open-files').on('open-files', (_, paths: string[]) => listener(paths));
    void ipcRenderer.invoke('listen-for-files');
  },
};

contextBridge.exposeInMainWorld('desktop', bridge);
