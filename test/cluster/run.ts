// `npm run test:cluster`: starts two OpenSearch nodes on loopback, and runs every test that needs them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startNodes } from './nodes.ts';

const vitestArgs = [
  'node_modules/vitest/vitest.mjs',
  'run',
  '--project',
  'cluster',
  '--no-file-parallelism',
  '--reporter',
  'verbose',
];
const STEPS = [
  [...vitestArgs, '--exclude', '**/million.test.ts'],
  ['node_modules/@playwright/test/cli.js', 'test', '--config', 'test/cluster'],
  // Runs last, because it stops a node.
  [...vitestArgs, 'million'],
];

const { stop, ...nodes } = await startNodes(2);
const abortController = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => abortController.abort());
try {
  for (const step of STEPS) {
    const env = { ...process.env, NIGHTJAR_TEST_NODES: JSON.stringify(nodes) };
    const [status] = await once(
      spawn(process.execPath, step, { env, stdio: 'inherit', signal: abortController.signal }),
      'exit',
    );
    if (status !== 0) process.exitCode = 1;
  }
} finally {
  await stop();
}
