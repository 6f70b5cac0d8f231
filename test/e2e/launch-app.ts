import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import readline from 'node:readline';
import { _electron, chromium, type Page } from '@playwright/test';
import { findChromium } from '../../main/app/cli/chromium.ts';
import { APP_ROOT } from '../../main/platform/paths.ts';

/** A running instance of the built app. */
export interface RunningApp {
  page: Page;
  /** The root of the app's process tree. */
  pid: number;
  /** Selects `files` in the dialog that `openDialog` opens. */
  chooseFiles(files: string[], openDialog: () => Promise<unknown>): Promise<void>;
  /** Enters `file` in the dialog that `openDialog` opens. In Electron the write may finish after this resolves. */
  saveAs(file: string, openDialog: () => Promise<unknown>): Promise<void>;
  close(): Promise<void>;
}

/** Set NIGHTJAR_APP to a packaged `app.asar` to run it instead of the checkout. */
export function launchElectron(executablePath: string, workspace: string, switches: string[] = []) {
  return _electron.launch({
    executablePath,
    args: [process.env.NIGHTJAR_APP ?? APP_ROOT, `--user-data-dir=${path.join(workspace, '../profile')}`, ...switches],
    env: { ...process.env, NIGHTJAR_WORKSPACE: workspace },
    colorScheme: null,
  });
}

async function launchInElectron(executablePath: string, workspace: string): Promise<RunningApp> {
  const app = await launchElectron(executablePath, workspace);
  return {
    page: await app.firstWindow(),
    pid: app.process().pid as number,
    async chooseFiles(files, openDialog) {
      await app.evaluate(({ dialog }, filePaths) => {
        dialog.showOpenDialog = async () => ({ canceled: false, filePaths });
      }, files);
      await openDialog();
    },
    async saveAs(file, openDialog) {
      await app.evaluate(({ dialog }, filePath) => {
        dialog.showSaveDialog = async () => ({ canceled: false, filePath });
      }, file);
      await openDialog();
    },
    close: () => app.close(),
  };
}

/** Starts the built `nightjar serve`. */
export async function startServer(workspace: string) {
  const command = [path.join(APP_ROOT, 'out/main/launcher.cjs'), 'serve', '--workspace', workspace];
  const server = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'pipe'] });
  let stderr = '';
  server.stderr.on('data', (text) => (stderr += text));
  const exited = once(server, 'close');
  const [address] = await Promise.race([once(readline.createInterface(server.stdout), 'line'), exited]);
  if (typeof address !== 'string') throw new Error(`The server did not start: ${stderr}`);
  const stopServer = async () => {
    server.kill();
    await exited;
  };
  return { address, pid: server.pid as number, stop: stopServer };
}

async function launchInBrowser(workspace: string): Promise<RunningApp> {
  const [server, browser] = await Promise.all([
    startServer(workspace),
    chromium.launch({ executablePath: findChromium() }),
  ]);
  const page = await (await browser.newContext({ viewport: { width: 1440, height: 900 } })).newPage();
  await page.goto(server.address);
  return {
    page,
    pid: server.pid,
    async chooseFiles(files, openDialog) {
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), openDialog()]);
      await chooser.setFiles(files);
    },
    async saveAs(file, openDialog) {
      const [download] = await Promise.all([page.waitForEvent('download'), openDialog()]);
      await download.saveAs(file);
    },
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

export function launchApp(workspace: string) {
  const electron = process.env.NIGHTJAR_ELECTRON;
  return electron ? launchInElectron(electron, workspace) : launchInBrowser(workspace);
}
