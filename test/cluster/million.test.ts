import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { parseJsonLines } from '../support/command.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { writeCampusLogs } from './campus.ts';
import { connectWorkspace, NODES, requestNode, startCommand, stripStoredFields } from './cluster-helpers.ts';

const FLOW_COUNT = 1_000_000;
const TARGET_FLOWS_PER_SECOND = 1e9 / 86_400;
const POLL_OPTIONS = { timeout: 3_600_000, interval: 500 };

/** Counts a command's output lines, and computes an order-independent digest of them. */
async function digestCommandOutput(...args: string[]) {
  const child = startCommand(...args);
  const digests: string[] = [];
  const closed = once(child, 'close');
  child.stderr.pipe(process.stderr);
  let flaggedCount = 0;
  for await (const line of readline.createInterface(child.stdout)) {
    digests.push(hash('md5', stripStoredFields(line), 'base64'));
    if (!line.includes('"verdict":"benign"')) flaggedCount++;
  }
  return {
    status: (await closed)[0],
    flows: digests.length,
    flagged: flaggedCount,
    digest: hash('sha256', digests.sort().join()),
  };
}

/** `ps` gives [days-]hours:minutes:seconds, or minutes:seconds. */
function readCpuSeconds(pids: (number | undefined)[]) {
  const times = execFileSync('ps', ['-o', 'time=', '-p', pids.join()], { encoding: 'utf8' }).trim().split('\n');
  return times.reduce(
    (sum, time) => sum + time.split(':').reduce((seconds, part) => 60 * seconds + Number(part), 0),
    0,
  );
}

function startWorker(part: string, workspace: string) {
  const child = startCommand('cluster', 'score', '--part', part, '--workspace', workspace);
  const worker = { child, stdoutText: '', checkpoint: 0, started: performance.now(), exited: once(child, 'close') };
  child.stdout.on('data', (text) => (worker.stdoutText += text));
  readline.createInterface(child.stderr).on('line', (line) => {
    console.log(`${part}: ${line}`);
    worker.checkpoint = Number(/ at ([\d,]+) flows/.exec(line)?.[1].replaceAll(',', '') ?? worker.checkpoint);
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return worker;
}

/** Measures a worker's elapsed and CPU time at its first checkpoint past an eighth of all flows. */
async function measureWorker(worker: ReturnType<typeof startWorker>) {
  await expect
    .poll(() => worker.checkpoint >= FLOW_COUNT / 8 || worker.child.exitCode !== null, POLL_OPTIONS)
    .toBe(true);
  expect(worker.child.exitCode).toBeNull();
  return {
    flows: worker.checkpoint,
    seconds: (performance.now() - worker.started) / 1000,
    cpu: readCpuSeconds([worker.child.pid]),
  };
}

test(
  'two workers produce the verdicts of a local scan, although one is killed and a node stops',
  { timeout: 7_200_000 },
  async () => {
    const directory = scratchDirectory();
    const logs = writeCampusLogs(path.join(directory, 'logs'), FLOW_COUNT);
    const workspace = path.join(directory, 'workspace');
    const { runInWorkspace, prefix } = await connectWorkspace(workspace);
    const readIndexStats = async (index: string) =>
      (await requestNode('GET', `${prefix}-${index}/_stats/indexing,store`))._all;
    const countWrites = async (index: string): Promise<number> =>
      (await readIndexStats(`${index}*`)).primaries?.indexing?.index_total ?? 0;

    const loadStarted = performance.now();
    const cpuBeforeLoad = readCpuSeconds(NODES.pids);
    const loader = startCommand('cluster', 'load', logs, '--workspace', workspace);
    await expect.poll(() => countWrites('flows'), POLL_OPTIONS).toBeGreaterThan(0);
    loader.kill('SIGKILL');
    const addedCount = Number(
      /added: ([\d,]+)/.exec(await runInWorkspace('cluster', 'load', logs))?.[1].replaceAll(',', ''),
    );
    const loading = {
      seconds: (performance.now() - loadStarted) / 1000,
      cpu: readCpuSeconds(NODES.pids) - cpuBeforeLoad,
    };
    console.log(`Loaded in ${loading.seconds.toFixed(0)} s`);
    expect(addedCount).toBeLessThan(FLOW_COUNT);
    expect((await requestNode('GET', `${prefix}-flows/_count`)).count).toBe(FLOW_COUNT);
    await requestNode('GET', `_cluster/health/${prefix}-*?wait_for_status=green&timeout=240s`);

    const cpuAfterLoad = readCpuSeconds(NODES.pids);
    const [first, second] = ['1/2', '2/2'].map((part) => startWorker(part, workspace));
    const rates = await Promise.all([first, second].map(measureWorker));
    const nodesCpu = readCpuSeconds(NODES.pids) - cpuAfterLoad;
    const scoredCount = await countWrites('verdicts');

    // Wait until mid-round, when more verdicts are written than the checkpoints cover.
    await expect
      .poll(async () => (await countWrites('verdicts')) - first.checkpoint - second.checkpoint, POLL_OPTIONS)
      .toBeGreaterThan(0);
    first.child.kill('SIGKILL');
    await first.exited;
    const restartedWorker = startWorker('1/2', workspace);
    await expect.poll(() => restartedWorker.checkpoint, POLL_OPTIONS).toBeGreaterThan(first.checkpoint);
    expect(restartedWorker.child.exitCode).toBeNull();
    process.kill(NODES.pids[1], 'SIGKILL');
    expect(await Promise.all([restartedWorker.exited, second.exited])).toEqual([
      [0, null],
      [0, null],
    ]);
    const resumedFlowCount = Number(/scored ([\d,]+)/.exec(restartedWorker.stdoutText)?.[1].replaceAll(',', ''));
    expect(resumedFlowCount).toBeLessThanOrEqual(restartedWorker.checkpoint - first.checkpoint);
    expect((await requestNode('GET', '_cluster/health')).number_of_nodes).toBe(1);

    const local = await digestCommandOutput('scan', logs, '--all', '--format', 'json');
    expect(local).toMatchObject({ status: 0, flows: FLOW_COUNT });
    expect(local.flagged).toBeGreaterThan(FLOW_COUNT / 1000);
    expect(await digestCommandOutput('query', '*', '--format', 'json', '--workspace', workspace)).toEqual(local);
    const status = parseJsonLines(await runInWorkspace('cluster', 'status', '--format', 'json'));
    expect(status).toMatchObject([{ state: 'scored', scored: FLOW_COUNT, flagged: local.flagged }]);

    const averageRate = (getValue: (rate: (typeof rates)[0]) => number) =>
      Math.round((getValue(rates[0]) + getValue(rates[1])) / 2);
    const perSecond = averageRate(({ flows, seconds }) => flows / seconds);
    const perCpu = averageRate(({ flows, cpu }) => flows / cpu);
    await requestNode('POST', `${prefix}-*/_flush`);
    const readBytesPerFlow = async (index: string) =>
      Math.round((await readIndexStats(index)).primaries.store.size_in_bytes / FLOW_COUNT);
    console.table({
      'Flows, and those flagged': `${FLOW_COUNT}, ${local.flagged}`,
      'Cores, and the load average': `${os.availableParallelism()}, ${os.loadavg()[2].toFixed(1)}`,
      'Loading, flows a second': Math.round(FLOW_COUNT / loading.seconds),
      'Loading, flows a CPU-second of the nodes': Math.round(FLOW_COUNT / loading.cpu),
      'Each of two workers, flows a second': perSecond,
      'Each of two workers, flows a CPU-second': perCpu,
      'Scoring, flows a CPU-second of the nodes': Math.round(scoredCount / nodesCpu),
      'Bytes a flow and copy, loaded': await readBytesPerFlow('flows'),
      'Bytes a flow and copy, verdict': await readBytesPerFlow('verdicts-*'),
      'Estimate for a billion a day: workers at this rate': Math.ceil(TARGET_FLOWS_PER_SECOND / perSecond),
      'Estimate for a billion a day: cores for workers': Number((TARGET_FLOWS_PER_SECOND / perCpu).toFixed(1)),
      'Estimate for a billion a day: cores for nodes': Number(
        (TARGET_FLOWS_PER_SECOND * (nodesCpu / scoredCount + loading.cpu / FLOW_COUNT)).toFixed(1),
      ),
    });
  },
);
