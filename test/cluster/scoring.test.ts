import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { findAlerts, readAlerts } from '../../main/features/alerts/queue.ts';
import { getResourcePath } from '../../main/platform/paths.ts';
import { MATCH_ALL } from '../../main/shared/query/tree.ts';
import { writeSettings } from '../../main/storage/settings.ts';
import { parseJsonLines } from '../support/command.ts';
import { scratchDirectory, writeTempFile } from '../support/temp-files.ts';
import { formatTable } from '../support/traffic/logs.ts';
import { openTempWorkspace } from '../support/workspace.ts';
import { CIPHER, generateCampusFlows, type LoggedFlow, MIDNIGHT_SECONDS, writeCampusLogs } from './campus.ts';
import { connectWorkspace, createUniquePrefix, requestNode, runCommand, stripStoredFields } from './cluster-helpers.ts';

vi.setConfig({ testTimeout: 600_000 });

const sortOutputRows = (lines: string) => lines.split('\n').map(stripStoredFields).sort();
const scanAllFlows = (file: string) => runCommand('scan', file, '--all', '--format', 'json');
const summariseAlerts = ({ db }: ReturnType<typeof openTempWorkspace>) =>
  readAlerts(db, findAlerts(db).ids)
    .map(({ host, verdict, service, flows, bytes }) => `${host} ${verdict} ${service} ${flows} ${bytes}`)
    .sort();

test('a capture scored in three parts has the verdicts, categories and alerts of a local import', async () => {
  const workspace = openTempWorkspace();
  const local = openTempWorkspace();
  const capture = getResourcePath('sample/office.pcap.gz');
  const { runInWorkspace, prefix } = await connectWorkspace(workspace.directory);
  expect(await runInWorkspace('cluster', 'load', capture)).toContain('flows: 980, added: 980');
  expect(await runInWorkspace('cluster', 'load', capture)).toContain('flows: 980, added: 0');
  const [loaded] = (await requestNode('GET', `${prefix}-flows/_search?q=destination.port:443`)).hits.hits;
  expect(loaded._source).toMatchObject({
    ecs: {},
    event: { kind: 'event' },
    network: { community_id: expect.any(String) },
  });

  await Promise.all(['1/3', '3/3'].map((part) => runInWorkspace('cluster', 'score', '--part', part)));
  expect(parseJsonLines(await runInWorkspace('cluster', 'status', '--format', 'json'))).toMatchObject([
    { state: 'partly scored', waiting_for: '2/3' },
  ]);
  await runInWorkspace('cluster', 'score', '--part', '2/3');
  expect(sortOutputRows(await runInWorkspace('query', '*', '--format', 'json'))).toEqual(
    sortOutputRows(await scanAllFlows(capture)),
  );
  expect(await runInWorkspace('cluster', 'score', '--part', '1/2')).toContain('scored 0 flows');

  await Promise.all([runInWorkspace('cluster', 'sync'), runCommand('import', capture, '--workspace', local.directory)]);
  expect(summariseAlerts(workspace)).toEqual(summariseAlerts(local));
  expect(summariseAlerts(workspace)).not.toEqual([]);
  await expect(runInWorkspace('import', capture)).rejects.toThrow('add files there with nightjar cluster load');
});

test('flows without addresses are scored too, and keep their table’s own columns', async () => {
  const workspace = openTempWorkspace();
  const { runInWorkspace } = await connectWorkspace(workspace.directory);
  const rows = [7, 8].map((count) => ({
    duration: 2000,
    mean_flowiat: 90,
    flowPktsPerSecond: 4,
    'a.b': 'x',
    _id: count,
  }));
  await runInWorkspace('cluster', 'load', writeTempFile('bare.csv', formatTable(rows)));
  await Promise.all(['1/2', '2/2'].map((part) => runInWorkspace('cluster', 'score', '--part', part)));
  const { rows: storedRows } = await workspace.flows.rows({ where: MATCH_ALL, fields: [], limit: 9 });
  expect(await workspace.flows.byId(storedRows.map(({ id }) => id))).toMatchObject(
    [8, 7].map((_id) => ({ _id, 'a.b': 'x', verdict: 'benign' })),
  );
});

/**
 * Builds the documents that Filebeat ships for a connection and its handshake: nested fields for Zeek, dotted names for
 * Suricata.
 */
function buildFilebeatDocuments(flow: LoggedFlow, flowIndex: number) {
  const { start, duration, sent, received, serverName } = flow;
  const common = {
    '@timestamp': new Date(Math.round(start * 1000)).toISOString(),
    network: { transport: flow.proto, protocol: flow.service === '-' ? undefined : flow.service },
    source: { ip: flow.src, port: flow.sport },
    destination: { ip: flow.dst, port: flow.dport },
  };
  const buildDatasetFields = (zeek: string, suricata: string) =>
    flowIndex % 2
      ? { zeek: { session_id: `C${flowIndex}` }, 'event.dataset': `zeek.${zeek}` }
      : {
          'suricata.eve.flow_id': `${flowIndex}`,
          'suricata.eve.event_type': suricata,
          'event.dataset': 'suricata.eve',
        };
  const counts = { source: { ...common.source, ...sent }, destination: { ...common.destination, ...received } };
  const tls = { version: '1.3', version_protocol: 'tls', cipher: CIPHER, client: { server_name: serverName } };
  const connection = {
    ...common,
    ...counts,
    ...buildDatasetFields('connection', 'flow'),
    'event.duration': Math.round(duration * 1e9),
  };
  return serverName ? [connection, { ...common, ...buildDatasetFields('ssl', 'tls'), tls }] : [connection];
}

async function indexDocuments(index: string, documents: object[]) {
  await requestNode(
    'POST',
    `${index}/_bulk?refresh`,
    documents.map((document) => `{"create":{}}\n${JSON.stringify(document)}\n`).join(''),
  );
}

test('attached indices get the verdicts of the sensor’s own logs, keep their ids as they grow, and are never written to', async () => {
  const workspace = openTempWorkspace();
  const index = `sensor-${createUniquePrefix()}`;
  const flows = 10_000;
  const types = {
    '@timestamp': 'date',
    'source.ip': 'ip',
    'destination.ip': 'ip',
    'tls.client.server_name': 'keyword',
  };
  const properties = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
  await requestNode('PUT', index, { mappings: { dynamic: false, properties } });
  await indexDocuments(index, [
    ...[...generateCampusFlows(flows)].flatMap(buildFilebeatDocuments),
    { '@timestamp': MIDNIGHT_SECONDS * 1000, message: 'no addresses' },
  ]);
  const readIndexingStats = async () => (await requestNode('GET', `${index}/_stats/indexing`))._all.primaries.indexing;
  const before = await readIndexingStats();
  const indexMetadata = await requestNode('GET', index);

  const { runInWorkspace, prefix } = await connectWorkspace(workspace.directory);
  await expect(runInWorkspace('cluster', 'attach', 'absent-*')).rejects.toThrow('No index matches absent-*');
  await expect(runInWorkspace('cluster', 'attach', '*')).rejects.toThrow('are Nightjar’s own');
  await runInWorkspace('cluster', 'attach', `${index}*`);
  const scoreAll = (parts: string[]) =>
    Promise.all(parts.map((part) => runInWorkspace('cluster', 'score', '--part', part)));
  await scoreAll(['1/2', '2/2']);
  const summariseVerdicts = (lines: string) =>
    parseJsonLines(lines)
      .map((flow) => `${flow.start} ${flow.host} ${flow.packets} ${flow.server_name} ${flow.verdict} ${flow.reasons}`)
      .sort();
  const expected = summariseVerdicts(await scanAllFlows(writeCampusLogs(path.join(scratchDirectory(), 'logs'), flows)));
  expect(summariseVerdicts(await runInWorkspace('query', '*', '--format', 'json'))).toEqual(expected);
  for (const reasonText of ['each only once', 'same server and port']) expect(expected.join()).toContain(reasonText);
  expect(await readIndexingStats()).toMatchObject({ index_total: before.index_total, delete_total: 0 });
  expect(await requestNode('GET', index)).toEqual(indexMetadata);

  const readFlaggedIds = async () =>
    (await requestNode('GET', `${prefix}-verdicts-*/_search?q=verdict:tor&size=99&sort=id`)).hits.hits.map(
      (hit) => hit.sort,
    );
  const ids = await readFlaggedIds();
  const netflow = { source: { ip: '10.7.7.7', packets: 3, bytes: 180 }, destination: { ip: '192.0.2.1', port: 123 } };
  await indexDocuments(index, [
    { ...netflow, '@timestamp': MIDNIGHT_SECONDS * 1000, network: { iana_number: '17', packets: 3, bytes: 180 } },
  ]);
  await scoreAll(['1/1']);
  expect(await runInWorkspace('query', '*', '--count')).toBe(`${flows + 1}\n`);
  expect(parseJsonLines(await runInWorkspace('query', 'ip:10.7.7.7', '--format', 'json'))).toMatchObject([
    { proto: 17, packets: 3, bytes: 180 },
  ]);
  expect(await readFlaggedIds()).toEqual(ids);
});

test('changed settings rescore every flow, and the alerts are updated', async () => {
  const workspace = openTempWorkspace();
  const { runInWorkspace } = await connectWorkspace(workspace.directory);
  await runInWorkspace('cluster', 'load', writeCampusLogs(path.join(scratchDirectory(), 'logs'), 5000));
  const rescoreAndListTorAlerts = async () => {
    expect(await runInWorkspace('cluster', 'score')).toContain('scored 5,000 flows');
    await runInWorkspace('cluster', 'sync');
    return summariseAlerts(workspace).filter((alert) => alert.startsWith('10.1.0.0 tor'));
  };
  expect(await rescoreAndListTorAlerts()).toHaveLength(1);
  writeSettings(workspace.db, { gateways: ['10.1.0.0'] });
  expect(await rescoreAndListTorAlerts()).toEqual([]);
  writeSettings(workspace.db, { gateways: [] });
  await runInWorkspace('cluster', 'score', '--part', '1/2');
  writeSettings(workspace.db, { gateways: ['10.1.0.0'] });
  expect(await rescoreAndListTorAlerts()).toEqual([]);
  expect(await runInWorkspace('query', '*', '--count')).toBe('5000\n');
});

test('an external index is never modified, even if its name matches Nightjar’s prefix', async () => {
  const directory = scratchDirectory();
  const prefix = createUniquePrefix();
  await indexDocuments(`${prefix}-flows`, [{ message: 'theirs' }]);
  const { runInWorkspace } = await connectWorkspace(directory, prefix);
  await expect(runInWorkspace('cluster', 'load', getResourcePath('sample/office.pcap.gz'))).rejects.toThrow(
    'is not Nightjar’s, and is left alone',
  );
  expect((await requestNode('GET', `${prefix}-flows/_count`)).count).toBe(1);
});

test('a lost shard fails a search, and a lowered bucket limit does not', async () => {
  const { runInWorkspace, prefix } = await connectWorkspace(scratchDirectory());
  await runInWorkspace('cluster', 'load', getResourcePath('sample/office.pcap.gz'));
  await runInWorkspace('cluster', 'score');
  const queryGroups = () => runInWorkspace('query', '*', '--group-by', 'src_port', '--format', 'json');
  const expectedGroups = await queryGroups();
  await requestNode('PUT', '_cluster/settings', { transient: { 'search.max_buckets': 50 } });
  try {
    expect(await queryGroups()).toBe(expectedGroups);
  } finally {
    await requestNode('PUT', '_cluster/settings', { transient: { 'search.max_buckets': null } });
  }
  await requestNode('PUT', `${prefix}-verdicts-lost?wait_for_active_shards=0`, {
    settings: { 'routing.allocation.require._name': 'none' },
  });
  await expect(runInWorkspace('query', '*', '--count')).rejects.toThrow('could not answer in full');
  await requestNode('DELETE', `${prefix}-*`);
});
