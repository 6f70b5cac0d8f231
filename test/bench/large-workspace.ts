import fs from 'node:fs';
import path from 'node:path';
import { CACHE_DIRECTORY, ensureLargeInput, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

/** Set NIGHTJAR_BENCH_WORKSPACE to reuse an existing workspace. */
export const LARGE_WORKSPACE = process.env.NIGHTJAR_BENCH_WORKSPACE ?? path.join(CACHE_DIRECTORY, 'workspace-10');

export function timeImport(file: string, directory: string, runCount = 3) {
  const removeWorkspace = () => fs.rmSync(directory, { recursive: true, force: true });
  return timeCommandRuns([...NIGHTJAR_COMMAND, 'import', file, '--workspace', directory], {
    runs: runCount,
    before: removeWorkspace,
  });
}

/**
 * Imports a table of ten million unflagged rows, then a capture that raises alerts. Returns the table's import timing.
 */
export function createLargeWorkspace() {
  const tableTiming = timeImport(ensureLargeInput('large.csv', 10), LARGE_WORKSPACE, 1);
  timeCommandRuns([...NIGHTJAR_COMMAND, 'import', ensureLargeInput('large.pcap'), '--workspace', LARGE_WORKSPACE], {
    runs: 1,
  });
  return tableTiming;
}
