import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { importFiles } from '../../main/features/sources/import-files.ts';
import { getEntryPath } from '../../main/platform/paths.ts';
import { parseQuery } from '../../main/shared/query/parse.ts';
import type { Workspace } from '../../main/storage/workspace.ts';
import { toRows } from './flow-rows.ts';
import { openTempWorkspace } from './workspace.ts';

export const waitUntil = <Value>(getValue: () => Value) => expect.poll(getValue, { timeout: 60_000, interval: 50 });

export const countFlows = ({ flows }: Workspace, query = '*') => flows.count({ where: parseQuery(query) });

const LOCATION_COLUMNS = ['id', 'source', 'file', 'record_number', 'record_id'];

/** Returns every stored flow without its location columns, sorted by start time and endpoints. */
export async function readStoredFlows({ flows }: Workspace) {
  const rows = (await Array.fromAsync(flows.batches({ where: parseQuery('*') }))).flatMap((batch) => toRows(batch));
  const isComparable = ([name, value]: [string, unknown]) =>
    !LOCATION_COLUMNS.includes(name) && String(value ?? '') !== '';
  const getSortKey = (flow: (typeof rows)[number]) =>
    `${flow.start} ${flow.src_ip} ${flow.src_port} ${flow.dst_ip} ${flow.dst_port}`;
  return rows
    .sort((a, b) => getSortKey(a).localeCompare(getSortKey(b)))
    .map((flow) => Object.fromEntries(Object.entries(flow).filter(isComparable)));
}

export async function importAndReadFlows(...paths: string[]) {
  const workspace = openTempWorkspace();
  await importFiles(workspace, paths);
  return readStoredFlows(workspace);
}

/** Starts `nightjar` in the background. It is killed when the current test finishes. */
export function startNightjar(args: string[]) {
  const child = spawn(process.execPath, [getEntryPath('app/cli/nightjar'), ...args]);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) child[stream].on('data', (text) => (output[stream] += text));
  const closed = once(child, 'close').then(([status]) => status);
  const stop = (signal: NodeJS.Signals) => (child.kill(signal), closed);
  onTestFinished(() => stop('SIGKILL').then(() => {}));
  return { stdin: child.stdin, output, closed, stop };
}
