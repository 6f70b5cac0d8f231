import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { getFeed } from '../../../../main/features/feeds/repository.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import { runNightjar } from '../../../support/command.ts';
import { countFlows, importAndReadFlows, readStoredFlows, startNightjar, waitUntil } from '../../../support/feeds.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { LOG_WRITERS } from '../../../support/traffic/logs.ts';
import { createTcpConnection, encodePcap, mergeByTime, START_US } from '../../../support/traffic/packets.ts';
import { createWireGuardFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const CAPTURE = encodePcap(
  mergeByTime(
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51_820]),
    ...Array.from({ length: 300 }, (_, index) =>
      createTcpConnection(
        [`10.0.1.${index % 50}`, 41_000 + index],
        ['198.51.100.9', 80],
        [200, { reply: 900, after: 40e6 }],
        {
          start: START_US + index * 1e6,
        },
      ),
    ),
  ),
);

test('watch, killed repeatedly while a capture grows, stores the same flows as an import', async () => {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const args = ['watch', directory, '--workspace', workspace.directory];
  const getReadCount = () => listSources(workspace.db).at(0)?.ingestStats.read ?? 0;
  let writtenBytes = 0;
  const appendCaptureBytes = (bytes: number) =>
    fs.appendFileSync(path.join(directory, 'live.pcap'), CAPTURE.subarray(writtenBytes, (writtenBytes += bytes)));
  for (const killsDuringCommit of [false, true, true]) {
    const watch = startNightjar(args);
    const before = getReadCount();
    appendCaptureBytes(60_001);
    await waitUntil(getReadCount).toBeGreaterThan(before);
    const scoresWatcher = fs.watch(path.join(workspace.directory, 'scores'));
    appendCaptureBytes(30_001);
    // Files are renamed inside the transaction, just before it commits.
    if (killsDuringCommit) await once(scoresWatcher, 'change');
    await watch.stop('SIGKILL');
    scoresWatcher.close();
  }
  appendCaptureBytes(CAPTURE.length);
  const watch = startNightjar(args);
  await waitUntil(() => watch.output.stderr).toContain('Watching');
  expect(runNightjar(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('already being read') });
  await waitUntil(() => countFlows(workspace)).toBe(301);
  expect(await watch.stop('SIGINT')).toBe(0);
  const expected = await importAndReadFlows(path.join(directory, 'live.pcap'));
  expect(await readStoredFlows(workspace)).toEqual(expected);
  expect(getReadCount()).toBe(expected.reduce((sum, { packets }) => sum + packets, 0));
}, 120_000);

test('a piped capture raises its alert while the pipe is open, and stores the same flows as its file', async () => {
  const workspace = openTempWorkspace();
  const { stdin, output, closed } = startNightjar(['import', '-', '--workspace', workspace.directory]);
  stdin.write(CAPTURE.subarray(0, 5));
  stdin.write(CAPTURE.subarray(5, 20_001));
  await waitUntil(() => output.stdout).toMatch(/^alert 1: \w+, VPN, WireGuard, 10.0.0.1\n/);
  expect(await countFlows(workspace, 'verdict:vpn')).toBe(1);
  stdin.end(CAPTURE.subarray(20_001));
  expect(await closed).toBe(0);
  expect(output.stdout).toContain('standard input: imported as source 1; flows: 301, flagged: 1');
  expect(await readStoredFlows(workspace)).toEqual(await importAndReadFlows(writeTempFile('whole.pcap', CAPTURE)));
});

test('a piped log is imported, and a pipe without flows fails with its cause', async () => {
  const workspace = openTempWorkspace();
  const importFromStdin = (input: string | Buffer) =>
    runNightjar(['import', '-', '--workspace', workspace.directory], { input });
  const counts = { packets: 1, bytes: 60 };
  const flow = {
    start: 1.7e9,
    duration: 1,
    src: '10.0.0.1',
    sport: 4000,
    dst: '10.0.0.2',
    dport: 80,
    sent: counts,
    received: counts,
  };
  expect(importFromStdin(LOG_WRITERS.Argus.formatLog([flow])).status).toBe(0);
  expect(importFromStdin('')).toMatchObject({ status: 1, stderr: 'nightjar: standard input: the file is empty\n' });
  expect(importFromStdin(encodePcap([]))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('holds no packets'),
  });
  expect(listSources(workspace.db)).toMatchObject([{ name: 'standard input', flows: 1 }]);
});

test('the collector requires an address, and reports a port that is in use', async () => {
  const runCollectCommand = (endpoint: string) => runNightjar(['collect', endpoint, '--workspace', scratchDirectory()]);
  const occupiedSocket = dgram.createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => void occupiedSocket.close());
  await once(occupiedSocket, 'listening');
  expect(runCollectCommand('2055')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not an address and port'),
  });
  expect(runCollectCommand(`127.0.0.1:${occupiedSocket.address().port}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('another program'),
  });
});

test('watch reports a renamed directory as an error, and not as a skipped file', async () => {
  const workspace = openTempWorkspace();
  const directory = path.join(scratchDirectory(), 'logs');
  fs.mkdirSync(directory);
  const watch = startNightjar(['watch', directory, '--workspace', workspace.directory]);
  await waitUntil(() => watch.output.stderr).toContain('Watching');
  fs.renameSync(directory, `${directory}-moved`);
  await waitUntil(() => watch.output.stderr).toContain(`${directory} was moved`);
  await watch.stop('SIGINT');
  expect(getFeed(workspace.db, listSources(workspace.db)[0].id).skippedFiles).toEqual([]);
});
