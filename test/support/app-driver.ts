// Runs the built app with a direct API connection, which uses the same messages as the page.
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import type { ElectronApplication } from '@playwright/test';
import pidtree from 'pidtree';
import WebSocket from 'ws';
import { launchElectron, startServer } from '../e2e/launch-app.ts';

type ProcessRole = 'main' | 'workspace' | 'window' | 'job';

interface ApiConnection {
  pid: number;
  /** The page URL, for a server. `electron` is set instead for the desktop app. */
  address?: string;
  electron?: ElectronApplication;
  /** May never settle if a process dies during the call. */
  sendCall(call: { id: number }): Promise<{ type: string; data?: unknown; error?: { message: string } }>;
  listProcesses(): Promise<{ pid: number; role: ProcessRole }[]>;
  close(): Promise<void>;
}

async function connectToServer(workspace: string): Promise<ApiConnection> {
  const { address, pid, stop } = await startServer(workspace);
  const socket = new WebSocket(`${address.replace('http', 'ws')}api`, { origin: new URL(address).origin });
  const pendingCalls = new Map();
  socket.on('message', (text) => pendingCalls.get(JSON.parse(String(text)).id)?.(JSON.parse(String(text))));
  await once(socket, 'open');
  socket.on('error', () => {});
  return {
    pid,
    address,
    sendCall: (call) =>
      new Promise((resolve) => {
        pendingCalls.set(call.id, resolve);
        socket.send(JSON.stringify(call), () => {});
      }),
    listProcesses: async () => [
      { pid, role: 'main' },
      ...(await pidtree(pid)).map((child) => ({ pid: child, role: 'job' as const })),
    ],
    close: stop,
  };
}

/** Runs in the preload script's isolated world, and intercepts the replies on the port that it sends on. */
const INTERCEPT_REPLIES_SCRIPT = `
  if (!globalThis.replies) {
    const replies = (globalThis.replies = new Map());
    const post = MessagePort.prototype.postMessage;
    const handleReply = ({ data }) => replies.get(JSON.parse(data).id)?.(JSON.parse(data));
    MessagePort.prototype.postMessage = function (text) {
      this.addEventListener('message', handleReply);
      post.call(this, text);
    };
  }`;
export const PRELOAD_WORLD = 999;

async function connectToElectron(executable: string, workspace: string, switches: string[]): Promise<ApiConnection> {
  const app = await launchElectron(executable, workspace, switches);
  await (await app.firstWindow()).getByRole('navigation').first().waitFor({ timeout: 120_000 });
  const roles = { Browser: 'main', Tab: 'window', 'Nightjar workspace': 'workspace' };
  return {
    pid: app.process().pid,
    electron: app,
    sendCall: (call) =>
      app.evaluate(
        async ({ webContents }, { world, listen, id, text }) => {
          const [page] = webContents.getAllWebContents();
          const code = `${listen}; new Promise((resolve) => replies.set(${id}, resolve))`;
          const reply = page.executeJavaScriptInIsolatedWorld(world, [{ code }]);
          await page.executeJavaScript(`desktop.send(${JSON.stringify(text)})`);
          return reply;
        },
        { world: PRELOAD_WORLD, listen: INTERCEPT_REPLIES_SCRIPT, id: call.id, text: JSON.stringify(call) },
      ),
    listProcesses: async () =>
      (await app.evaluate(({ app }) => app.getAppMetrics())).flatMap(({ pid, type, name }) => {
        const role = roles[type] ?? roles[name] ?? (name?.startsWith('Nightjar') && 'job');
        return role ? { pid, role } : [];
      }),
    close: () => app.close(),
  };
}

export type AppDriver = Awaited<ReturnType<typeof startAppDriver>>;

/** Starts `nightjar serve`, or Electron if `electron` is the path of its binary. */
export async function startAppDriver(workspace: string, electron?: string, switches: string[] = []) {
  const { sendCall, ...connection } = await (electron
    ? connectToElectron(electron, workspace, switches)
    : connectToServer(workspace));
  // Ids are negative, so that they cannot collide with the page's.
  let id = 0;
  const createCaller = (type: string) => async (path: string, input?: unknown) => {
    const call = { id: --id, type, path, input };
    const reply = await sendCall(call);
    if (reply.type === 'failure') throw new Error(`${path}: ${reply.error.message}`);
    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the result type depends on the untyped path
    return reply.data as any;
  };
  const query = createCaller('query');
  const mutate = createCaller('mutation');
  /** Waits until no job is active, and returns the failed jobs. */
  async function waitUntilIdle() {
    for (;;) {
      const jobs = await query('jobs.list');
      if (!jobs.some(({ state }) => /^(waiting|running)$/.test(state)))
        return jobs.filter(({ state }) => state === 'failed');
      await setTimeout(40);
    }
  }
  return { ...connection, query, mutate, waitUntilIdle };
}
