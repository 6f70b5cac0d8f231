import { app, type BrowserWindow, ipcMain, type IpcMainInvokeEvent } from 'electron';
import { APP_URL } from './app-scheme.ts';
import { chooseFiles, chooseSavePath, offerAnotherWorkspace } from './dialogs.ts';
import { installMenu } from './menu.ts';
import type { FileRequest } from './messages.ts';
import { savePreferences } from './preferences.ts';
import { openWindow } from './window.ts';
import { WorkspaceProcess } from './workspace-process.ts';

/** The one window, and the workspace behind it. */
export class Desktop {
  readonly #window: BrowserWindow;
  #workspace: WorkspaceProcess;
  /** Resolves when the page is listening for files to open. */
  readonly #pageReady = Promise.withResolvers<undefined>();

  constructor(directory: string) {
    this.#workspace = this.#startWorkspace(directory);
    this.#window = openWindow();
    this.#window.on('closed', () => app.quit());
    this.#handle('connect', () => this.#workspace.connect(this.#window.webContents));
    this.#handle('listen-for-files', () => this.#pageReady.resolve(undefined));
    this.#handle('raise', () => this.raise());
    this.#handle('choose-files', (request: FileRequest) => chooseFiles(this.#window, request));
    this.#handle('choose-save-path', (name: string) => chooseSavePath(this.#window, name));
    this.#handle('open-workspace', (other: string) => this.#openWorkspace(other));
    installMenu({
      importFiles: async () => this.openFiles(await chooseFiles(this.#window, { title: 'Import', multiple: true })),
      openWorkspace: () => this.#chooseWorkspace(),
    });
  }

  async openFiles(paths: string[]): Promise<void> {
    await this.#pageReady.promise;
    if (paths.length > 0) this.#window.webContents.send('open-files', paths);
  }

  raise(): void {
    if (this.#window.isMinimized()) this.#window.restore();
    this.#window.focus();
  }

  close(): Promise<void> {
    return this.#workspace.close();
  }

  #startWorkspace(directory: string): WorkspaceProcess {
    return new WorkspaceProcess(directory)
      .once('died', () => {
        this.#workspace = this.#startWorkspace(directory);
        if (!this.#window.isDestroyed()) this.#workspace.connect(this.#window.webContents);
      })
      .once('refused', (errorMessage) => void this.#chooseAnotherOrQuit(errorMessage));
  }

  async #chooseAnotherOrQuit(errorMessage: string): Promise<void> {
    if (!(await offerAnotherWorkspace(this.#window, errorMessage)) || !(await this.#chooseWorkspace())) app.quit();
  }

  async #chooseWorkspace(): Promise<boolean> {
    const [directory] = await chooseFiles(this.#window, { title: 'Open or create a workspace', folder: true });
    if (directory) await this.#openWorkspace(directory);
    return Boolean(directory);
  }

  async #openWorkspace(directory: string): Promise<void> {
    await this.#workspace.close();
    savePreferences({ workspace: directory });
    this.#workspace = this.#startWorkspace(directory);
    this.#window.webContents.reload();
  }

  /** Registers an IPC handler that accepts only the app's own page. */
  #handle<Argument>(channel: string, handler: (argument: Argument) => unknown): void {
    ipcMain.handle(channel, ({ senderFrame }: IpcMainInvokeEvent, argument: Argument) => {
      if (!senderFrame?.url.startsWith(APP_URL)) throw new Error(`${channel} is for Nightjar's own page`);
      return handler(argument);
    });
  }
}
