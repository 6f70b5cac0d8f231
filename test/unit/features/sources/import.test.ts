import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { closeAlerts } from '../../../../main/features/alerts/decisions.ts';
import { findAlerts, readAlerts } from '../../../../main/features/alerts/queue.ts';
import { removeSource } from '../../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { addRelayList } from '../../../../main/features/scoring/relay-lists.ts';
import { rescoreSources } from '../../../../main/features/scoring/rescore.ts';
import { listStaleSourceIds } from '../../../../main/features/scoring/scoring-config.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { mappingSchema } from '../../../../main/ingest/tables/mapping.ts';
import { getEntryPath } from '../../../../main/platform/paths.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { verifyAuditChain } from '../../../../main/storage/audit.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import { deleteOrphanedFiles } from '../../../../main/storage/staging.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { parseJsonLines, runNightjar } from '../../../support/command.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createZeekConn, createZeekIdFields, formatZeekTsv } from '../../../support/traffic/logs.ts';
import {
  createTcpConnection,
  createTcpPacket,
  createUdpConversation,
  encodePcap,
  START_US,
  TCP_FLAGS,
} from '../../../support/traffic/packets.ts';
import { createWireGuardFlow, saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const writeOfficeCapture = () =>
  saveCapture(scratchDirectory(), 'office.pcap', [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]),
    createTcpConnection(['10.0.0.2', 40_001], ['198.51.100.9', 9001], [600, { reply: 1200 }]),
    createUdpConversation(['2001:db8::1', 5000], ['2001:db8:1::2', 6000], [10, { reply: 20 }]),
  ]);

function writeSynFlood(packetCount: number) {
  const syn = createTcpPacket(['10.0.0.1', 1], ['10.0.0.2', 80], { flags: TCP_FLAGS.syn });
  const singlePacketCapture = encodePcap([{ time: START_US, ip: syn }]);
  const fileHeader = singlePacketCapture.subarray(0, 24);
  const record = singlePacketCapture.subarray(24);
  const records = Buffer.alloc(record.length * packetCount, record);
  // The source address follows the record header (16 bytes), the Ethernet header (14) and 12 bytes of the IP header.
  for (let index = 0; index < packetCount; index++)
    records.writeUInt32BE(0x0b000000 + index, index * record.length + 16 + 14 + 12);
  return writeTempFile('flood.pcap', Buffer.concat([fileHeader, records]));
}

const countFlows = ({ flows }: Workspace, query: string) => flows.count({ where: parseQuery(query) });
const listStoredFiles = ({ directory }: Workspace) =>
  fs.globSync('{flows,windows,scores,staging}/**/*', { cwd: directory });

test('re-importing a file in another time zone retains the decisions on its alerts', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const rows = [1, 2].map((host) => `2024-05-01 12:00:00,10.0.0.${host},203.0.113.1,openvpn`);
  const file = writeTempFile('firewall.csv', ['When,From,To,App', ...rows, ''].join('\n'));
  const fields = { When: 'start', From: 'src_ip', To: 'dst_ip', App: 'app' };
  const columns = Object.entries(fields).map(([header, field]) => ({ header, field }));
  const mappings = [mappingSchema.parse({ name: 'Firewall', columns, byteBasis: 'ip' })];
  await importFiles(workspace, [file], { mappings });
  const { ids } = findAlerts(db);
  closeAlerts(db, [ids[0]], 'authorised');
  await importFiles(workspace, [file], { mappings, replace: true, timeZone: 'Etc/GMT+1' });
  expect(readAlerts(db, findAlerts(db).ids)).toMatchObject([
    { id: ids[0], resolution: 'authorised', flows: 1, firstSeen: START_US + 3600e6 },
    { id: ids[1], status: 'open', flows: 1, firstSeen: START_US + 3600e6 },
  ]);
});

test("a Zeek connection that spans a rotation is one flow, and a directory's later rotations can be added", async () => {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const counts = { packets: 5, bytes: 900 };
  const flow = {
    start: 1.7e9,
    duration: 1,
    src: '10.0.0.1',
    sport: 4000,
    dst: '198.51.100.7',
    dport: 443,
    sent: counts,
    received: counts,
  };
  const writeZeekLog = (kind: string, hour: number, records: Record<string, unknown>[]) =>
    fs.writeFileSync(path.join(directory, `${kind}.${hour}-00.log`), formatZeekTsv(kind, records));
  writeZeekLog('conn', 9, [createZeekConn(flow, 1)]);
  writeZeekLog('ssl', 9, [
    { ...createZeekIdFields(flow, createZeekConn(flow, 2).uid), server_name: 'long.example', established: 'T' },
  ]);
  writeZeekLog('conn', 10, [createZeekConn(flow, 2)]);
  await importFiles(workspace, [directory]);
  expect([
    await countFlows(workspace, '*'),
    await countFlows(workspace, 'server_name:long.example AND packets:10'),
  ]).toEqual([2, 1]);
  writeZeekLog('conn', 11, [createZeekConn(flow, 3)]);
  writeZeekLog('x509', 11, [{ ts: flow.start, fingerprint: 'ab12', 'certificate.subject': 'CN=long.example' }]);
  expect((await importFiles(workspace, [directory])).map(({ state }) => state)).toEqual(['known', 'known', 'imported']);
  expect(await importFiles(workspace, [path.join(directory, 'conn.10-00.log')], { replace: true })).toMatchObject([
    { state: 'failed', cause: expect.stringContaining('together with') },
  ]);
  await importFiles(workspace, [directory], { replace: true });
  expect(listSources(workspace.db)).toMatchObject([{ flows: 3 }]);
});

test('two IPv6 packets are one flow, found by an IPv6 network', async () => {
  const workspace = openTempWorkspace();
  await importFiles(workspace, [writeOfficeCapture()]);
  const { rows } = await workspace.flows.rows({
    where: parseQuery('ip:2001:db8:1::/48'),
    fields: ['src_ip', 'packets'],
    limit: 9,
  });
  expect(rows).toMatchObject([{ src_ip: '2001:db8::1', packets: 2 }]);
  expect(await countFlows(workspace, 'ip:2001:db8:2::/48')).toBe(0);
});

test('importing a file again under another name, or twice concurrently, creates no duplicates', async () => {
  const workspace = openTempWorkspace();
  const file = writeOfficeCapture();
  const outcomes = await Promise.all(
    [workspace, openTempWorkspace(workspace.directory)].map((target) => importFiles(target, [file])),
  );
  expect(outcomes.map(([{ state }]) => state).sort()).toEqual(['imported', 'known']);
  const repeatOutcomes = await importFiles(workspace, [writeTempFile('copy.cap', fs.readFileSync(file))]);
  expect(repeatOutcomes).toMatchObject([{ state: 'known', knownAs: 'office.pcap' }]);
  expect([await countFlows(workspace, '*'), findAlerts(workspace.db).ids.length]).toEqual([3, 1]);
});

test('a table with no addresses is imported and scored', async () => {
  const workspace = openTempWorkspace();
  const header =
    'Dst Port,Protocol,Flow Duration,Tot Fwd Pkts,Tot Bwd Pkts,TotLen Fwd Pkts,TotLen Bwd Pkts,Flow IAT Mean,Flow IAT Std,Label';
  await importFiles(workspace, [
    writeTempFile('flows.csv', `${header}\n443,6,900,2,3,100,200,5,1,Benign\n53,17,10,1,1,30,90,10,0,Benign\n`),
  ]);
  expect(
    await Promise.all(['score:*', 'ip:*', 'host:*', 'bytes:300'].map((query) => countFlows(workspace, query))),
  ).toEqual([2, 0, 0, 1]);
  expect(await workspace.flows.byId([1])).toMatchObject([{ Label: 'Benign', iat_mean: 5 }]);
});

test('a failed file stores nothing and does not stop the next; removing a source deletes its files and alerts', async () => {
  const workspace = openTempWorkspace();
  const outcomes = await importFiles(workspace, [writeTempFile('bad.pcap', 'no flows here'), writeOfficeCapture()]);
  expect(outcomes).toMatchObject([
    { state: 'failed', cause: expect.stringContaining('bad.pcap') },
    { state: 'imported' },
  ]);
  const sources = listSources(workspace.db);
  expect(sources).toMatchObject([{ name: 'office.pcap', flows: 3, flagged: 1 }]);
  await removeSource(workspace, sources[0].id);
  expect([listStoredFiles(workspace), findAlerts(workspace.db).ids, verifyAuditChain(workspace.db).fault]).toEqual([
    [],
    [],
    null,
  ]);
});

test('an import cancelled after staging leaves no files', async () => {
  const workspace = openTempWorkspace();
  const abortController = new AbortController();
  const onProgress = ({ stage }: { stage: string }) =>
    stage.startsWith('Scoring') && listStoredFiles(workspace).length > 0 && abortController.abort();
  await expect(
    importFiles(workspace, [writeOfficeCapture()], { signal: abortController.signal, onProgress }),
  ).rejects.toThrow('aborted');
  expect([listStoredFiles(workspace), listSources(workspace.db)]).toEqual([[], []]);
});

test(
  'the staged files of a SYN flood import are retained while its process runs, and deleted after it is killed',
  { timeout: 60_000 },
  async () => {
    const workspace = openTempWorkspace();
    const child = spawn(process.execPath, [
      getEntryPath('app/cli/nightjar'),
      'import',
      writeSynFlood(300_000),
      '--workspace',
      workspace.directory,
    ]);
    try {
      await vi.waitFor(() => expect(listStoredFiles(workspace).join()).toContain('.parquet'), {
        timeout: 50_000,
        interval: 10,
      });
      deleteOrphanedFiles(workspace);
      expect(listStoredFiles(workspace).join()).toContain('.parquet');
    } finally {
      child.kill('SIGKILL');
    }
    await once(child, 'exit');
    expect([listSources(workspace.db), await countFlows(workspace, '*')]).toEqual([[], 0]);
    deleteOrphanedFiles(workspace);
    expect(listStoredFiles(workspace)).toEqual([]);
  },
);

test('a new relay list changes only verdicts, even after the capture is deleted', async () => {
  const workspace = openTempWorkspace();
  const file = writeOfficeCapture();
  await importFiles(workspace, [file]);
  fs.rmSync(file);
  const before = await workspace.flows.byId([1, 2, 3]);
  const files = listStoredFiles(workspace);
  const alerts = findAlerts(workspace.db).ids;
  const relays = {
    relays_published: '2024-05-01 10:00:00',
    relays: [{ or_addresses: ['198.51.100.9:9001'], flags: ['Guard'] }],
  };
  await addRelayList(workspace, writeTempFile('relays.json', JSON.stringify(relays)));
  expect(await rescoreSources(workspace)).toBe(1);

  const after = await workspace.flows.byId([1, 2, 3]);
  const isRelayFlow = ({ dst_port }: Record<string, unknown>) => dst_port === 9001;
  expect([before.find(isRelayFlow)?.verdict, after.find(isRelayFlow)?.verdict]).toEqual(['benign', 'tor']);
  expect(after.filter((flow) => !isRelayFlow(flow))).toEqual(before.filter((flow) => !isRelayFlow(flow)));
  expect(findAlerts(workspace.db).ids).toEqual(expect.arrayContaining([...alerts, expect.any(Number)]));
  expect([listStoredFiles(workspace).length, listStaleSourceIds(workspace.db)]).toEqual([files.length, []]);
});

test('the import and query commands work as documented while the workspace is open', { timeout: 60_000 }, () => {
  const { directory } = openTempWorkspace();
  const runInWorkspace = (...args: string[]) => runNightjar([...args, '--workspace', directory]);
  expect(runInWorkspace('import', writeOfficeCapture())).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('3 flows'),
  });
  expect(runInWorkspace('query', '*', '--count').stdout).toBe('3\n');
  expect(
    parseJsonLines(runInWorkspace('query', 'verdict:vpn AND ip:10.0.0.0/8', '--format', 'json').stdout),
  ).toMatchObject([
    {
      start: '2024-05-01T12:00:00.000000Z',
      src_ip: '10.0.0.1',
      proto: 17,
      verdict: 'vpn',
      community_id: expect.stringMatching(/^1:/),
    },
  ]);
  expect(parseJsonLines(runInWorkspace('query', '*', '--group-by', 'proto', '--format', 'json').stdout)).toMatchObject([
    { proto: 17, count: 2 },
    { proto: 6, count: 1 },
  ]);
  expect(runInWorkspace('query', '-proto:udp', '--count').stdout).toBe('1\n');
  expect(runInWorkspace('query', 'bytes>')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^nightjar: .*character 6.*\n$/),
  });
  expect(runNightjar(['query', '*', '--workspace', path.join(directory, 'typo')]).stderr).toContain(
    'There is no workspace',
  );
});

test('doctor does not create a workspace in a directory that has none', () => {
  const directory = path.dirname(writeTempFile('notes.txt', 'mine'));
  expect(runNightjar(['doctor', '--workspace', directory])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('there is no workspace'),
  });
  expect(fs.readdirSync(directory)).toEqual(['notes.txt']);
});
