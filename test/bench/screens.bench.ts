// Times screens in the real window, from a change of URL to the frame after their last response. No query is repeated.
import fs from 'node:fs';
import { chromium } from '@playwright/test';
import chooseHost from '../e2e/choose-host.ts';
import { launchApp } from '../e2e/launch-app.ts';
import { PRELOAD_WORLD, startAppDriver } from '../support/app-driver.ts';
import { createLargeWorkspace, LARGE_WORKSPACE } from './large-workspace.ts';
import { ensureLargeInput } from './measure.ts';

const RUN_COUNT = 20;
/** Longer than the interval at which the app checks whether compaction is due. */
const COMPACTION_CHECK_MS = 2000;

if (!fs.existsSync(LARGE_WORKSPACE)) createLargeWorkspace();
chooseHost();

/** Runs where the page's calls are sent, and dispatches an event for each call and each response. */
function reportCalls() {
  const dispatch = (type: string, text: string) => {
    const { id, path } = JSON.parse(text);
    if (id >= 0) document.dispatchEvent(new CustomEvent('timed', { detail: JSON.stringify({ type, id, path }) }));
  };
  const onMessage = ({ data }: MessageEvent) => dispatch('response', data);
  for (const [{ prototype }, method] of [
    [WebSocket, 'send'],
    [MessagePort, 'postMessage'],
  ] as const) {
    const send = prototype[method];
    prototype[method] = function (text, ...rest) {
      if (typeof text === 'string') {
        this.addEventListener('message', onMessage);
        dispatch('call', text);
      }
      send.call(this, text, ...rest);
    };
  }
}

/** `completeMs` covers every response. `firstMs` excludes those for top values that follow a broad search. */
function timeRoute(route: string) {
  const IDLE_MS = 120;
  return new Promise<{ firstMs: number; completeMs: number }>((resolve) => {
    const pendingPaths = new Map();
    const times = { firstMs: 0, completeMs: 0 };
    const startedAt = performance.now();
    const listener = new AbortController();
    let eventCount = 0;
    const onEvent = ({ detail }: CustomEvent) => {
      const { type, id, path } = JSON.parse(detail);
      const eventNumber = ++eventCount;
      if (type === 'call') return void pendingPaths.set(id, path);
      const isTopValues = pendingPaths.get(id) === 'flows.topValues';
      pendingPaths.delete(id);
      // The timers let React render the response, and then the browser paint.
      const afterPaint = (callback: () => void) =>
        setTimeout(() => requestAnimationFrame(() => setTimeout(callback)), 1);
      afterPaint(() => {
        times.completeMs = performance.now() - startedAt;
        if (!isTopValues) times.firstMs = times.completeMs;
        setTimeout(() => {
          if (eventNumber !== eventCount || pendingPaths.size > 0) return;
          listener.abort();
          resolve(times);
        }, IDLE_MS);
      });
    };
    document.addEventListener('timed', onEvent, listener);
    location.hash = route;
  });
}

const app = await startAppDriver(LARGE_WORKSPACE, process.env.NIGHTJAR_ELECTRON);
const browser = app.electron ? null : await chromium.launch({ executablePath: process.env.NIGHTJAR_CHROMIUM });
const page = await (app.electron?.firstWindow() ?? browser.newPage());
if (app.address) await page.goto(app.address);
await page.getByText(/flows flagged/).waitFor({ timeout: 120_000 });
const code = `(${reportCalls})()`;
if (browser) await page.evaluate(code);
await app.electron?.evaluate(
  ({ webContents }, [world, code]) =>
    webContents.getAllWebContents()[0].executeJavaScriptInIsolatedWorld(world, [{ code }]),
  [PRELOAD_WORLD, code],
);
const openedAt = performance.now();
await page.waitForTimeout(COMPACTION_CHECK_MS);
await app.waitUntilIdle();
console.log(`Background jobs ended after ${Math.round((performance.now() - openedAt) / 1000)} s`);

const { flows, first } = await app.query('flows.totals', {});
const hosts = await app.query('flows.groups', {
  by: ['src_ip'],
  query: 'src_ip:*',
  measures: [],
  limit: 2 * RUN_COUNT,
});
const { ids: alertIds } = await app.query('alerts.list', { limit: 0 });
const createHuntRoute = (query: string) => `/hunt?${new URLSearchParams({ q: query })}`;
/** In an order in which each screen follows a different one, and so is rendered from nothing. */
const ROUTES: Record<string, (run: number) => string> = {
  Overview: (run) => `/overview?from=${first + (run + 1) * 3600e6}`,
  'a hunt': (run) => createHuntRoute(`ip:10.0.0.0/8 AND bytes>${1000 + run}kB`),
  Triage: (run) => `/triage?alert=${alertIds[run * 7]}`,
  'a hunt that most flows match': (run) => createHuntRoute(`NOT dst_port:[53, ${run + 60_000}]`),
  'a busy host’s page': (run) => `/hosts/${hosts[run].key[0]}`,
};

function getPercentile(values: number[], fraction: number) {
  return Math.round(values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1]);
}

async function printPercentiles(firstRun: number, beforeEach = async () => {}) {
  const samples = Object.fromEntries(Object.keys(ROUTES).map((name) => [name, []]));
  for (let run = firstRun; run < firstRun + RUN_COUNT; run++) {
    for (const [name, createRoute] of Object.entries(ROUTES)) {
      await beforeEach();
      samples[name].push(await page.evaluate(timeRoute, createRoute(run)));
    }
  }
  const summarize = (times) => {
    const firstTimes = times.map(({ firstMs }) => firstMs);
    const completeTimes = times.map(({ completeMs }) => completeMs);
    return {
      'median, ms': getPercentile(firstTimes, 0.5),
      'p95, ms': getPercentile(firstTimes, 0.95),
      'p95 with top values, ms': getPercentile(completeTimes, 0.95),
    };
  };
  console.table(Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, summarize(times)])));
}

const [newestSource] = await app.query('sources.list');
async function removeImportedSources() {
  for (const { id } of await app.query('sources.list'))
    if (id > newestSource.id) await app.mutate('sources.remove', { id });
}

let jobId;
async function ensureImportRunning() {
  if ((await app.query('jobs.list')).some(({ id, state }) => id === jobId && state === 'running')) return;
  await removeImportedSources();
  ({ jobId } = await app.mutate('sources.import', { paths: [ensureLargeInput('large.pcap', 10)] }));
}

console.log(`${flows.toLocaleString('en')} flows and ${alertIds.length} alerts`);
await printPercentiles(0);
const processes = await app.listProcesses();
const { pid } = processes.find(({ role }) => role === 'workspace') ?? app;
const [, peakKilobytes] = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
console.log(`Peak memory of the workspace process: ${Math.round((Number(peakKilobytes) * 1024) / 1e6)} MB`);
console.log('During an import');
await printPercentiles(RUN_COUNT, ensureImportRunning);
await app.mutate('jobs.cancel', { id: jobId });
await app.waitUntilIdle();
await removeImportedSources();
await browser?.close();
await app.close();

const startupTimes = [];
for (let run = 0; run < 3; run++) {
  const startedAt = performance.now();
  const launched = await launchApp(LARGE_WORKSPACE);
  await launched.page.getByText(/flows flagged/).waitFor({ timeout: 120_000 });
  startupTimes.push(Math.round(performance.now() - startedAt));
  await launched.close();
}
console.log(`From the start to the Overview's figures: ${startupTimes.join(', ')} ms`);
