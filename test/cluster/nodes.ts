import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CACHE_DIRECTORY } from '../bench/measure.ts';

/** OpenSearch refuses to run as root. */
const UNPRIVILEGED_USER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : null;

function ensureOpenSearch() {
  const directory = path.join(CACHE_DIRECTORY, 'opensearch');
  const home = path.join(directory, 'libexec/opensearch');
  if (!fs.existsSync(home)) {
    execFileSync('micromamba', ['create', '-yq', '-p', directory, '-c', 'conda-forge', 'opensearch=3.5'], {
      stdio: 'inherit',
    });
  }
  fs.mkdirSync(path.join(home, 'plugins'), { recursive: true });
  return { home, java: path.join(directory, 'lib/jvm') };
}

async function findFreePorts(portCount: number) {
  const servers = Array.from({ length: portCount }, () => net.createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as net.AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function writeNodeConfig(directory: string, home: string, settings: object, heapSize: string) {
  const config = path.join(directory, 'config');
  fs.cpSync(path.join(home, 'config'), config, { recursive: true });
  const paths = { 'path.data': path.join(directory, 'data'), 'path.logs': path.join(directory, 'logs') };
  fs.writeFileSync(path.join(config, 'opensearch.yml'), JSON.stringify({ ...settings, ...paths }));
  // The default options write logs and heap dumps into the installation, where this user has no write permission.
  const defaultOptions = fs.readFileSync(path.join(config, 'jvm.options'), 'utf8').split('\n');
  const retainedOptions = defaultOptions.filter((line) => !/logs\/|HeapDump|^-Xm[sx]/.test(line));
  fs.writeFileSync(
    path.join(config, 'jvm.options'),
    [...retainedOptions, `-Xms${heapSize}`, `-Xmx${heapSize}`].join('\n'),
  );
  if (UNPRIVILEGED_USER) execFileSync('chown', ['-R', `${UNPRIVILEGED_USER.uid}:${UNPRIVILEGED_USER.gid}`, directory]);
  return config;
}

/** Starts a cluster on loopback. The first node is the cluster manager, and all are data nodes. */
export async function startNodes(nodeCount: number, heapSize = '1500m') {
  const { home, java } = ensureOpenSearch();
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-opensearch-'));
  fs.chmodSync(root, 0o755);
  const ports = await findFreePorts(2 * nodeCount);
  const nodes = Array.from({ length: nodeCount }, (_, index) => {
    const directory = path.join(root, `node-${index}`);
    const settings = {
      'cluster.name': path.basename(root),
      'node.name': `node-${index}`,
      'node.roles': index === 0 ? ['cluster_manager', 'data'] : ['data'],
      'network.host': '127.0.0.1',
      'http.port': ports[index],
      'transport.port': ports[nodeCount + index],
      'discovery.seed_hosts': [`127.0.0.1:${ports[nodeCount]}`],
      'cluster.initial_cluster_manager_nodes': ['node-0'],
      'cluster.routing.allocation.disk.threshold_enabled': false,
    };
    const env = {
      PATH: process.env.PATH,
      OPENSEARCH_JAVA_HOME: java,
      OPENSEARCH_PATH_CONF: writeNodeConfig(directory, home, settings, heapSize),
      OPENSEARCH_TMPDIR: directory,
    };
    const log = path.join(directory, 'output.log');
    const output = fs.openSync(log, 'a');
    const child = spawn(path.join(home, 'bin/opensearch'), {
      ...UNPRIVILEGED_USER,
      cwd: directory,
      env,
      stdio: ['ignore', output, output],
    });
    return { url: `http://127.0.0.1:${ports[index]}`, child, log, exited: once(child, 'exit') };
  });
  const stop = async () => {
    for (const { child } of nodes) child.kill('SIGKILL');
    await Promise.allSettled(nodes.map(({ exited }) => exited));
    fs.rmSync(root, { recursive: true, force: true });
  };
  const deadline = Date.now() + 600_000;
  const isUp = async ({ url }: { url: string }) =>
    (await fetch(`${url}/_cluster/health?wait_for_nodes=${nodeCount}&timeout=5s`).catch(() => null))?.ok;
  while (!(await Promise.all(nodes.map(isUp))).every(Boolean)) {
    const failed = nodes.find(({ child }) => child.exitCode !== null || Date.now() > deadline);
    if (failed) {
      const logTail = fs.readFileSync(failed.log, 'utf8').slice(-3000);
      await stop();
      throw new Error(`OpenSearch did not start:\n${logTail}`);
    }
    await sleep(1000);
  }
  return { urls: nodes.map(({ url }) => url), pids: nodes.map(({ child }) => child.pid as number), stop };
}
