import { expect, test } from 'vitest';
import { readFlowFile } from '../../support/flow-rows.ts';
import { createRecordBatch, scanRows, scoreRows } from '../../support/scan.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import {
  createEveEvent,
  createEveFlow,
  createZeekConn,
  createZeekIdFields,
  formatJsonLog,
  formatTable,
  formatZeekTsv,
} from '../../support/traffic/logs.ts';

const COUNTS = { packets: 50, bytes: 20_000 };
const ENDPOINTS = { src: '10.7.0.2', sport: 44_000, dst: '192.0.2.80', dport: 8080 };
const CONNECTION = { start: 1_700_000_000.25, duration: 9, ...ENDPOINTS, sent: COUNTS, received: COUNTS };
const HTTP_RECORD = { ...createZeekIdFields(CONNECTION, 'C1'), trans_depth: 1 };

const readLog = (content: string) => readFlowFile(writeTempFile('log', content));
const scanLog = (content: string) => scanRows(writeTempFile('log', content));

test('@timestamp replaces the time field in Zeek and Suricata records', async () => {
  const time = { ts: undefined, timestamp: undefined, '@timestamp': '2023-11-14T22:13:20.250Z' };
  for (const record of [createZeekConn(CONNECTION), { ...createEveEvent(CONNECTION, 0, 'tls'), tls: {} }])
    expect((await readLog(formatJsonLog([{ ...record, ...time }]))).flows).toMatchObject([
      { start: 1_700_000_000_250_000 },
    ]);
});

test('flow ids above 2^53 stay distinct', async () => {
  const ids = ['9007199254740992', '9007199254740993'];
  const events = ids.map((id) => ({
    ...createEveEvent(CONNECTION, 0, 'tls'),
    flow_id: id,
    tls: { sni: `${id}.example` },
  }));
  const log = formatJsonLog([...events, ...ids.map((id) => ({ ...createEveFlow(CONNECTION), flow_id: id }))]);
  const { flows } = await readLog(log.replaceAll(/"flow_id":"(\d+)"/g, '"flow_id":$1'));
  expect(flows).toMatchObject(ids.map((id) => ({ record_id: id, server_name: `${id}.example` })));
});

test('HTTP records without a host or a method are read, and SIP records are not', async () => {
  const sip = { ...HTTP_RECORD, uid: 'C3', method: 'INVITE', uri: 'sip:a@b.example', call_id: 'x' };
  const { flows } = await readLog(
    formatJsonLog([{ ...HTTP_RECORD, status_code: 408 }, { ...HTTP_RECORD, uid: 'C2', method: 'GET' }, sip]),
  );
  expect(flows).toMatchObject([
    { record_id: 'C1', app: 'http' },
    { record_id: 'C2', app: 'http' },
  ]);
});

test.each(['#separator \\t\n', '#separator\t\\x09\n', ''])('a TSV log that starts with %j is read', async (line) => {
  const log = formatZeekTsv('http', [{ ...HTTP_RECORD, method: 'GET', host: 'a.example' }]).replace(/^.*\n/, line);
  expect((await readLog(log)).flows).toMatchObject([{ server_name: 'a.example' }]);
});

test('local_resp selects the host in JSON, TSV and CSV', async () => {
  const conn = { ...createZeekConn({ ...CONNECTION, src: '203.0.113.4' }), local_orig: 'F', local_resp: 'T' };
  for (const log of [
    formatJsonLog([{ ...conn, local_orig: false, local_resp: true }]),
    formatZeekTsv('conn', [conn]),
    formatTable([conn]),
  ])
    expect(await scanLog(log)).toMatchObject([{ host: ENDPOINTS.dst, local_ends: 'dst' }]);
});

test.each([
  [53, 5300],
  [5335, 44_000],
])('a DNS response from port %i to port %i names its client', async (sport, dport) => {
  const event = createEveEvent({ ...CONNECTION, src: '10.7.0.1', sport, dst: ENDPOINTS.src, dport }, 0, 'dns');
  const dns = { version: 3, type: 'response', queries: [{ rrname: 'Hidden.Onion' }] };
  expect(await scanLog(formatJsonLog([{ ...event, dns }]))).toMatchObject([
    { verdict: 'tor', host: ENDPOINTS.src, dst_port: sport },
  ]);
});

test.each([
  ['http', 'tls', 'proxy'],
  ['http', 'websocket', 'benign'],
  ['smtp', 'tls', 'benign'],
])('a Suricata flow that changes from %s to %s is %s', async (app_proto_orig, app_proto, verdict) => {
  const flows = await scanLog(formatJsonLog([{ ...createEveFlow(CONNECTION), app_proto_orig, app_proto }]));
  expect(flows).toMatchObject([{ verdict, packets: 100 }]);
});

test.each([
  ['succeeded', 'proxy'],
  ['general failure', 'benign'],
])('an external SOCKS 4 request with status "%s" is %s', async (status, verdict) => {
  const conn = { ...createZeekConn({ ...CONNECTION, src: ENDPOINTS.dst, dst: ENDPOINTS.src }), service: 'socks' };
  const socks = {
    ...createZeekIdFields({ ...CONNECTION, src: ENDPOINTS.dst, dst: ENDPOINTS.src }, conn.uid),
    version: 4,
    status,
    request_p: 80,
  };
  expect(await scanLog(formatJsonLog([conn, socks]))).toMatchObject([{ verdict }]);
});

test('stored flows with unnormalized names are normalized when rescored', async () => {
  const stored = createRecordBatch([{ app: 'http', server_name: 'Hidden.ONION:8080' }]);
  expect(await scoreRows([stored])).toMatchObject([{ verdict: 'tor' }]);
});
