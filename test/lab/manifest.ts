import fs from 'node:fs';
import path from 'node:path';
import { APP_ROOT } from '../../main/platform/paths.ts';
import type { Verdict } from '../../main/shared/flows/verdicts.ts';

/** One line of a run's manifest. The capture holds one client, so every flow in it has the recording's verdict. */
export interface Recording {
  file: string;
  kind: string;
  verdict: Verdict;
  workload: string;
  client: string;
  /** When the workload ran, in epoch microseconds. Earlier packets are tunnel setup. */
  from: number;
  until: number;
  seed: number;
  heldOut: boolean;
  settings: Record<string, string | number>;
}

const getManifestPath = (directory: string) => path.join(directory, 'manifest.jsonl');

export function addRecording(directory: string, recording: Recording) {
  fs.appendFileSync(getManifestPath(directory), `${JSON.stringify(recording)}\n`);
}

/** Returns a run's recordings sorted by name, with absolute capture paths. */
export function listRecordings(directory: string): Recording[] {
  if (!fs.existsSync(getManifestPath(directory))) return [];
  const lines = fs.readFileSync(getManifestPath(directory), 'utf8').trimEnd().split('\n');
  return lines
    .map((line): Recording => JSON.parse(line))
    .map((recording) => ({ ...recording, file: path.resolve(directory, recording.file) }))
    .sort((a, b) => a.file.localeCompare(b.file));
}

/** The default output of `npm run lab`, and the input of the model build and the benchmark. */
export const LAB_DIRECTORY = process.env.NIGHTJAR_LAB ?? path.join(APP_ROOT, '.cache/lab');

export function requireRunRecordings(run: 'training' | 'held-out') {
  const directory = path.join(LAB_DIRECTORY, run);
  const recordings = listRecordings(directory);
  if (recordings.length === 0)
    throw new Error(`${directory} holds no recordings: see docs/lab.md, or set NIGHTJAR_LAB`);
  return recordings;
}
