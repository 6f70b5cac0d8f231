// Latency of the labelling queue over a million stored flows: one round through the API, and one key press in the
// window.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { nodePlatform } from '../../main/app/cli/node-platform.ts';
import { appRouter } from '../../main/app/router.ts';
import { Service } from '../../main/app/service.ts';
import { answerFlows } from '../../main/features/labels/answer.ts';
import { Random } from '../../main/ml/random.ts';
import { MATCH_ALL } from '../../main/shared/query/tree.ts';
import { openWorkspace, withWorkspace } from '../../main/storage/workspace.ts';
import { launchApp } from '../e2e/launch-app.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { measureSeconds } from './learners-peers.ts';
import { CACHE_DIRECTORY, ensureLargeInput, NIGHTJAR_COMMAND } from './measure.ts';

const LABEL_COUNT = 2000;
const HOLDOUT_COUNT = 420;
const ROUND_COUNT = 7;
const KEY_PRESS_COUNT = 40;
const task = 'traffic';
const directory = path.join(CACHE_DIRECTORY, 'label-screen');
const workspace = path.join(directory, 'workspace');

// The large table repeats the darknet table 25 times, so each flow has the label of its original row.
const trueLabels = zlib
  .gunzipSync(fs.readFileSync(getRealDataPath('flows/darknet.csv.gz')))
  .toString()
  .trimEnd()
  .split('\n')
  .slice(1)
  .map((line) => line.split(',')[83].replace('NonVPN', 'Benign'));
const createReply = (flowId: number) =>
  ({ task, answer: 'label', class: trueLabels[(flowId - 1) % trueLabels.length] }) as const;

/** Gives each copy of a row a distinct duration, because deduplication would make the workload 25 times smaller. */
async function* generateDistinctRows() {
  let row = -1;
  for await (const line of readline.createInterface(fs.createReadStream(ensureLargeInput('large.csv')))) {
    const copyIndex = Math.floor(row++ / trueLabels.length);
    const scaleDuration = (_: string, before: string, micros: string) =>
      before + Math.round(Number(micros) * (1 + copyIndex / 1000) + copyIndex);
    yield `${line.replace(/^((?:[^,]*,){7})(\d+)/, scaleDuration)}\n`;
  }
}

async function prepareWorkspace() {
  fs.rmSync(directory, { recursive: true, force: true });
  fs.mkdirSync(directory, { recursive: true });
  const file = path.join(directory, 'flows.csv');
  await pipeline(generateDistinctRows, fs.createWriteStream(file));
  execFileSync(NIGHTJAR_COMMAND[0], [NIGHTJAR_COMMAND[1], 'import', file, '--workspace', workspace], {
    stdio: 'ignore',
  });
  fs.rmSync(file);
  await withWorkspace(workspace, async (openedWorkspace) => {
    const random = new Random(1);
    const flowCount = await openedWorkspace.flows.count({ where: MATCH_ALL });
    const labelledItems = Array.from({ length: LABEL_COUNT + HOLDOUT_COUNT }, (_, index) => ({
      flowId: 1 + random.below(flowCount),
      audit: index >= LABEL_COUNT,
    }));
    for (const classItems of Map.groupBy(labelledItems, ({ flowId }) => createReply(flowId).class).values()) {
      await answerFlows(openedWorkspace, createReply(classItems[0].flowId), classItems);
    }
    console.log(`${flowCount} flows, ${LABEL_COUNT} labels and an audit sample of ${HOLDOUT_COUNT}`);
  });
}

async function timeRounds() {
  const service = new Service(openWorkspace(workspace), nodePlatform);
  const { jobs } = service.context;
  const api = appRouter.createCaller(service.context);
  const fetchQueue = () => api.labelling.queue({ task, flaggedOnly: false });
  let { result: items, seconds } = await measureSeconds(fetchQueue);
  console.log(`The first round, which loads the flows: ${seconds} s`);
  while (jobs.list().some(({ state }) => state === 'running')) await once(jobs, 'status');
  await api.labelling.review({ task });
  const times = [];
  for (let roundIndex = 0; roundIndex < ROUND_COUNT; roundIndex++) {
    const { flowId } = items.find(({ audit }) => !audit);
    ({ result: items, seconds } = await measureSeconds(async () => {
      await api.labels.answer({ ...createReply(flowId), how: 'queue', flows: [{ flowId }] });
      return fetchQueue();
    }));
    times.push(seconds);
  }
  console.log(`From an answer to the retrained, reordered queue: ${times.sort((a, b) => a - b).join(', ')} s`);
  await service.close();
}

/** Runs in the page. Records the time from each key event until the next flow is painted. */
function recordKeyLatency() {
  const readTitle = () => document.querySelector('[aria-label=Flow] h2')?.textContent;
  const onKey = ({ timeStamp }: KeyboardEvent) => {
    const before = readTitle();
    const checkTitle = () =>
      readTitle() === before
        ? requestAnimationFrame(checkTitle)
        : setTimeout(() => window.delays.push(performance.now() - timeStamp));
    requestAnimationFrame(checkTitle);
  };
  window.delays = [];
  window.addEventListener('keydown', onKey, { capture: true });
}

async function timeKeys() {
  const app = await launchApp(workspace);
  const { page } = app;
  await page.getByRole('link', { name: 'Label' }).click({ timeout: 120_000 });
  const link = page.getByRole('region', { name: 'Flow', exact: true }).getByRole('heading').getByRole('link');
  await link.waitFor({ timeout: 300_000 });
  await page.evaluate(recordKeyLatency);
  for (let press = 1; press <= KEY_PRESS_COUNT; press++) {
    const flowId = Number(/id:(\d+)/.exec(decodeURIComponent(await link.getAttribute('href')))[1]);
    await page.keyboard.press({ Benign: '1', Tor: '2', VPN: '3' }[createReply(flowId).class]);
    await page.waitForFunction((count) => window.delays.length === count, press, { polling: 100, timeout: 120_000 });
    await page.waitForTimeout(500);
  }
  const delays = (await page.evaluate(() => window.delays)).map(Math.round).sort((a, b) => a - b);
  const [median, p95] = [0.5, 0.95].map((quantile) => delays[Math.ceil(quantile * KEY_PRESS_COUNT) - 1]);
  console.log(`From a key to the next flow, while rounds retrain: median ${median} ms, 95th percentile ${p95} ms`);
  await app.close();
}

await prepareWorkspace();
await timeRounds();
await timeKeys();
fs.rmSync(directory, { recursive: true });
