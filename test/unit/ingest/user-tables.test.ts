import fs from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { ZipFile } from 'yazl';
import { importFiles } from '../../../main/features/sources/import-files.ts';
import { listMappings, saveMapping } from '../../../main/features/sources/mappings-repository.ts';
import { readTable } from '../../../main/ingest/tables/whole-table.ts';
import { runNightjar } from '../../support/command.ts';
import { parseFlows, readSources } from '../../support/read-flows.ts';
import { scratchDirectory, writeTempFile } from '../../support/temp-files.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

function createZip(files: Record<string, string>) {
  const zip = new ZipFile();
  for (const [name, text] of Object.entries(files)) zip.addBuffer(Buffer.from(text), name);
  zip.end();
  return buffer(zip.outputStream);
}

const createMapping = (fields: Record<string, string>, overrides = {}) => ({
  name: 'Firewall',
  columns: Object.entries(fields).map(([header, field]) => ({ header, field })),
  ...overrides,
});

describe('mappings', () => {
  const FIREWALL = 'When,Inside,Outside\n2024-01-05 12:00:00,10.0.0.5,203.0.113.9\n';
  const MAPPING = createMapping({ When: 'start', Inside: 'src_ip', Outside: 'dst_ip' }, { timeZone: 'Europe/Paris' });

  test('a known format takes precedence over a saved mapping', async () => {
    const workspace = openTempWorkspace();
    saveMapping(workspace.db, createMapping({ SrcAddr: 'src_ip', DstAddr: 'dst_ip' }));
    const argus =
      'StartTime,Proto,SrcAddr,Sport,DstAddr,Dport,TotPkts\n1700000000,tcp,10.0.0.5,4000,203.0.113.9,443,9\n';
    const [outcome] = await importFiles(workspace, [writeTempFile('flows.csv', argus)]);
    expect(outcome).toMatchObject({ ingestStats: { format: 'Argus' } });
  });

  test('a time zone that is given overrides that of the mapping', async () => {
    const readStart = async (timeZone?: string) =>
      (await parseFlows(FIREWALL, { mappings: [MAPPING], timeZone })).flows[0].start;
    expect(await readStart()).toBe(Date.UTC(2024, 0, 5, 11) * 1000);
    expect(await readStart('Asia/Tokyo')).toBe(Date.UTC(2024, 0, 5, 3) * 1000);
  });

  test('a name in use is replaced only on request, and an edit can rename', () => {
    const { db } = openTempWorkspace();
    saveMapping(db, MAPPING);
    expect(() => saveMapping(db, { ...MAPPING, oneWay: true })).toThrow(
      expect.objectContaining({ code: 'name-in-use' }),
    );
    saveMapping(db, { ...MAPPING, oneWay: true }, { replace: true });
    saveMapping(db, { ...listMappings(db)[0], name: 'Edge' }, { previousName: 'Firewall' });
    expect(listMappings(db)).toMatchObject([{ name: 'Edge', oneWay: true }]);
  });

  test('a mapped JSON key may first appear late, and a late key that is not mapped is reported', async () => {
    const record = { from: '10.0.0.5', to: '203.0.113.9', port: 443 };
    const records = [...Array(3000).fill(record), { ...record, tls: { name: 'late.example' }, zone: 'dmz' }];
    const mappings = [createMapping({ from: 'src_ip', to: 'dst_ip', port: 'dst_port', 'tls.name': 'server_name' })];
    const { flows, ingestStats } = await parseFlows(records.map((record) => JSON.stringify(record)).join('\n'), {
      mappings,
    });
    expect(flows.at(-1)).toMatchObject({ server_name: 'late.example' });
    expect(ingestStats.warnings).toEqual([expect.stringContaining('"zone" was not read')]);
  });
});

test('the side that sent a bare SYN is the client, even if its record starts later', async () => {
  const { flows } =
    await parseFlows(`interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end tcp-flags
eni-7 10.1.0.4 192.0.2.8 22 50123 6 9 4000 1700000000 1700000050 19
eni-7 192.0.2.8 10.1.0.4 50123 22 6 6 700 1700000004 1700000054 3
`);
  expect(flows).toMatchObject([{ src_ip: '192.0.2.8', dst_port: 22, src_bytes: 700, dst_bytes: 4000 }]);
});

test('nfdump’s ICMP code 10 differs from code 1', async () => {
  const rows = ['3.10', '3.1', '8.0'].map(
    (port, index) => `2024-01-05 12:00:00.000,1,10.0.0.${index + 1},0,10.0.1.1,${port},1,84`,
  );
  const { flows } = await parseFlows(
    ['firstSeen,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes', ...rows].join('\n'),
  );
  expect(flows.map(({ icmp_type, icmp_code }) => [icmp_type, icmp_code]).sort()).toEqual([
    [3, 1],
    [3, 10],
    [8, 0],
  ]);
});

describe('zip archives', () => {
  test('a training table can be the only file of a zip archive', async () => {
    const table = 'size,label\n1,a\n2,b\n';
    expect((await readTable(writeTempFile('table.zip', await createZip({ 'table.csv': table })))).batch.length).toBe(2);
    const twoTables = writeTempFile('tables.zip', await createZip({ 'a.csv': table, 'b.csv': table }));
    await expect(readTable(twoTables)).rejects.toThrow('holds 2 files');
  });

  test('too many entries give the stated refusal, and no stack trace', async () => {
    const zip = new ZipFile();
    for (let index = 0; index <= 100_000; index++) zip.addEmptyDirectory(String(index));
    zip.end();
    const { status, stderr } = runNightjar(['scan', writeTempFile('many.zip', await buffer(zip.outputStream))]);
    expect([status, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining('more than 100000 files')]]);
  });

  test.each([
    ['a backup', { 'nightjar-backup.json': '{}' }],
    ['a case archive', { 'case.json': '{}', 'manifest.json': '{}' }],
  ])('%s is not imported as flows', async (kind, files) => {
    await expect(readSources([writeTempFile('own.zip', await createZip(files))])).rejects.toThrow(`it is ${kind}`);
  });
});

describe('a file that holds no flows', () => {
  test('gets the UTF-8 hint only if it is not UTF-8', async () => {
    await expect(parseFlows('heading\nword\n')).rejects.toThrow(/that Nightjar reads$/);
    await expect(parseFlows(Buffer.from('\ufeffheading\nword\n', 'utf16le'))).rejects.toThrow('must be UTF-8');
  });

  test.each([
    'network-status-version 3\nvalid-after 2024-05-01 09:00:00\nr relay A B 2024-05-01 08:00:00 192.0.2.1 9001 0\n',
    '{"relays":[{"or_addresses":["192.0.2.1:9001"]}]}',
    '192.0.2.1\n192.0.2.2\n',
  ])('is recognised as a relay list: %#', async (text) => {
    const directory = scratchDirectory();
    fs.writeFileSync(path.join(directory, 'list'), text);
    const outcomes = await importFiles(openTempWorkspace(), [path.join(directory, 'list')]);
    expect(outcomes).toMatchObject([{ state: 'failed', code: 'relay-list' }]);
  });
});
