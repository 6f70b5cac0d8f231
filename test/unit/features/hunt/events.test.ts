import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { detectLeak } from '../../../../main/detection/training/leak-guard.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { addFeed } from '../../../../main/features/feeds/repository.ts';
import { runFeed } from '../../../../main/features/feeds/run-feed.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { ResolvedNameJoiner } from '../../../../main/ingest/normalize/resolved-names.ts';
import { getText } from '../../../../main/shared/flows/batch.ts';
import { parseEvents } from '../../../../main/shared/flows/events.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { MATCH_ALL } from '../../../../main/shared/query/tree.ts';
import { ensureIndex } from '../../../../main/storage/opensearch/indices.ts';
import { translateQuery } from '../../../../main/storage/opensearch/translate-query.ts';
import { buildVerdictWrites } from '../../../../main/storage/opensearch/verdict-writes.ts';
import { parseFlows } from '../../../support/read-flows.ts';
import { createRecordBatch } from '../../../support/scan.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import {
  createEveEvent,
  createEveFlow,
  createZeekConn,
  createZeekIdFields,
  formatJsonLog,
  formatZeekTsv,
} from '../../../support/traffic/logs.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { addQueryEvidence } from '../cases/case-helpers.ts';
import { createTestCluster, startMockNode } from '../cluster/mock-node.ts';
import { FORMATS, renderAndRead } from '../reports/report-helpers.ts';

const COUNTS = { packets: 5, bytes: 900 };
const createConnection = (offsetSeconds, dst, dport, overrides = {}) => ({
  ...{ start: 1.7e9 + offsetSeconds, duration: 1, src: '10.0.0.5', sport: 40_000 + offsetSeconds, dst, dport },
  ...{ sent: COUNTS, received: COUNTS, ...overrides },
});
const DNS = createConnection(0, '10.0.0.53', 53);
const WEB = createConnection(2, '198.51.100.7', 80);
const SSH = createConnection(900, '198.51.100.7', 22);
const NAMES = Array.from({ length: 222 }, (_, index) => `n${index}.wombat.example`);
const REQUESTS = [
  ['/login?password=hunter2', 200],
  ['/quokka', 503],
];

function writeZeekLogs() {
  const directory = scratchDirectory();
  const writeLog = (name, records) =>
    fs.writeFileSync(path.join(directory, `${name}.log`), formatZeekTsv(name, records));
  const [web, dns, ssh] = [WEB, DNS, SSH].map((flow, index) =>
    createZeekIdFields(flow, createZeekConn(flow, index).uid),
  );
  writeLog(
    'conn',
    [WEB, DNS, SSH].map((flow, index) => ({
      ...createZeekConn(flow, index),
      service: '-',
      conn_state: index < 2 ? 'SF' : 'RSTO',
    })),
  );
  writeLog(
    'dns',
    NAMES.map((query, index) => ({
      ...{ ...dns, trans_id: index, query, qtype_name: 'A' },
      ...(index === 200
        ? { rcode_name: 'NOERROR', answers: 'cdn.example,198.51.100.7' }
        : { rcode_name: 'NXDOMAIN', answers: '-' }),
    })),
  );
  writeLog(
    'http',
    REQUESTS.map(([uri, status_code]) => ({
      ...{ ...web, trans_depth: 1, method: 'GET', host: 'a.example', uri, status_code },
      ...{ user_agent: 'Numbat/1', password: 'hunter2' },
    })),
  );
  writeLog('ssh', [
    { ...ssh, auth_success: 'F', auth_attempts: 3, client: 'SSH-2.0-Go', server: 'SSH-2.0-OpenSSH_9.6' },
  ]);
  writeLog('notice', [{ ...ssh, note: 'SSH::Interesting_Hostname_Login', msg: 'hunter2' }]);
  return directory;
}

function createEveRecords() {
  const createDnsEvent = (dns) => ({ ...createEveEvent(DNS, 1, 'dns'), dns });
  const createFlow = (flow, index, tcp_flags_tc) => ({
    ...createEveFlow(flow, index),
    tcp: { tcp_flags_ts: '1b', tcp_flags_tc },
  });
  return [
    ...NAMES.flatMap((rrname, index) => [
      createDnsEvent({ version: 3, type: 'request', rcode: 'NOERROR', queries: [{ rrname, rrtype: 'A' }] }),
      createDnsEvent({
        ...{ version: 2, type: 'answer', rrname, rrtype: 'A', rcode: index === 200 ? 'NOERROR' : 'NXDOMAIN' },
        answers: index === 200 ? [{ rdata: 'cdn.example' }, { rdata: '198.51.100.7' }] : undefined,
      }),
    ]),
    ...REQUESTS.map(([url, status]) => ({
      ...createEveEvent(WEB, 0, 'http'),
      http: { hostname: 'a.example', url, http_method: 'GET', status, http_user_agent: 'Numbat/1', cookie: 'hunter2' },
    })),
    {
      ...createEveEvent(SSH, 2, 'alert'),
      alert: { signature: 'ET SCAN SSH', signature_id: 2_001_219, severity: 2 },
      ssh: { client: { proto_version: '2.0', software_version: 'Go' }, server: {} },
    },
    ...[createFlow(WEB, 0, '1b'), createFlow(DNS, 1, '1b'), createFlow(SSH, 2, '1e')],
  ];
}

const writeEveLog = () => writeTempFile('eve.json', formatJsonLog(createEveRecords()));

async function importWorkspace(...files) {
  const workspace = openTempWorkspace();
  await importFiles(workspace, files);
  return workspace;
}

async function findPorts({ flows }, query) {
  const sort = { field: 'dst_port', descending: false };
  const { rows } = await flows.rows({ where: parseQuery(query), fields: ['dst_port'], sort, limit: 9 });
  return rows.map(({ dst_port }) => dst_port);
}

test.each([
  ['Zeek', writeZeekLogs, 'ssh_auth:failure notice:SSH::* ssh_server:*OpenSSH*'],
  ['Suricata', writeEveLog, 'alert_signature:"et scan ssh" alert_id:2001219 alert_priority<=2'],
])('the events of a %s log can be searched and grouped by', async (_, writeLogs, sensorQuery) => {
  const workspace = await importWorkspace(writeLogs());
  const expectedPorts = {
    'dns_query:N221.wombat.example': [53],
    [`dns_query:[${NAMES.slice(100).join()}]`]: [53],
    'dns_query:n2*.w*e dns_type:a dns_rcode:nxdomain dns_answer:198.51.100.7': [53],
    'dns_query:absent.example OR dns_query:*z*': [],
    'NOT dns_query:*': [22, 80],
    'http_method:GET http_host:a.example http_uri:/quokka http_user_agent:numbat*': [80],
    'http_status:500..599': [80],
    'http_status:400..499': [],
    'NOT http_status:200': [22, 53],
    'ssh_client:SSH-2.0-Go conn_state:reset': [22],
    'conn_state:complete': [53, 80],
    'resolved_name:n200.wombat.example': [80],
    [sensorQuery]: [22],
  };
  for (const [query, ports] of Object.entries(expectedPorts))
    expect(await findPorts(workspace, query), query).toEqual(ports);

  const { flows } = workspace;
  const groups = await flows.groups({ where: MATCH_ALL, by: ['http_status', 'http_method'] });
  expect(groups.map(({ key, flows }) => [...key, flows])).toEqual([
    [null, null, 2],
    [200, 'GET', 1],
    [503, 'GET', 1],
  ]);
  expect(await flows.groups({ where: parseQuery('dns_query:*'), by: ['dns_query'] })).toHaveLength(222);
  expect(JSON.stringify(await flows.byId([1, 2, 3]))).not.toContain('hunter2');
  await expect(flows.rows({ where: MATCH_ALL, fields: ['dns_query'], limit: 1 })).rejects.toThrow('group by it');
});

test.each([
  ['02', '14', COUNTS, 'refused'],
  ['02', '00', { packets: 0, bytes: 0 }, 'unanswered'],
  ['1a', '1a', COUNTS, undefined],
])("Suricata's TCP flags %s and %s give their state", async (tcp_flags_ts, tcp_flags_tc, received, expected) => {
  const record = { ...createEveFlow({ ...WEB, received }), tcp: { tcp_flags_ts, tcp_flags_tc } };
  expect((await parseFlows(formatJsonLog([record]))).flows[0].conn_state).toBe(expected);
});

test('a feed joins the events that arrive in separate writes', async () => {
  const workspace = openTempWorkspace();
  const directory = scratchDirectory();
  const { id } = addFeed(workspace, 'folder', directory);
  const records = createEveRecords();
  for (const part of [records.slice(0, 101), records.slice(101)]) {
    fs.appendFileSync(path.join(directory, 'eve.json'), formatJsonLog(part));
    await runFeed(workspace, id, { signal: new AbortController().signal, once: true });
  }
  const { rows } = await workspace.flows.rows({ where: parseQuery('dst_port:53'), fields: ['events'], limit: 9 });
  expect(rows.map(({ events }) => parseEvents(events).map(({ dns_query }) => dns_query))).toEqual([NAMES]);
});

test('a name is attached to its own client’s later flows, also in the batch before the lookup’s', async () => {
  const createLookup = (start, dns_query) => ({
    ...{ start, duration: 0, src_ip: '10.0.0.5', dst_ip: '10.0.0.53' },
    events: JSON.stringify([{ type: 'dns', dns_query, dns_answer: ['2001:DB8::0:1'] }]),
  });
  const createFlow = (start, src_ip = '10.0.0.5') => ({
    ...createLookup(start, ''),
    src_ip,
    dst_ip: '2001:db8::1',
    events: null,
  });
  const batches = [];
  const joiner = new ResolvedNameJoiner((batch) => void batches.push(batch));
  const flows = [createFlow(5e6), createFlow(11e6), createFlow(21e6), createFlow(21e6, '10.0.0.6'), createFlow(321e6)];
  await joiner.addBatch(createRecordBatch([...flows, createLookup(10e6, 'a.example')]));
  await joiner.addBatch(createRecordBatch([createLookup(20e6, 'b.example')]));
  await joiner.flush();
  const names = flows.map((_, row) => getText(batches[0].texts.resolved_name, row));
  expect([names, batches.length]).toEqual([[null, 'a.example', 'b.example', null, null], 2]);
});

test('reports and indicator exports hold no event', async () => {
  const workspace = await importWorkspace(writeZeekLogs());
  await addQueryEvidence(workspace, { title: 'Lookups' }, '*');
  const eventValues = /n200\.wombat|n221\.wombat|quokka|numbat|openssh/i;
  for (const format of FORMATS)
    expect((await renderAndRead(workspace, format, { pseudonymise: true })).markup, format).not.toMatch(eventValues);
  for (const format of ['stix', 'misp'] as const) {
    const file = path.join(scratchDirectory(), 'export.json');
    await exportCase(workspace, 1, format, file);
    expect(fs.readFileSync(file, 'utf8'), format).not.toMatch(eventValues);
  }
});

test('event columns are no model features, and a table’s own columns of those names stay its own', async () => {
  const [batch] = (await parseFlows(formatJsonLog(createEveRecords()))).batches;
  const findLeak = (flows, key) => detectLeak(flows, { key, header: key }, { classes: [], codes: new Int32Array() }, 0);
  for (const key of ['events', 'events_dropped', 'conn_state', 'resolved_name'])
    expect(findLeak(batch, key), key).toContain('what a connection carried');

  const table =
    'Dst Port,Protocol,Flow Duration,Tot Fwd Pkts,Tot Bwd Pkts,TotLen Fwd Pkts,TotLen Bwd Pkts,Flow IAT Mean,Flow IAT Std,conn_state,events\n' +
    '443,6,900,2,3,100,200,5,1,S0,[oops\n53,17,10,1,1,30,90,10,0,SF,none\n';
  expect(findLeak((await parseFlows(table)).batches[0], 'conn_state')).toBeUndefined();
  const workspace = await importWorkspace(writeTempFile('flows.csv', table));
  expect(await findPorts(workspace, 'column.conn_state:S0')).toEqual([443]);
  expect(await findPorts(workspace, 'dns_query:*')).toEqual([]);
});

test('on a cluster, event values are indexed as arrays, and an older index gets their mapping', async () => {
  const [batch] = (await parseFlows(formatJsonLog(createEveRecords()))).batches;
  const [{ body }] = buildVerdictWrites({ id: 1, name: 'eve.json' }, { batch, keys: ['a'], ids: [1] }, batch);
  expect(JSON.parse(body).upsert).toMatchObject({ http_status: [200, 503], http_method: ['GET'] });
  expect(translateQuery(parseQuery('http_status:400..499 http_status>400'))).toEqual({
    bool: { filter: [{ range: { http_status: { lte: 499, gt: 400 } } }] },
  });

  const mappings = { _meta: { nightjar: 1 }, properties: { verdict: {} } };
  const { url, requests } = await startMockNode([[200, { 'nightjar-verdicts-old': { mappings } }]]);
  await ensureIndex(createTestCluster([url]), 'verdicts', { suffix: 'old' });
  const { properties } = JSON.parse(requests[1].body);
  expect([requests[1].url, properties.dns_query.type, properties.verdict]).toEqual([
    '/nightjar-verdicts-old/_mapping',
    'keyword',
    undefined,
  ]);
});
