import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { nodePlatform } from '../../../main/app/cli/node-platform.ts';
import { appRouter } from '../../../main/app/router.ts';
import { Service } from '../../../main/app/service.ts';
import { importFiles } from '../../../main/features/sources/import-files.ts';
import { getResourcePath } from '../../../main/platform/paths.ts';
import { ensureSubdirectory, openWorkspace } from '../../../main/storage/workspace.ts';
import { createFlowTable } from '../../support/flow-table.ts';
import { scratchDirectory, writeTempFile } from '../../support/temp-files.ts';

function startService() {
  const service = new Service(openWorkspace(scratchDirectory()), nodePlatform);
  onTestFinished(() => service.close());
  return { service, ...service.context, api: appRouter.createCaller(service.context) };
}

test('saving packets warns of flows that came from a table', async () => {
  const { api, jobs, workspace } = startService();
  await importFiles(workspace, [getResourcePath('sample/office.pcap.gz'), writeTempFile('a.csv', createFlowTable(1))]);
  await api.packets.save({ query: 'verdict:tor OR ip:198.51.100.7', path: path.join(scratchDirectory(), 'a.pcapng') });
  expect(jobs.list()).toMatchObject([
    {
      state: 'done',
      summary: expect.stringMatching(/^Saved/),
      warnings: [expect.stringContaining('1 flow from logs')],
    },
  ]);
});

test('a backup warns of a lost flow file, and its success dismisses an earlier failure', async () => {
  const { api, jobs, workspace } = startService();
  await importFiles(workspace, [writeTempFile('a.csv', createFlowTable(1))]);
  fs.rmSync(path.join(workspace.directory, 'flows/1.parquet'));
  await expect(api.backups.save({ path: writeTempFile('notes.txt', 'keep') })).rejects.toThrow('was not replaced');
  await api.backups.save({ path: path.join(scratchDirectory(), 'backup.zip') });
  expect(jobs.list()).toMatchObject([
    { state: 'failed', isDismissed: true },
    { state: 'done', warnings: [expect.stringContaining('flows/1.parquet')] },
  ]);
});

test('a failed import has a code, names no option or upload path, and is dismissed with its file', async () => {
  const { api, jobs, workspace } = startService();
  const file = path.join(ensureSubdirectory(workspace, 'transfers/1/batch'), 'unknown.csv');
  fs.writeFileSync(file, 'from,to,size\n10.0.0.1,10.0.0.2,5\n');
  await api.sources.import({ paths: [file] });
  await vi.waitUntil(() => jobs.list()[0].state === 'failed', { timeout: 30_000 });
  const [unread] = await api.sources.unread();
  expect(unread.code).toBe('unknown-columns');
  expect(unread.cause + jobs.list()[0].errorMessage).not.toMatch(/--|transfers/);
  expect(jobs.list()[0].isDismissed).toBeUndefined();
  await api.sources.dismissUnread({ paths: [unread.path] });
  expect(jobs.list()[0].isDismissed).toBe(true);
});

test('a validation error names no property path', async () => {
  const { promise, resolve } = Promise.withResolvers<string>();
  const connection = startService().service.connect((text) => text.includes('"failure"') && resolve(text));
  connection.receive(
    JSON.stringify({ id: 1, type: 'mutation', path: 'settings.set', input: { localNetworks: ['lan'] } }),
  );
  expect(JSON.parse(await promise).error.message).toBe('“lan” is neither an address nor a network such as 10.0.0.0/8');
});

test('Zeek logs without connections are counted in the summary, and cause no warning', async () => {
  const { api, jobs } = startService();
  const directory = scratchDirectory();
  const writeLog = (name: string, record: object) =>
    fs.writeFileSync(path.join(directory, name), `${JSON.stringify({ ts: 1.7e9, ...record })}\n`);
  writeLog('conn.log', {
    uid: 'C1',
    'id.orig_h': '10.0.0.5',
    'id.orig_p': 4000,
    'id.resp_h': '192.0.2.1',
    'id.resp_p': 443,
    proto: 'tcp',
    conn_state: 'SF',
  });
  writeLog('files.log', { fuid: 'F1', source: 'HTTP' });
  writeLog('stats.log', { peer: 'zeek', mem: 120, pkts_proc: 5 });
  writeLog('packet_filter.log', { node: 'zeek', filter: 'ip or not ip', init: true, success: true });
  await api.sources.import({ paths: [directory] });
  await expect.poll(() => jobs.list()[0].state, { timeout: 60_000 }).toBe('done');
  expect(jobs.list()[0]).toMatchObject({
    summary: 'Imported 1 flow; skipped 3 logs without connections',
    warnings: [],
  });
  expect(await api.sources.unread()).toEqual([]);
});
