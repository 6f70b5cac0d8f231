import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

export const execFileAsync = promisify(execFile);

/** Polls `predicate` until it is true. Throws after `timeoutSeconds`. */
export async function waitUntil(description: string, predicate: () => boolean | Promise<boolean>, timeoutSeconds = 90) {
  const deadline = Date.now() + timeoutSeconds * 1000;
  while (!(await predicate())) {
    if (Date.now() > deadline) throw new Error(`Timed out after ${timeoutSeconds} s waiting for ${description}`);
    await sleep(400);
  }
}

const openSandboxes = new Set<Sandbox>();
let namespaceCount = 0;
let isShuttingDown = false;

/** A directory, network namespaces and the processes in them, which are torn down together. */
export class Sandbox {
  readonly directory: string;
  readonly #namespaces: string[] = [];
  readonly #abortController = new AbortController();
  readonly #children: ChildProcess[] = [];
  #closing?: Promise<void>;

  constructor(directory: string) {
    if (isShuttingDown) throw new Error('The lab is closing');
    this.directory = directory;
    fs.rmSync(directory, { recursive: true, force: true });
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    openSandboxes.add(this);
  }

  static async closeAll() {
    isShuttingDown = true;
    await Promise.all([...openSandboxes].map((sandbox) => sandbox.close()));
  }

  resolvePath(name: string) {
    return path.join(this.directory, name);
  }

  writeFile(name: string, content: string | string[] | Buffer) {
    const file = this.resolvePath(name);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(file, Array.isArray(content) ? `${content.join('\n')}\n` : content, { mode: 0o600 });
    return file;
  }

  async createNamespace() {
    const name = `lab${process.pid}n${namespaceCount++}`;
    this.#abortController.signal.throwIfAborted();
    execFileSync('ip', ['netns', 'add', name]);
    this.#namespaces.push(name);
    await this.runShell(name, ['ip link set lo up', 'echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6']);
    return name;
  }

  async runShell(namespace: string, lines: string[], timeoutSeconds = 120) {
    const { signal } = this.#abortController;
    const command = ['netns', 'exec', namespace, 'sh', '-ec', lines.join('\n')];
    return (
      await execFileAsync('ip', command, {
        cwd: this.directory,
        env: this.#buildEnvironment(),
        signal,
        timeout: timeoutSeconds * 1000,
      })
    ).stdout;
  }

  /** Starts a process with its output appended to `LOGNAME.log`. Its stdin stays open. */
  startProcess(namespace: string, logName: string, command: string) {
    this.#abortController.signal.throwIfAborted();
    const output = fs.openSync(this.resolvePath(`${logName}.log`), 'a');
    const child = spawn('ip', ['netns', 'exec', namespace, 'sh', '-c', `exec ${command}`], {
      cwd: this.directory,
      env: this.#buildEnvironment(),
      stdio: ['pipe', output, output],
      detached: true,
    });
    fs.closeSync(output);
    child.stdin?.on('error', () => child.kill());
    this.#children.push(child);
    return child;
  }

  readLog(name: string) {
    return fs.readFileSync(this.resolvePath(`${name}.log`), 'utf8');
  }

  waitForLog(name: string, text: string, timeoutSeconds?: number) {
    return waitUntil(
      `"${text}" in ${this.resolvePath(name)}.log`,
      () => this.readLog(name).includes(text),
      timeoutSeconds,
    );
  }

  close() {
    return (this.#closing ??= this.#tearDown());
  }

  async #tearDown() {
    this.#abortController.abort();
    await Promise.all(this.#children.splice(0).map((child) => stopProcess(child, 'SIGKILL')));
    await Promise.all(this.#namespaces.splice(0).map((name) => execFileAsync('ip', ['netns', 'del', name])));
    openSandboxes.delete(this);
  }

  /** A minimal environment, so that the user's proxy and home directory settings do not affect the lab's programs. */
  #buildEnvironment() {
    return { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, HOME: this.directory };
  }
}

/** Signals the process group of a sandbox process, and waits for it to exit. */
export async function stopProcess(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, signal);
  await once(child, 'exit');
}
