import fs from 'node:fs';
import path from 'node:path';
import { parseJsonLines, runNightjar } from '../support/command.ts';
import { createUdpConversation, START_US } from '../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

const MINUTE_US = 60e6;

test('an analyst hunts with the query bar, pivots to a host, attributes it, and exports flows', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'office.pcap', [
    ...[1, 2, 3].map((index) =>
      createWireGuardFlow([`10.0.0.${index}`, 40_000], ['203.0.113.1', 51820], START_US + index * MINUTE_US),
    ),
    createSocksFlow(['10.0.0.1', 40_001], ['198.51.100.3', 1080], START_US + 40 * MINUTE_US),
    ...Array.from({ length: 116 }, (_, index) =>
      createUdpConversation(['10.0.1.9', 5000 + index], ['10.0.1.1', 7000], [9], {
        start: START_US + index * MINUTE_US,
      }),
    ),
  ]);
  expect(runNightjar(['import', capture, '--workspace', workspace]).status).toBe(0);
  const app = await startApp();
  const { page } = app;
  const queryBar = page.getByRole('textbox', { name: 'Query' });
  const rows = page.getByRole('table', { name: 'Flows' }).locator('tbody tr');
  const clickByRole = (role: 'button' | 'menuitem' | 'link', name: string | RegExp) =>
    page.getByRole(role, { name, exact: true }).first().click();

  await goToRoute(page, '/hunt');
  await expect(page.getByRole('table', { name: 'Flows' })).toHaveAttribute('aria-rowcount', '101');
  await rows.first().hover();
  await page.mouse.wheel(0, 300);
  await expect(rows).toHaveCount(100);
  await clickByRole('button', 'Next page');
  await expect(page.getByText('101–120 of 120')).toBeVisible();

  await page.keyboard.press('/');
  await page.keyboard.type('verdct:vpn\n');
  await expect(page.getByRole('alert')).toContainText('Did you mean verdict?');
  await expect(page.locator('.query-error')).toHaveText('verdct');
  await queryBar.fill('');
  await page.keyboard.type('ip:10.0.0.0/24 serv');
  await page.getByRole('option', { name: /^service/ }).click();
  await expect(page.getByRole('option', { name: /WireGuard.*3 flows/ })).toBeVisible();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(queryBar).toHaveText('ip:10.0.0.0/24 service:WireGuard');
  await expect(rows).toHaveCount(3);

  await rows.getByRole('button', { name: '10.0.0.2' }).click();
  await clickByRole('menuitem', 'Exclude');
  await expect(queryBar).toHaveText('ip:10.0.0.0/24 service:WireGuard AND NOT src_ip:10.0.0.2');
  await expect(rows).toHaveCount(2);
  await page.keyboard.press('s');
  await page.getByRole('textbox', { name: 'Name' }).fill('Private VPNs');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toBeHidden();

  const exportPath = path.join(directory, 'flows.jsonl');
  await clickByRole('button', 'Export');
  await app.saveAs(exportPath, () => clickByRole('menuitem', 'JSON Lines'));
  await expect(page.getByText('Exported 2 flows')).toBeVisible();
  expect(parseJsonLines(fs.readFileSync(exportPath, 'utf8')).map((flow) => flow.src_ip)).toEqual([
    '10.0.0.1',
    '10.0.0.3',
  ]);

  await page.keyboard.press('j');
  await expect(page.getByRole('complementary', { name: 'Flow details' })).toContainText(/WireGuard.*handshake/i);
  await expectAccessible(page);
  await app.saveAs(path.join(directory, 'flow.pcapng'), () => clickByRole('button', 'Save packets'));
  await expect(page.getByText('Saved 4 packets of 1 flow')).toBeVisible();

  await queryBar.fill('NOT benign');
  await page.keyboard.press('Enter');
  await clickByRole('button', 'Group by');
  await page.getByRole('combobox', { name: 'Group by' }).fill('host');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Escape');
  const groups = page.getByRole('table', { name: 'Groups' }).locator('tbody tr');
  await expect(groups).toHaveText([/^10\.0\.0\.12/, /^10\.0\.0\.21/, /^10\.0\.0\.31/]);
  await groups.getByRole('button', { name: '10.0.0.1' }).click();
  await clickByRole('menuitem', 'Open host page');
  await expect(page.getByRole('table', { name: 'Peers' }).locator('tbody tr')).toHaveCount(2);
  await expect(page.getByText('Unattributed')).toBeVisible();

  const assetListPath = path.join(directory, 'assets.csv');
  fs.writeFileSync(assetListPath, 'IP,Hostname,User\n10.0.0.1,<b>laptop</b>,user-1\n');
  await clickByRole('link', 'Add one');
  await app.chooseFiles([assetListPath], () => clickByRole('button', 'Add a file'));
  await expect(page.getByText('Asset list: 1 address')).toBeVisible();
  await page.goBack();
  await expect(page.getByRole('region', { name: 'Attribution' })).toContainText(
    '<b>laptop</b>, user-1Asset in assets.csv',
  );
  await expectAccessible(page);

  await goToRoute(page, '/hosts/198.51.100.3');
  await clickByRole('link', 'Alerts');
  await expect(page.getByRole('region', { name: 'Alert' })).toContainText('<b>laptop</b>, user-1 (from assets.csv)');

  await goToRoute(page, '/hunt');
  await clickByRole('button', 'Queries');
  await clickByRole('menuitem', /^Private VPNs/);
  await expect(rows).toHaveCount(2);
  await queryBar.press('ArrowUp');
  await expect(queryBar).toHaveText('NOT benign');

  await queryBar.fill('*');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('table', { name: 'Flows' })).toHaveAttribute('aria-rowcount', '101');
  const chart = await page.getByRole('img', { name: /Flows over time/ }).boundingBox();
  const { x = 0, y = 0, width = 0 } = chart ?? {};
  await page.mouse.move(x + width * 0.6, y + 60);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.8, y + 60, { steps: 4 });
  await page.mouse.up();
  await expect(page.getByText(/^1–[23]\d of [23]\d$/)).toBeVisible();
});
