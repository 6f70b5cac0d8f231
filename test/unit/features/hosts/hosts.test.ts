import { expect, test } from 'vitest';
import { describeHost } from '../../../../main/features/hosts/describe-host.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { listHostFiles, removeHostFile } from '../../../../main/features/hosts/repository.ts';
import { writeSettings } from '../../../../main/storage/settings.ts';
import { createMmdb } from '../../../support/mmdb.ts';
import { writeTempFile } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const NOON_SECONDS = Date.UTC(2024, 4, 20, 12) / 1000;

async function importHostFile(name: string, content: string | Buffer) {
  const workspace = openTempWorkspace();
  await runImportHostFileJob({ workspace: workspace.directory, path: writeTempFile(name, content) });
  const describeHostAtMinute = (minutes: number | null, address = '10.0.0.5') => {
    const time = minutes === null ? null : (NOON_SECONDS + minutes * 60) * 1e6;
    return describeHost(workspace, address, { first: time, last: time });
  };
  const listHolderNames = (...times: (number | null)[]) =>
    Promise.all(
      times.map(async (time) => (await describeHostAtMinute(time)).holders.map((holder) => holder.name).join()),
    );
  return { workspace, describeHostAtMinute, listHolderNames };
}

const DHCP_RECORDS = [
  {
    ts: NOON_SECONDS,
    mac: 'aa',
    host_name: 'first',
    assigned_addr: '10.0.0.5',
    lease_time: 3600,
    msg_types: ['REQUEST', 'ACK'],
  },
  {
    ts: NOON_SECONDS + 600,
    mac: 'cc',
    host_name: 'offered',
    assigned_addr: '10.0.0.5',
    lease_time: 3600,
    msg_types: ['DISCOVER', 'OFFER'],
  },
  { ts: NOON_SECONDS + 1800, mac: 'aa', assigned_addr: '10.0.0.5', lease_time: 3600, msg_types: ['REQUEST', 'ACK'] },
  {
    ts: NOON_SECONDS + 4800,
    mac: 'bb',
    host_name: 'second',
    assigned_addr: '10.0.0.5',
    lease_time: 3600,
    msg_types: ['ACK'],
  },
  { ts: NOON_SECONDS + 6000, mac: 'bb', client_addr: '10.0.0.5', msg_types: ['RELEASE'] },
];
const FIELDS = ['ts', 'client_addr', 'mac', 'host_name', 'assigned_addr', 'lease_time', 'msg_types'] as const;

test.each([
  ['JSON', DHCP_RECORDS.map((record) => JSON.stringify(record)).join('\n')],
  [
    'TSV',
    [['#fields', ...FIELDS], ...DHCP_RECORDS.map((record) => FIELDS.map((field) => record[field] ?? '-'))]
      .map((row) => row.join('\t'))
      .join('\n'),
  ],
])('Zeek’s leases in %s attribute an address only during the lease', async (_, log) => {
  const { listHolderNames } = await importHostFile('dhcp.log', log);
  expect(await listHolderNames(-1, 15, 75, 85, 105, null)).toEqual(['', 'first', 'first', 'second', '', '']);
});

test.each([
  'ip,hostname,lease_start,lease_end\n10.0.0.5,pc,2024-05-20 12:00,2024-05-20 13:00\n',
  'DHCP export\n\nIP Address;Host Name;Lease Start;Lease End\r\n010.0.0.5;pc;20.05.2024 12:00;20.05.2024 13:00\r\n;;;\r\n',
  `address,hwaddr,valid_lifetime,expire,hostname\n10.0.0.5,aa,3600,${NOON_SECONDS + 3600},pc\n`,
  'Date,Time,IP,Computer,Lease time\n05/20/24,12:00:00,10.0.0.5,pc,3600\n',
])('a lease table is joined by time, in any layout: %j', async (table) => {
  const { listHolderNames } = await importHostFile('leases.csv', table);
  expect(await listHolderNames(-1, 30, 61)).toEqual(['', 'pc', '']);
});

test('in a DHCP event log, a NACK assigns no holder and a release ends the lease', async () => {
  const log = [
    '\t\tMicrosoft DHCP Service Activity Log',
    '',
    'Event ID  Meaning',
    '10\tA new IP address was leased to a client.',
    '12\tA lease was released by a client.',
    '',
    'ID,Date,Time,Description,IP Address,Host Name,MAC Address',
    '10,05/20/24,12:00:00,Assign,10.0.0.5,holder,AA',
    '30,05/20/24,12:05:00,DNS Update Request,10.0.0.5,stale,',
    '15,05/20/24,12:10:00,NACK,10.0.0.5,refused,BB',
    '12,05/20/24,12:30:00,Release,10.0.0.5,holder,AA',
  ];
  const { listHolderNames } = await importHostFile('DhcpSrvLog-Mon.log', log.join('\r\n'));
  expect(await listHolderNames(1, 7, 20, 31)).toEqual(['holder', 'holder', 'holder', '']);
});

test('a lease with zero lifetime, which Kea writes on deletion, assigns no holder', async () => {
  const leases = `address,hwaddr,valid_lifetime,expire,hostname\n10.0.0.5,aa,3600,${NOON_SECONDS + 3600},pc\n10.0.0.5,aa,0,${NOON_SECONDS},pc\n`;
  expect(await (await importHostFile('kea-leases4.csv', leases)).listHolderNames(-60, 30)).toEqual(['', 'pc']);
});

test('private addresses stay local when the organisation’s public range is added', async () => {
  const { workspace, describeHostAtMinute } = await importHostFile('assets.csv', 'IP,Name\n10.0.0.5,pc\n');
  writeSettings(workspace.db, { localNetworks: ['198.51.100.0/24'] });
  const hosts = await Promise.all(
    ['10.0.0.5', '198.51.100.7', '203.0.113.1'].map((address) => describeHostAtMinute(0, address)),
  );
  expect(hosts.map(({ isLocal }) => isLocal)).toEqual([true, true, false]);
});

test('an asset list gives names with their source, until the address is a gateway or the file is removed', async () => {
  const { workspace, describeHostAtMinute } = await importHostFile(
    'assets.csv',
    'Name,IP,Owner\nlaptop,"10.0.0.5, 2001:DB8::5",user-1\nprinter,,\n',
  );
  const [file] = listHostFiles(workspace.db);
  expect(file.contents).toMatch(/2 addresses; skipped 1 \(line 3\)/);
  expect((await describeHostAtMinute(null, '2001:db8::5')).holders).toMatchObject([
    { name: 'laptop', user: 'user-1', source: 'assets.csv' },
  ]);
  writeSettings(workspace.db, { gateways: ['10.0.0.0/29'] });
  expect(await describeHostAtMinute(0)).toMatchObject({ isGateway: true, holders: [] });
  removeHostFile(workspace, file.id);
  expect((await describeHostAtMinute(0, '2001:db8::5')).holders).toEqual([]);
});

test.each([
  ['ip,hostname,lease_start\n10.0.0.5,pc,03/07/2024 10:00\n', 'the day or the month first'],
  ['name,room\npc,12\n', 'it needs a column of IP addresses'],
])('an ambiguous or incomplete file is rejected with its cause: %j', async (table, expectedMessage) => {
  await expect(importHostFile('hosts.csv', table)).rejects.toThrow(expectedMessage);
});

test('a MaxMind file gives country and owner, and null for unlisted addresses', async () => {
  const record = {
    country: { names: { en: 'Iceland' } },
    autonomous_system_number: 64500,
    autonomous_system_organization: 'Example',
  };
  const { describeHostAtMinute } = await importHostFile('geo.mmdb', createMmdb(32, record));
  expect(await describeHostAtMinute(0, '32.1.2.3')).toMatchObject({ country: 'Iceland', owner: 'Example (AS64500)' });
  // This IPv6 address begins with the byte 32.
  for (const other of ['33.1.2.3', '2001:db8::1'])
    expect(await describeHostAtMinute(0, other)).toMatchObject({ country: null, owner: null });
});

test.each([
  ['Lease time', '2 days', 2880],
  ['Lease time', '1d 2h 30m', 1590],
  ['Lease time', '"7,200"', 120],
  ['Lease time', '7.200', 120],
  ['Lease time', '7200.000000', 120],
  ['Lease time', '02:00:00', 120],
  ['Lease duration', '2.00:00:00', 2880],
  ['Lease time (min)', '90', 90],
])('a %s of %s lasts %d minutes', async (header, text, minutes) => {
  const { listHolderNames } = await importHostFile(
    'leases.csv',
    `IP,Host,Lease start,${header}\n10.0.0.5,desk,2024-05-20 12:00:00,${text}\n`,
  );
  expect(await listHolderNames(minutes - 1, minutes)).toEqual(['desk', '']);
});

test.each(['a while', '600.000'])('a lease time of %s is rejected instead of defaulting to one day', async (text) => {
  const leases = `IP,Host,Lease start,Lease time\n10.0.0.5,desk,2024-05-20 12:00:00,${text}\n`;
  await expect(importHostFile('leases.csv', leases)).rejects.toThrow(
    'no row could be used; skipped 1 (line 2): has a time that cannot be read',
  );
});

test.each([
  ['leases.csv', 'IP,Host,Lease start,Lease time\n10.0.0.5,desk,2024-05-20 12:00:00,4294967295\n'],
  ['kea.csv', `address,valid_lifetime,expire,hostname\n10.0.0.5,4294967295,${NOON_SECONDS + 0xffff_ffff},desk\n`],
  ['dhcp.log', JSON.stringify({ ...DHCP_RECORDS[0], lease_time: 0xffff_ffff })],
])('DHCP’s infinite lease time in %s gives a start and no end', async (name, content) => {
  const { workspace } = await importHostFile(name, content);
  expect(workspace.db.prepare('SELECT since, until FROM assignments').all()).toEqual([
    { since: NOON_SECONDS * 1e6, until: null },
  ]);
});

test('a date-only end includes that day', async () => {
  const { listHolderNames } = await importHostFile(
    'assets.csv',
    'IP,Host,Valid from,Valid to\n10.0.0.5,desk,2024-05-01,2024-05-20\n',
  );
  expect(await listHolderNames(719, 720)).toEqual(['desk', '']);
});

test('a name that is not UTF-8 is refused, with its line', async () => {
  const assets = Buffer.from('IP,User\n10.0.0.4,Ann\n10.0.0.5,Zoë\n', 'latin1');
  await expect(importHostFile('assets.csv', assets)).rejects.toThrow('line 3 is not UTF-8');
});
