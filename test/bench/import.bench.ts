import fs from 'node:fs';
import path from 'node:path';
import { createLargeWorkspace, timeImport } from './large-workspace.ts';
import { CACHE_DIRECTORY, ensureLargeInput, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const directory = path.join(CACHE_DIRECTORY, 'workspace');
const computeRatio = (a: number, b: number) => Number((a / b).toFixed(2));
const results = (['large.pcap', 'large.csv'] as const).map((name) => {
  const scan = timeCommandRuns([...NIGHTJAR_COMMAND, 'scan', ensureLargeInput(name)]);
  const singleImport = timeImport(ensureLargeInput(name), directory);
  const tenfoldImport =
    name === 'large.csv' ? createLargeWorkspace() : timeImport(ensureLargeInput(name, 10), directory, 1);
  return {
    name,
    'scan, s': scan.seconds,
    'import, s': singleImport.seconds,
    'import / scan': computeRatio(singleImport.seconds, scan.seconds),
    MB: singleImport.megabytes,
    'ten times, s': tenfoldImport.seconds,
    'ten times / once': computeRatio(tenfoldImport.seconds, singleImport.seconds),
    'ten times, MB': tenfoldImport.megabytes,
  };
});
fs.rmSync(directory, { recursive: true });
console.table(results);
