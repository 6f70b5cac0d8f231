import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { getEntryPath, getResourcePath } from '../../main/platform/paths.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scratchDirectory } from '../support/temp-files.ts';

/** Lists the internet sockets that Node and its children open, including those from native code. */
function traceOpenedSockets(directory: string, args: string[]) {
  const trace = path.join(directory, 'trace');
  const options = ['-f', '--seccomp-bpf', '-e', 'trace=socket', '-o', trace];
  const run = spawnSync('strace', [...options, process.execPath, ...args], { cwd: directory, encoding: 'utf8' });
  expect(run.status, run.stderr ?? run.error?.message).toBe(0);
  return fs.readFileSync(trace, 'utf8').match(/socket\(AF_INET.*/g) ?? [];
}

test('reading, learning and reporting open no network socket', () => {
  const directory = scratchDirectory();
  expect(
    traceOpenedSockets(directory, ['-e', "const s = net.createServer().listen(0, '127.0.0.1', () => s.close())"]),
  ).toHaveLength(1);

  const table = getRealDataPath('flows/tor-categories.csv.gz');
  const workspaceArgs = ['--workspace', 'workspace'];
  for (const command of [
    ['flows', table, '--format', 'parquet', '--out', 'flows.parquet'],
    ['import', getResourcePath('sample/office.pcap.gz'), 'flows.parquet', ...workspaceArgs],
    ['train', table, '--target', 'label', '--kind', 'tree', '--no-validate', '--out', 'model'],
    ['case', 'create', '--title', 'Tor', '--query', 'verdict:tor', ...workspaceArgs],
    ['report', '1', '--out', 'report.docx', ...workspaceArgs],
    ['doctor', ...workspaceArgs],
  ]) {
    expect(traceOpenedSockets(directory, [getEntryPath('app/cli/nightjar'), ...command]), command[0]).toEqual([]);
  }
});
