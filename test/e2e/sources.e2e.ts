import fs from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import pidtree from 'pidtree';
import { createTcpPacket, encodePcap, START_US, TCP_FLAGS } from '../support/traffic/packets.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, getPanel, goToRoute, test } from './fixture.ts';
import type { RunningApp } from './launch-app.ts';

async function importFiles(app: RunningApp, ...files: string[]) {
  await goToRoute(app.page, '/sources');
  await expect(getPanel(app.page, 'Imports')).toBeVisible();
  await app.chooseFiles(files, () => app.page.getByRole('button', { name: 'Import files' }).click());
}

async function selectOption(page: Page, label: string, option: string) {
  await page.getByRole('combobox', { name: label }).click();
  await page.getByRole('option', { name: option, exact: true }).click();
}

/** Writes a capture of 1,000,000 SYN packets with distinct source addresses. */
function saveSynFlood(directory: string) {
  const syn = createTcpPacket(['10.0.0.1', 40_000], ['192.0.2.1', 443], { flags: TCP_FLAGS.syn });
  const singlePacketCapture = encodePcap([{ time: START_US, ip: syn }]);
  const header = singlePacketCapture.subarray(0, 24);
  const record = singlePacketCapture.subarray(24);
  const records = Buffer.alloc(record.length * 1e6, record);
  const sourceAddressOffset = 16 + 14 + 12;
  for (let index = 0; index < 1e6; index++)
    records.writeUIntBE(index, index * record.length + sourceAddressOffset + 1, 3);
  const file = path.join(directory, 'flood.pcap');
  fs.writeFileSync(file, Buffer.concat([header, records]));
  return file;
}

test('an unknown table is mapped once, and the mapping is reused for the next such table', async ({
  startApp,
  directory,
}) => {
  const [monday, tuesday] = ['06', '07'].map((day) => {
    const file = path.join(directory, `firewall-${day}.csv`);
    const rows = [1, 2].map((host) => `2024-05-${day} 09:00:0${host},10.0.0.${host},203.0.113.9,1500\n`);
    fs.writeFileSync(file, `when,inside,outside,held\n${rows.join('')}`);
    return file;
  });
  const app = await startApp();
  const { page } = app;
  await importFiles(app, monday);
  await expect(getPanel(page, 'Not imported')).toContainText('when, inside, outside, held');

  await page.getByRole('button', { name: 'Map its columns…' }).click();
  const fieldsByColumn = { when: 'Start', inside: 'Source', outside: 'Destination', held: 'Duration' };
  for (const [column, field] of Object.entries(fieldsByColumn)) await selectOption(page, `Field for ${column}`, field);
  await expect(page.getByRole('button', { name: 'Save and import' })).toBeDisabled();
  await selectOption(page, 'Unit of held', 'ms');
  await expect(page.getByRole('row', { name: /^held/ })).toContainText('1.5 s');
  await page.getByRole('button', { name: 'Save and import' }).click();
  await expect(getPanel(page, 'Imports')).toContainText('2 flows from 1 source');
  await expect(getPanel(page, 'Not imported')).toBeHidden();

  await importFiles(app, tuesday);
  await expect(getPanel(page, 'Imports')).toContainText('4 flows from 2 sources');

  await page.getByRole('button', { name: 'Change time zone or dates…' }).click();
  await page.getByRole('combobox', { name: 'Default time zone' }).fill('Tokyo');
  await page.getByRole('option', { name: 'Asia/Tokyo' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Import' }).click();
  await expect(page.getByRole('row', { name: /Details of firewall-07/ })).toContainText('2024-05-07 00:00');
  await expect(getPanel(page, 'Imports')).toContainText('4 flows from 2 sources');
});

test('a cancelled or crashed import leaves no files, and later imports succeed', async ({
  startApp,
  directory,
  workspace,
}) => {
  const flood = saveSynFlood(directory);
  const app = await startApp();
  const { page } = app;
  const listParquetFiles = () => fs.globSync('{staging,flows,scores}/**/*.parquet', { cwd: workspace });
  const waitForFirstSegment = () =>
    expect.poll(() => listParquetFiles().length, { intervals: [20] }).toBeGreaterThan(0);

  await importFiles(app, flood);
  await waitForFirstSegment();
  await page.getByRole('button', { name: 'Cancel: Import flood.pcap' }).dispatchEvent('click');
  await expect(page.getByText('Import flood.pcap: cancelled')).toBeVisible();
  expect(listParquetFiles()).toEqual([]);

  const initialPids = await pidtree(app.pid);
  await importFiles(app, flood);
  await waitForFirstSegment();
  for (const pid of await pidtree(app.pid)) if (!initialPids.includes(pid)) process.kill(pid, 'SIGKILL');
  await expect(getPanel(page, 'Jobs')).toContainText('The ingest process stopped unexpectedly');
  expect(listParquetFiles()).toEqual([]);

  await importFiles(
    app,
    saveCapture(directory, 'small.pcap', [createWireGuardFlow(['10.0.0.1', 4000], ['203.0.113.1', 51820])]),
  );
  await expect(getPanel(page, 'Imports')).toContainText('1 flow from 1 source');
});
