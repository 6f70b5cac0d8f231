// Alert latency of a feed, idle and under load, and its throughput on a backlog.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createTcpConnection, encodePcap, START_US } from '../support/traffic/packets.ts';
import { createWireGuardFlow } from '../support/traffic/tunnels.ts';
import { CACHE_DIRECTORY, ensureLargeInput, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const BENCH_DIRECTORY = path.join(CACHE_DIRECTORY, 'feeds');
const [watchedDirectory, workspaceDirectory] = ['watched', 'workspace'].map((name) => path.join(BENCH_DIRECTORY, name));
const DURATION_SECONDS = 15;
const PCAP_HEADER_BYTES = 24;

function resetDirectories() {
  fs.rmSync(BENCH_DIRECTORY, { recursive: true, force: true });
  fs.mkdirSync(watchedDirectory, { recursive: true });
}

/** Returns one second of traffic: web connections, and a tunnel from a new host. */
function createTrafficChunk(second: number, flowCount: number) {
  const start = START_US + second * 1e6;
  const web = Array.from({ length: flowCount }, (_, index) =>
    createTcpConnection(
      [`10.1.${index % 8}.${index % 251}`, 20_000 + second * 2000 + index],
      ['198.51.100.9', 80],
      [200, { reply: 900 }],
      { start },
    ),
  );
  const tunnel = createWireGuardFlow([`10.0.0.${second + 1}`, 40_000], ['203.0.113.1', 51_820], start);
  return encodePcap([...web.flat(), ...tunnel]).subarray(second > 0 ? PCAP_HEADER_BYTES : 0);
}

/** Measures the seconds from writing a tunnel's packets to committing its alert. An open window polls every 0.5 s. */
async function measureAlertLatency(feed: 'watch' | 'pipe', flowsPerSecond: number) {
  resetDirectories();
  const chunks = Array.from({ length: DURATION_SECONDS }, (_, second) => createTrafficChunk(second, flowsPerSecond));
  const args = feed === 'watch' ? ['watch', watchedDirectory] : ['import', '-'];
  const child = spawn(NIGHTJAR_COMMAND[0], [NIGHTJAR_COMMAND[1], ...args, '--workspace', workspaceDirectory], {
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const writeTimesMs: number[] = [];
  const latenciesSeconds: number[] = [];
  child.stdout.on('data', (text) => {
    for (const [, host] of String(text).matchAll(/10\.0\.0\.(\d+)/g))
      latenciesSeconds.push((performance.now() - writeTimesMs[Number(host) - 1]) / 1000);
  });
  for (const chunk of chunks) {
    await setTimeout(1000);
    writeTimesMs.push(performance.now());
    if (feed === 'watch') fs.appendFileSync(path.join(watchedDirectory, 'live.pcap'), chunk);
    else child.stdin.write(chunk);
  }
  while (latenciesSeconds.length < DURATION_SECONDS)
    await once(child.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  child.kill('SIGINT');
  await once(child, 'close');
  latenciesSeconds.sort((a, b) => a - b);
  return {
    'median, s': +latenciesSeconds[DURATION_SECONDS >> 1].toFixed(1),
    'longest, s': +latenciesSeconds[DURATION_SECONDS - 1].toFixed(1),
  };
}

console.table({
  'watch, idle': await measureAlertLatency('watch', 0),
  'watch, 2,000 flows a second': await measureAlertLatency('watch', 2000),
  'pipe, 2,000 flows a second': await measureAlertLatency('pipe', 2000),
});

resetDirectories();
fs.symlinkSync(ensureLargeInput('large.pcap'), path.join(watchedDirectory, 'large.pcap'));
const { seconds, megabytes } = timeCommandRuns(
  [...NIGHTJAR_COMMAND, 'watch', watchedDirectory, '--once', '--workspace', workspaceDirectory],
  { runs: 1 },
);
console.table({ 'watch --once on large.pcap': { seconds, megabytes } });
fs.rmSync(BENCH_DIRECTORY, { recursive: true });
