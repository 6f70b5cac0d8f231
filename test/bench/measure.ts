import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { APP_ROOT } from '../../main/platform/paths.ts';
import { getRealDataPath } from '../support/real-data.ts';

/** Large inputs and peer tools are cached here between runs. */
export const CACHE_DIRECTORY = process.env.NIGHTJAR_BENCH_CACHE ?? path.join(APP_ROOT, '.cache/bench');

/** The built command, as users run it. */
export const NIGHTJAR_COMMAND = [process.execPath, path.join(APP_ROOT, 'out/main/launcher.cjs')];

export function ensureLargeInput(name: 'large.pcap' | 'large.csv', scaleFactor = 1) {
  const directory = path.join(CACHE_DIRECTORY, `large-${scaleFactor}`);
  if (!fs.existsSync(directory)) {
    execFileSync(process.execPath, [
      getRealDataPath('../tools/make-large-inputs'),
      `${directory}.part`,
      String(scaleFactor),
    ]);
    fs.renameSync(`${directory}.part`, directory);
  }
  return path.join(directory, name);
}

/** Returns a Python with scikit-learn, XGBoost, pandas and pyarrow, installing it from conda-forge if it is missing. */
export function ensurePython() {
  const directory = path.join(CACHE_DIRECTORY, 'python');
  const packages = ['scikit-learn', 'py-xgboost=*=cpu*', 'pandas', 'pyarrow'];
  if (!fs.existsSync(directory))
    execFileSync('micromamba', ['create', '-yq', '-p', directory, '-c', 'conda-forge', ...packages]);
  return path.join(directory, 'bin/python');
}

/** Times a command with GNU time, and returns the median run. `before` is called, untimed, before each run. */
export function timeCommandRuns(command: string[], { runs = 3, before = () => {} } = {}) {
  const results = Array.from({ length: runs }, () => {
    before();
    const startedAtMs = performance.now();
    const run = spawnSync('time', ['-f', '%M %U %S', ...command], { encoding: 'utf8', maxBuffer: 2 ** 30 });
    const seconds = (performance.now() - startedAtMs) / 1000;
    if (run.status !== 0) throw new Error(`${command.join(' ')} failed: ${run.error ?? run.stderr}`);
    const [kilobytes, user, system] = run.stderr.trimEnd().split(/\s/).slice(-3).map(Number);
    const megabytes = Math.round(kilobytes / 1024);
    const cpuSeconds = Number((user + system).toFixed(2));
    return { seconds: Number(seconds.toFixed(2)), cpuSeconds, megabytes, stdout: run.stdout };
  });
  return results.sort((a, b) => a.seconds - b.seconds)[runs >> 1];
}
