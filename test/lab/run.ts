// `npm run lab`: records labelled captures of real tunnel programs in a closed network. See docs/lab.md.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Command, Option } from 'commander';
import type { Lab, Recorder } from './carriers/carrier.ts';
import { CARRIERS } from './carriers/carriers.ts';
import { LAB_DIRECTORY, listRecordings } from './manifest.ts';
import { createInternet } from './network.ts';
import { startOrigin } from './origin.ts';
import { type PlannedRecording, recordCapture, type RunOptions } from './record.ts';
import { createRng } from './rng.ts';
import { Sandbox } from './sandbox.ts';

const MAX_ATTEMPTS = 3;
let isInterrupted = false;

const command = new Command('npm run lab --')
  .argument('[folder]', 'where the captures and their manifest go', LAB_DIRECTORY)
  .option('--seed <n>', 'draws every setting', Number, 1)
  .option('--held-out', 'use the settings that no model trains on', false)
  .option('--rounds <n>', 'recordings of each kind and workload', Number, 1)
  .option('--seconds <n>', 'length of each workload', Number, 40)
  .option('--parallel <n>', 'recordings at once', Number, 8)
  .addOption(new Option('--kinds <kind...>', 'only these').choices(Object.keys(CARRIERS)))
  .option('--workloads <workload...>', 'only these')
  .parse();
const options = command.opts<
  Omit<RunOptions, 'outputDirectory'> & { rounds: number; parallel: number; kinds?: string[]; workloads?: string[] }
>();
const run: RunOptions = {
  ...options,
  outputDirectory: path.resolve(command.processedArgs[0], options.heldOut ? 'held-out' : 'training'),
};
if (process.getuid?.() !== 0) command.error('The lab makes network namespaces, which takes root on Linux.');

/** Lists the missing recordings, with kinds interleaved so that an interrupted run has some of each. */
function planRecordings(): PlannedRecording[] {
  const recordedNames = new Set(listRecordings(run.outputDirectory).map(({ file }) => path.basename(file, '.pcap')));
  const plannedRecordings = (options.kinds ?? Object.keys(CARRIERS)).flatMap((kind) => {
    const workloads = CARRIERS[kind].workloads.filter((workload) => options.workloads?.includes(workload) ?? true);
    return Array.from({ length: options.rounds * workloads.length }, (_, index) => {
      const workload = workloads[index % workloads.length];
      const round = Math.floor(index / workloads.length);
      return { kind, workload, name: `${kind}.${workload}.${run.seed}-${round}`, sortKey: index / workloads.length };
    });
  });
  return plannedRecordings.filter(({ name }) => !recordedNames.has(name)).sort((a, b) => a.sortKey - b.sortKey);
}

async function recordAll(lab: Lab, plannedRecordings: PlannedRecording[]) {
  const recorders = new Map<string, Recorder>();
  for (const kind of new Set(plannedRecordings.map((planned) => planned.kind))) {
    console.log(`Preparing ${kind}`);
    recorders.set(kind, await CARRIERS[kind].prepare(lab));
  }
  const failedNames: string[] = [];
  async function recordWithRetries(planned: PlannedRecording) {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      try {
        await recordCapture(lab, run, planned, attempt, recorders.get(planned.kind) as Recorder);
        return console.log(`Recorded ${planned.name}`);
      } catch (error) {
        if (isInterrupted)
          throw new Error('The run was interrupted. Start it again to record the rest.', { cause: error });
        console.error(`Attempt ${attempt} at ${planned.name} failed: ${error}`);
      }
    }
    failedNames.push(planned.name);
  }
  const queue = plannedRecordings.values();
  await Promise.all(
    Array.from({ length: options.parallel }, async () => {
      for (const planned of queue) await recordWithRetries(planned);
    }),
  );
  return failedNames;
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    isInterrupted = true;
    void Sandbox.closeAll().finally(() => process.exit(1));
  });
}
fs.mkdirSync(run.outputDirectory, { recursive: true });
// Outside the output directory, because a Unix socket's path must be short.
const sandbox = new Sandbox(fs.mkdtempSync(path.join(os.tmpdir(), 'lab-')));
try {
  const lab = { sandbox, internet: await createInternet(sandbox), rng: createRng(`${run.heldOut}/${run.seed}`) };
  await startOrigin(sandbox, lab.internet, run.heldOut ? 14 : 8);
  const failedNames = await recordAll(lab, planRecordings());
  if (failedNames.length > 0)
    throw new Error(`Could not record ${failedNames.join(', ')}. The logs are in ${sandbox.directory}.`);
} finally {
  await Sandbox.closeAll();
}
fs.rmSync(sandbox.directory, { recursive: true, force: true });
