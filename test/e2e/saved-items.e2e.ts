import fs from 'node:fs';
import path from 'node:path';
import { runNightjar } from '../support/command.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, getPanel, goToRoute, test } from './fixture.ts';

test('a saved query keeps its time range, and its name is replaced only on request', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'vpn.pcap', [
    createWireGuardFlow(['10.0.0.5', 4000], ['203.0.113.9', 51_820]),
  ]);
  runNightjar(['import', capture, '--workspace', workspace]);
  const { page } = await startApp();
  async function saveQuery(route: string, query: string) {
    await goToRoute(page, route);
    await expect(page.getByRole('search')).toContainText(query);
    await page.getByRole('button', { name: 'Queries' }).click();
    await page.getByRole('menuitem', { name: 'Save this query…' }).click();
    await page.getByRole('textbox', { name: 'Name' }).fill('Tunnels');
    await page.getByRole('button', { name: 'Save', exact: true }).click();
  }
  await saveQuery('/hunt?q=verdict:tor', 'verdict:tor');
  await expect(page.getByRole('dialog')).toBeHidden();
  await saveQuery('/hunt?q=verdict:vpn&from=1000000', 'verdict:vpn');
  await expect(page.getByRole('dialog')).toContainText('There is already a saved query named “Tunnels”');
  await page.getByRole('button', { name: 'Replace' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await goToRoute(page, '/hunt');
  await page.getByRole('button', { name: 'Queries' }).click();
  await page.getByRole('menuitem', { name: /^Tunnels/ }).click();
  await expect(page).toHaveURL(/q=verdict%3Avpn&from=1000000/);
  await page.getByRole('button', { name: '10.0.0.5' }).first().click();
  await page.getByRole('menuitem', { name: 'Open host page' }).click();
  await expect(page).toHaveURL(/hosts\/10.0.0.5\?from=1000000/);
});

test('an unknown table in a watched directory is mapped after a restart, and the mapping is edited', async ({
  startApp,
  directory,
  workspace,
}) => {
  const watchedDirectory = path.join(directory, 'watched');
  fs.mkdirSync(watchedDirectory);
  fs.writeFileSync(
    path.join(watchedDirectory, 'edge.csv'),
    'Timestamp,Src IP,Dst IP,Rule\n2024-01-05 12:00:00,10.0.0.5,203.0.113.9,allow\n',
  );
  runNightjar(['watch', watchedDirectory, '--once', '--workspace', workspace]);
  const { page } = await startApp();
  await goToRoute(page, '/sources');
  await page.getByRole('tab', { name: 'Feeds' }).click();
  await page.getByRole('button', { name: /^Start / }).click();
  await page.getByRole('button', { name: 'Map its columns…' }).click();
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  await expect(getPanel(page, 'Live feeds')).toContainText('Table mapped as edge');

  await page.getByRole('tab', { name: 'Imports' }).click();
  await getPanel(page, 'Column mappings')
    .getByRole('button', { name: /edge|Timestamp/ })
    .click();
  await page.getByLabel('Mapping’s name').fill('Edge firewall');
  await page.getByLabel('Default time zone').fill('Kolkata');
  await page.getByRole('option', { name: 'Asia/Kolkata' }).click();
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  await expect(getPanel(page, 'Column mappings').getByRole('button')).toHaveText(['Edge firewall']);
});
