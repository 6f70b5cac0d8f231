import fs from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { ZipFile } from 'yazl';
import { attachFiles } from '../../../../main/features/cases/attachments.ts';
import { closeCase, createCase } from '../../../../main/features/cases/case-actions.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { listCases } from '../../../../main/features/cases/case-search.ts';
import { addNote } from '../../../../main/features/cases/notes-and-tasks.ts';
import { saveObservable } from '../../../../main/features/cases/observable-actions.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { importCase } from '../../../../main/features/exports/import-case-archive.ts';
import { createNameBasedUuid } from '../../../../main/features/exports/versions.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { unpackArchive } from '../../../../main/ingest/zip.ts';
import type { CaseFormat, ObservableType } from '../../../../main/shared/api/cases.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { parseJsonLines } from '../../../support/command.ts';
import type { Row } from '../../../support/flow-rows.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createTcpConnection, START_US } from '../../../support/traffic/packets.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { addQueryEvidence, escalateOpenAlerts } from '../cases/case-helpers.ts';

const UUID_PATTERN = '[0-9a-f]{8}-[0-9a-f]{4}-[45][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}';
const TIMESTAMP_PATTERN = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,}Z$/;

async function createPopulatedCase() {
  const workspace = openTempWorkspace();
  const { db, directory } = workspace;
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2), [
    createTcpConnection(['10.0.0.1', 41_000], ['198.51.100.80', 80], [200]),
  ]);
  await runImportHostFileJob({
    workspace: directory,
    path: writeTempFile('assets.csv', 'ip,hostname\n10.0.0.1,desk-7\n'),
  });
  await escalateOpenAlerts(workspace, {
    title: 'A tunnel',
    tlp: 'amber+strict',
    techniques: ['T1090.003'],
    template: 'Anonymity network',
  });
  await addQueryEvidence(workspace, 1, 'verdict:benign');
  addNote(db, 1, 'Private “remark” 你好', '2024-05-01 12:30');
  await attachFiles(workspace, 1, [{ path: writeTempFile('ticket.txt', 'Approved?') }]);
  saveObservable(db, 1, { type: 'url', value: "http://example.org/it's", indicator: true, note: '=cmd|calc' });
  saveObservable(db, 1, { type: 'ja3', value: 'a'.repeat(32) });
  saveObservable(db, 1, { type: 'user', value: '@account-9' });
  return workspace;
}

async function exportAndRead(workspace: Workspace, format: CaseFormat) {
  const file = path.join(scratchDirectory(), `case.${format}`);
  await exportCase(workspace, 1, format, file);
  return { file, text: fs.readFileSync(file, 'utf8') };
}

describe('STIX', () => {
  const REQUIRED_PROPERTIES: Record<string, string[]> = {
    identity: ['name'],
    report: ['name', 'published', 'object_refs'],
    incident: ['name'],
    'attack-pattern': ['name'],
    relationship: ['relationship_type', 'source_ref', 'target_ref'],
    'observed-data': ['first_observed', 'last_observed', 'number_observed', 'object_refs'],
    indicator: ['pattern', 'pattern_type', 'valid_from'],
    sighting: ['sighting_of_ref'],
    note: ['content', 'object_refs'],
  };

  test('has the properties that 2.1 requires, no empty values, and no dangling references', async () => {
    const { objects } = JSON.parse((await exportAndRead(await createPopulatedCase(), 'stix')).text);
    const ids = objects.map(({ id }: Row) => id);
    expect(new Set(ids).size).toBe(ids.length);
    expect(new Set(objects.map(({ type }: Row) => type))).toEqual(
      new Set([...Object.keys(REQUIRED_PROPERTIES), 'marking-definition', 'ipv4-addr', 'url']),
    );
    for (const object of objects) {
      expect(object).toMatchObject({
        spec_version: '2.1',
        id: expect.stringMatching(`^${object.type}--${UUID_PATTERN}$`),
      });
      if (REQUIRED_PROPERTIES[object.type])
        expect(Object.keys(object)).toEqual(
          expect.arrayContaining(['created', 'modified', ...REQUIRED_PROPERTIES[object.type]]),
        );
      if (object.type !== 'marking-definition')
        expect(object.object_marking_refs).toEqual(['marking-definition--939a9414-2ddd-4d32-a0cd-375ea402b003']);
      for (const [name, value] of Object.entries(object)) {
        expect([null, [], '']).not.toContainEqual(value);
        if (/_refs?$/.test(name)) expect(ids).toEqual(expect.arrayContaining([value].flat()));
        if (/^(created|modified|published|valid_from|(first|last)_\w+)$/.test(name))
          expect(value).toMatch(TIMESTAMP_PATTERN);
      }
    }
    expect(objects.flatMap(({ pattern }: Row) => pattern ?? [])).toEqual([
      "[ipv4-addr:value = '203.0.113.9']",
      "[url:value = 'http://example.org/it\\'s']",
    ]);
  });

  test('maps each observable to its STIX type, and puts values that fit no schema in a note', async () => {
    const workspace = openTempWorkspace();
    const valuesByType = {
      ip: ['2001:DB8::1'],
      domain: ['example.org', '_odd.example'],
      url: ['http://a/b c'],
      sha256: ['f'.repeat(64)],
      user: ['CORP\\svc'],
    };
    createCase(workspace.db, { title: 'Tip' });
    for (const [type, values] of Object.entries(valuesByType))
      for (const value of values)
        saveObservable(workspace.db, 1, { type: type as ObservableType, value, indicator: true });
    const { objects } = JSON.parse((await exportAndRead(workspace, 'stix')).text);
    expect(objects.filter(({ created }: Row) => !created)).toMatchObject([
      { type: 'ipv6-addr', value: '2001:db8::1' },
      { type: 'domain-name', value: 'example.org' },
      { type: 'file', hashes: { 'SHA-256': 'f'.repeat(64) } },
      { type: 'user-account', account_login: 'CORP\\svc' },
    ]);
    expect(objects.flatMap(({ pattern }: Row) => pattern ?? []).slice(2)).toEqual([
      `[file:hashes.'SHA-256' = '${'f'.repeat(64)}']`,
      String.raw`[user-account:account_login = 'CORP\\svc']`,
    ]);
    expect(objects.at(-1)).toMatchObject({ type: 'note', content: expect.stringMatching(/_odd\.example.*\n.*a\/b c/) });
  });

  test('generates UUIDv5 ids that match RFC 9562’s example', () => {
    expect(createNameBasedUuid('6ba7b810-9dad-11d1-80b4-00c04fd430c8', 'www.example.com')).toBe(
      '2ed6657d-e927-568b-95e1-2665a8aea6a2',
    );
  });
});

test("a MISP event is unpublished, restricted to one organisation, tagged, and uses MISP's value types", async () => {
  const { Event } = JSON.parse((await exportAndRead(await createPopulatedCase(), 'misp')).text);
  expect(Event).toMatchObject({
    info: 'A tunnel',
    published: false,
    distribution: '0',
    threat_level_id: '2',
    analysis: '0',
    attribute_count: '3',
  });
  expect(Event).toMatchObject({
    uuid: expect.stringMatching(UUID_PATTERN),
    timestamp: expect.stringMatching(/^\d{10}$/),
  });
  // MISP's schema allows no other properties, and requires numbers to be strings.
  const allowedKeyPattern =
    /^(?:uuid|info|date|timestamp|publish(?:ed|_timestamp)|threat_level_id|analysis|distribution|attribute_count|category|type|value|to_ids|comment|(?:first|last)_seen)$/;
  const { Tag, Attribute, ...fields } = Event;
  for (const [name, value] of [fields, ...Attribute].flatMap(Object.entries))
    expect([name, typeof value]).toEqual([
      expect.stringMatching(allowedKeyPattern),
      /published|to_ids/.test(name) ? 'boolean' : 'string',
    ]);
  expect(Tag).toEqual(
    ['tlp:amber+strict', 'misp-galaxy:mitre-attack-pattern="Multi-hop Proxy - T1090.003"', 'anonymiser'].map(
      (name) => ({ name }),
    ),
  );
  expect(Event.Attribute).toMatchObject([
    { category: 'Network activity', type: 'ip-dst', value: '203.0.113.9', to_ids: true },
    { type: 'url', to_ids: true },
    { type: 'ja3-fingerprint-md5', to_ids: false },
  ]);
});

test.each(['stix', 'misp'] as const)(
  '%s omits hosts, users, notes and ordinary traffic, and has stable ids',
  async (format) => {
    const workspace = await createPopulatedCase();
    const { text } = await exportAndRead(workspace, format);
    expect(text).not.toMatch(/10\.0\.0\.1|desk-7|account-9|remark|calc|198\.51\.100\.80/);
    expect((await exportAndRead(workspace, format)).text).toBe(text);
    closeCase(workspace.db, 1, 'false', null);
    const { objects, Event } = JSON.parse((await exportAndRead(workspace, format)).text);
    const isActive = ({ type, revoked, to_ids }: Row) => to_ids ?? (type === 'indicator' && !revoked);
    expect((objects ?? Event.Attribute).filter(isActive)).toEqual([]);
  },
);

test('ECS has a line for each flow, in ECS’s units, with nothing null', async () => {
  const { text } = await exportAndRead(await createPopulatedCase(), 'ecs');
  const lines = parseJsonLines(text);
  expect(lines.map(({ event }) => event.kind).sort()).toEqual(['alert', 'alert', 'event']);
  const tunnel = lines.find(({ source }) => source.port === 20_000);
  expect(Date.parse(tunnel['@timestamp'])).toBe(START_US / 1000);
  expect(tunnel).toMatchObject({
    event: { duration: 3e6 },
    destination: { ip: '203.0.113.9', port: 51820, packets: 2, bytes: 92 + 128 },
    network: { transport: 'udp', iana_number: '17', type: 'ipv4', protocol: 'wireguard' },
    threat: { technique: { id: ['T1090'], subtechnique: { id: ['T1090.003'] } } },
    nightjar: { verdict: 'vpn', case: { tlp: 'TLP:AMBER+STRICT' } },
  });
  expect(text).not.toMatch(/null|\{\}|\[\]/);
});

test('CSV contains every flow, with spreadsheet formulas escaped', async () => {
  const workspace = await createPopulatedCase();
  expect((await exportAndRead(workspace, 'csv')).text.trim().split('\n')).toHaveLength(4);
  const { text } = await exportAndRead(workspace, 'observables');
  expect(text).toContain(",'=cmd|calc,");
  expect(text).toContain("user,'@account-9,");
});

describe('a case archive', () => {
  async function modifyArchive(file: string, change: (members: Map<string, string>) => unknown) {
    const unpacked = await unpackArchive(
      { path: file, name: '', size: fs.statSync(file).size },
      scratchDirectory(),
      {},
    );
    const members = new Map(unpacked.map(({ name, path }) => [name.slice(1), fs.readFileSync(path, 'utf8')]));
    change(members);
    const zip = new ZipFile();
    for (const [name, text] of members) zip.addBuffer(Buffer.from(text), name);
    zip.end();
    return writeTempFile('changed.zip', await buffer(zip.outputStream));
  }

  test('transfers the complete case to another workspace, whose asset list does not rename its hosts', async () => {
    const sourceWorkspace = await createPopulatedCase();
    const targetWorkspace = openTempWorkspace();
    await runImportHostFileJob({
      workspace: targetWorkspace.directory,
      path: writeTempFile('theirs.csv', 'ip,hostname\n10.0.0.1,printer\n'),
    });
    const { history, ...expectedCase } = await readCase(sourceWorkspace, 1);
    const { file } = await exportAndRead(sourceWorkspace, 'zip');
    await importCase(targetWorkspace, file);
    const { history: importedHistory, ...importedCase } = await readCase(targetWorkspace, 1);
    expect(importedCase).toEqual(expectedCase);
    expect(importedHistory.map(({ hash }) => hash).slice(0, -1)).toEqual(history.map(({ hash }) => hash));
    await expect(importCase(targetWorkspace, file)).rejects.toThrow('already has all of it, as case 1');

    addNote(targetWorkspace.db, 1, 'Looked at');
    const { result } = await importCase(sourceWorkspace, (await exportAndRead(targetWorkspace, 'zip')).file);
    expect((await readCase(sourceWorkspace, result)).notes).toHaveLength(2);
  });

  test('is rejected if any member is changed, added or removed', async () => {
    const { file } = await exportAndRead(await createPopulatedCase(), 'zip');
    const targetWorkspace = openTempWorkspace();
    const findAttachmentName = (members: Map<string, string>) =>
      [...members.keys()].find((name) => name.startsWith('attachments/')) ?? '';
    const changes: [string, (members: Map<string, string>) => unknown][] = [
      [
        'flows.jsonl does not match',
        (members) => members.set('flows.jsonl', String(members.get('flows.jsonl')).replace('vpn', 'tor')),
      ],
      ['case.json does not match', (members) => members.set('case.json', `${members.get('case.json')} `)],
      ['does not match', (members) => members.set(findAttachmentName(members), 'Approved!')],
      ['is missing', (members) => members.delete(findAttachmentName(members))],
      ['not in its manifest', (members) => members.set('extra.txt', '')],
      ['no Nightjar case', (members) => members.delete('manifest.json')],
    ];
    for (const [expectedMessage, change] of changes)
      await expect(importCase(targetWorkspace, await modifyArchive(file, change))).rejects.toThrow(expectedMessage);
    await expect(
      importCase(targetWorkspace, writeTempFile('cut.zip', fs.readFileSync(file).subarray(0, -30))),
    ).rejects.toThrow('cut short');
    await expect(importCase(targetWorkspace, file, '0'.repeat(64))).rejects.toThrow('not the one given');
    expect(listCases(targetWorkspace.db)).toEqual([]);
    expect((await importCase(targetWorkspace, await modifyArchive(file, () => {}))).result).toBe(1);
  });
});
