import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Dataset } from '../../main/ml/learner.ts';
import { CACHE_DIRECTORY, ensurePython } from './measure.ts';

/** Runs a task of `learners-peers.py` on the first `columnCount` features of the same rows that Nightjar uses. */
export function runPeerTask(task: string, split: Dataset[], columnCount: number, seed: number) {
  const interpreter = ensurePython();
  const files = split.map(({ x, y }, partIndex) => {
    const file = path.join(CACHE_DIRECTORY, `peer-${partIndex}.f32`);
    const arrays = [...x.columns.slice(0, columnCount), Float32Array.from(y)];
    fs.writeFileSync(file, Buffer.concat(arrays.map((array) => new Uint8Array(array.slice().buffer))));
    return file;
  });
  const script = path.join(import.meta.dirname, 'learners-peers.py');
  return JSON.parse(
    execFileSync(interpreter, [script, task, ...files, `${columnCount}`, `${seed}`], { encoding: 'utf8' }),
  );
}

export function computeMeanPercent(fractions: number[]) {
  return Number(((100 * fractions.reduce((sum, fraction) => sum + fraction)) / fractions.length).toFixed(1));
}

export async function measureSeconds<Result>(operation: () => Result | Promise<Result>) {
  const startedAtMs = performance.now();
  const result = await operation();
  return { result, seconds: Number(((performance.now() - startedAtMs) / 1000).toFixed(2)) };
}
