import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { expandSources } from '../../../main/ingest/sources.ts';
import { parseFlows, readSources } from '../../support/read-flows.ts';
import { scratchDirectory, writeTempFile } from '../../support/temp-files.ts';
import {
  createEveEvent,
  createEveFlow,
  createNfstreamRow,
  createZeekConn,
  createZeekIdFields,
  formatJsonLog,
  formatTable,
  formatZeekTsv,
  LOG_WRITERS,
} from '../../support/traffic/logs.ts';
import { createZip } from '../../support/workbook.ts';

const CONNECTION = {
  ...{ start: 1_700_000_000, duration: 12, src: '10.0.0.5', sport: 50_000, dst: '203.0.113.9', dport: 443 },
  ...{ sent: { packets: 7, bytes: 900 }, received: { packets: 9, bytes: 5000 } },
};
const EXPECTED_FLOW = {
  ...{
    start: 1.7e15,
    duration: 12e6,
    src_ip: '10.0.0.5',
    src_port: 50_000,
    dst_ip: '203.0.113.9',
    dst_port: 443,
    proto: 6,
  },
  ...{ packets: 16, bytes: 5900, src_bytes: 900, dst_packets: 9 },
};

function createDirectory(files: Record<string, string | Uint8Array>) {
  const directory = scratchDirectory();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), content);
  }
  return directory;
}

test.each(Object.keys(LOG_WRITERS))('a connection logged by %s is the same flow', async (format) => {
  expect((await parseFlows(LOG_WRITERS[format].formatLog([CONNECTION]))).flows).toMatchObject([EXPECTED_FLOW]);
});

describe('Zeek', () => {
  const record = createZeekConn({ ...CONNECTION, start: 1_700_000_000.25 });
  const renamed = Object.fromEntries(Object.entries(record).map(([name, value]) => [name.replace('.', '_'), value]));
  const ssl = {
    ...createZeekIdFields(CONNECTION, record.uid),
    version: 'TLSv12',
    server_name: 'www.abcd.com',
    established: 'T',
    cert_chain_fps: 'aa,bb',
  };
  const x509 = {
    ts: 1,
    fingerprint: 'aa',
    'certificate.subject': 'CN=www.efgh.net',
    'certificate.issuer': 'CN=A\\\\, B',
  };
  const expectedJoinedFlow = {
    packets: 16,
    server_name: 'www.abcd.com',
    tls_version: 'TLS 1.2',
    cert_subject: 'CN=www.efgh.net',
    cert_issuer: 'CN=A\\, B',
  };

  test.each([
    ['JSON with epoch times', formatJsonLog([{ ...record, ts: 1_700_000_000.25 }])],
    ['JSON with ISO times', formatJsonLog([{ ...record, ts: '2023-11-14T22:13:20.250000Z' }])],
    ['JSON with underscores', formatJsonLog([{ ...renamed, ts: 1_700_000_000_250 }])],
    ['gzip', zlib.gzipSync(formatZeekTsv('conn', [record]))],
  ])('a conn record as %s gives the same flow as TSV', async (_, content) => {
    const { flows } = await parseFlows(content);
    expect(flows).toEqual((await parseFlows(formatZeekTsv('conn', [record]))).flows);
    expect(flows).toMatchObject([{ ...EXPECTED_FLOW, start: 1_700_000_000_250_000, app: 'tls' }]);
  });

  test('columns are matched by name, a trailing tab is ignored, and an unset duration is null', async () => {
    const log = formatZeekTsv('conn', [{ vlan: 7, ...record, duration: '-' }]).replace(/\n#close/, '\t$&');
    expect((await parseFlows(log)).flows).toMatchObject([{ duration: null, packets: 16, src_ip: '10.0.0.5' }]);
  });

  test('logs concatenated in any order give the connection its handshake and certificate', async () => {
    const { flows, ingestStats } = await parseFlows(
      formatZeekTsv('conn', [record]) + formatZeekTsv('ssl', [ssl]) + formatZeekTsv('x509', [x509]),
    );
    expect(flows).toMatchObject([expectedJoinedFlow]);
    expect(ingestStats).toMatchObject({ read: 3, used: 3 });
  });

  test('in a directory, each conn log is joined to the logs of its rotation', async () => {
    const laterRecord = { ...record, uid: 'C2' };
    const { sources, ignored } = await readSources([
      createDirectory({
        'conn.00:00-01:00.log': formatZeekTsv('conn', [record]),
        'ssl.00:00-01:00.log.gz': zlib.gzipSync(formatZeekTsv('ssl', [ssl])),
        'x509.00:00-01:00.log': formatZeekTsv('x509', [x509]),
        'conn.01:00-02:00.log': formatJsonLog([laterRecord]),
        'ssl.01:00-02:00.log': formatJsonLog([{ ...ssl, uid: 'C2', cert_chain_fps: ['aa'] }]),
        'weird.log': formatZeekTsv('weird', [{ ts: 1, name: 'x' }]),
      }),
    ]);
    expect(sources.map(({ flows }) => flows)).toMatchObject([[expectedJoinedFlow, expectedJoinedFlow]]);
    expect(ignored.map((name) => path.basename(name))).toEqual(['weird.log']);
  });

  test('an ssl log alone gives flows without counts, and a visibility note', async () => {
    const { flows, ingestStats } = await parseFlows(formatZeekTsv('ssl', [ssl]));
    expect(flows).toMatchObject([{ server_name: 'www.abcd.com', proto: 6, packets: null, bytes: null }]);
    expect(ingestStats.visibilityNote).toContain('Without conn.log');
  });

  test('ICMP has a type and no ports, and a tunnel service takes precedence over TLS', async () => {
    const ping = { ...record, proto: 'icmp', 'id.orig_p': 8, 'id.resp_p': 0 };
    const { flows } = await parseFlows(formatZeekTsv('conn', [ping, { ...record, service: 'ssl,spicy_openvpn_tcp' }]));
    expect(flows).toMatchObject([{ proto: 1, icmp_type: 8, src_port: null }, { app: 'openvpn' }]);
  });
});

describe('Suricata', () => {
  const reply = { ...CONNECTION, src: CONNECTION.dst, sport: 443, dst: CONNECTION.src, dport: 50_000 };
  const createAlert = (signature: string) => ({ ...createEveEvent(reply, 0, 'alert'), alert: { signature } });
  const tls = {
    ...createEveEvent(CONNECTION, 0, 'tls'),
    tls: { sni: 'a.example', version: 'TLS 1.3', ja3: { hash: 'abc' } },
  };

  test('a flow gets its handshake and every alert', async () => {
    const { flows } = await parseFlows(
      formatJsonLog([createAlert('One'), tls, createAlert('Two'), createAlert('One'), createEveFlow(CONNECTION)]),
    );
    expect(flows).toMatchObject([
      { ...EXPECTED_FLOW, server_name: 'a.example', ja3: 'abc', sensor_alert: 'One; Two', byte_basis: 'frame' },
    ]);
  });

  test('without a flow event, the client is still the source', async () => {
    expect((await parseFlows(formatJsonLog([createAlert('One'), tls]))).flows).toMatchObject([
      { src_ip: '10.0.0.5', packets: null },
    ]);
  });

  test('truncated and too deeply nested records are skipped with their line numbers', async () => {
    const completeRecord = JSON.stringify(createEveFlow(CONNECTION));
    const { ingestStats } = await parseFlows(
      [
        completeRecord,
        completeRecord.slice(0, 90),
        `{"a":${'['.repeat(5000)}${']'.repeat(5000)}}`,
        completeRecord + completeRecord,
      ].join('\n'),
    );
    expect(ingestStats.flows).toBe(3);
    expect(ingestStats.skipped).toMatchObject([
      { examples: [2] },
      { reason: 'is nested more than 1000 deep', examples: [3] },
    ]);
  });
});

describe('NFStream', () => {
  test('frame sizes are converted to payload sizes, without empty packets', async () => {
    const series = {
      splt_direction: '"[0, 1, 0, 0, 1, 1, -1]"',
      splt_ps: '"[74, 74, 66, 583, 66, 1514, -1]"',
      splt_piat_ms: '"[0, 10, 0, 1, 9, 2, -1]"',
    };
    const { flows } = await parseFlows(formatTable([{ ...createNfstreamRow(CONNECTION), ...series }]));
    expect(flows).toMatchObject([{ packet_sizes: [517, -1448], packet_times: [11_000, 22_000] }]);
  });

  test('applications that nDPI guessed are discarded', async () => {
    const createApplicationRow = (application_name: string, application_is_guessed = 0) => ({
      ...createNfstreamRow(CONNECTION),
      application_name,
      application_is_guessed,
    });
    const { flows } = await parseFlows(
      formatTable([
        createApplicationRow('TLS.Tor'),
        createApplicationRow('DNS.Tor'),
        createApplicationRow('OpenVPN', 1),
      ]),
    );
    expect(flows.map(({ app }) => app)).toEqual(['tor', 'dns', null]);
  });
});

test('Argus times without a year are missing until the year is given', async () => {
  const log = 'StartTime,Proto,SrcAddr,Sport,DstAddr,Dport\n01/09.17:09:04.266106,tcp,10.0.0.1,1,10.0.0.2,2\n';
  expect(await parseFlows(log)).toMatchObject({
    flows: [{ start: null }],
    ingestStats: { warnings: [expect.stringContaining('name no year')] },
  });
  expect((await parseFlows(log, { year: 2024 })).flows[0].start).toBe(
    Date.parse('2024-01-09T17:09:04Z') * 1000 + 266_106,
  );
});

describe('directories and archives', () => {
  const log = LOG_WRITERS.Argus.formatLog([CONNECTION]);

  test('every log in them is read, an empty one does not stop the rest, and other files are reported as ignored', async () => {
    const archive = await createZip({ 'day/b.csv': log, 'notes.txt': 'Dear colleague, here they are.\n' });
    const directory = createDirectory({ 'a/empty.csv': log.split('\n')[0], 'a/logs.zip': archive, 'c.csv': log });
    const { sources, ignored } = await readSources([directory, path.join(directory, 'c.csv')]);
    expect(sources.map(({ name, flows }) => [path.relative(directory, name), flows.length])).toEqual([
      ['a/empty.csv', 0],
      ['a/logs.zip/day/b.csv', 1],
      ['c.csv', 1],
    ]);
    expect(ignored).toEqual([path.join(directory, 'a/logs.zip/notes.txt')]);
  });

  test('unpacked files are deleted afterwards', async () => {
    const paths: string[] = [];
    for await (const source of expandSources([writeTempFile('a.zip', await createZip({ 'b.csv': log }))]))
      paths.push(source.path);
    expect(paths.map((file) => fs.existsSync(file))).toEqual([false]);
  });

  test('a directory without flows is an error', async () => {
    await expect(readSources([createDirectory({ 'notes.txt': 'Nothing' })])).rejects.toThrow('no file in it');
  });

  test('an archive over the expansion limit is refused before it is unpacked', async () => {
    const archive = await createZip({ 'b.csv': log });
    const unpackedSizeOffset = archive.lastIndexOf('PK\x01\x02') + 24;
    archive.writeUInt32LE(2 ** 31, unpackedSizeOffset);
    await expect(readSources([writeTempFile('a.zip', archive)])).rejects.toThrow('500 times its size');
  });
});

test.each([
  [
    'Zeek',
    (flow: typeof CONNECTION) => createZeekConn(flow),
    (flow: typeof CONNECTION, name: string) => ({
      ...createZeekIdFields(flow, createZeekConn(flow).uid),
      ...{ version: 'TLSv13', server_name: name, established: true },
    }),
  ],
  [
    'Suricata',
    (flow: typeof CONNECTION) => createEveFlow(flow),
    (flow: typeof CONNECTION, name: string) => ({ ...createEveEvent(flow, 0, 'tls'), tls: { sni: name } }),
  ],
])('%s records that share an id are joined only if their addresses match', async (_, createConnection, createEvent) => {
  const { flows } = await parseFlows(
    formatJsonLog([
      createEvent({ ...CONNECTION, src: '10.0.0.6' }, 'other.example'),
      createEvent(CONNECTION, 'own.example'),
      createConnection(CONNECTION),
    ]),
  );
  expect(flows).toMatchObject([
    { ...EXPECTED_FLOW, server_name: 'own.example' },
    { src_ip: '10.0.0.6', server_name: 'other.example' },
  ]);
});
