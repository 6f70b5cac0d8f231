import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { NIGHTJAR_COMMAND } from '../bench/measure.ts';

if (!process.env.NIGHTJAR_TEST_NODES) throw new Error('These tests need their nodes: run npm run test:cluster');

export const NODES: { urls: string[]; pids: number[] } = JSON.parse(process.env.NIGHTJAR_TEST_NODES);

export const createUniquePrefix = () => `t${randomUUID().slice(0, 8)}`;

/** Sends a request to the first node, without using the product's client. */
export async function requestNode(method: string, path: string, body?: object | string) {
  const requestBody = typeof body === 'object' ? JSON.stringify(body) : body;
  const response = await fetch(`${NODES.urls[0]}/${path}`, {
    method,
    body: requestBody,
    headers: { 'content-type': 'application/json' },
  });
  const responseBody = await response.json();
  if (!response.ok || responseBody.errors) throw new Error(JSON.stringify(responseBody).slice(0, 1000));
  return responseBody;
}

export function startCommand(...args: string[]) {
  return spawn(NIGHTJAR_COMMAND[0], [NIGHTJAR_COMMAND[1], ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
}

/** Runs the built command and returns its stdout. Throws on a non-zero exit status. */
export async function runCommand(...args: string[]) {
  const child = startCommand(...args);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

/** Removes `id` and `file` from a `query` row, because `scan` rows lack them. */
export const stripStoredFields = (row: string) => row.replace(/,"id":\d+,"file":"[^"]*"}$/, '}');

/** Connects a workspace to a new index prefix, and returns a function that runs commands in it. */
export async function connectWorkspace(workspace: string, prefix = createUniquePrefix()) {
  const runInWorkspace = (...args: string[]) => runCommand(...args, '--workspace', workspace);
  await runInWorkspace('cluster', 'connect', '--prefix', prefix, ...NODES.urls.flatMap((url) => ['--url', url]));
  return { runInWorkspace, prefix };
}
