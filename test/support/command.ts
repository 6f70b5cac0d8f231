import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { getEntryPath } from '../../main/platform/paths.ts';

/** Runs the `nightjar` CLI from source in a child process. */
export function runNightjar(args: string[], options: SpawnSyncOptions = {}) {
  const command = [getEntryPath('app/cli/nightjar'), ...args];
  return spawnSync(process.execPath, command, { maxBuffer: 2 ** 30, ...options, encoding: 'utf8' });
}

export function parseJsonLines(text: string) {
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}
