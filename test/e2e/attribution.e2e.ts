import fs from 'node:fs';
import path from 'node:path';
import { runImportHostFileJob } from '../../main/features/hosts/import-host-file.ts';
import { runNightjar } from '../support/command.ts';
import { START_US } from '../support/traffic/packets.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('a case offers to update its attribution after an asset list is added', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'office.pcap', [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.9', 51820], START_US),
  ]);
  expect(runNightjar(['import', capture, '--workspace', workspace]).status).toBe(0);
  expect(
    runNightjar(['case', 'create', '--title', 'Tunnel', '--query', 'verdict:vpn', '--workspace', workspace]).status,
  ).toBe(0);
  const assetList = path.join(directory, 'assets.csv');
  fs.writeFileSync(assetList, 'ip,hostname\n10.0.0.1,desk-7\n');
  await runImportHostFileJob({ workspace, path: assetList });
  const { page } = await startApp();
  await goToRoute(page, '/cases/1?tab=evidence');
  const reviewButton = page.getByRole('button', { name: 'Review…' });
  await expect(reviewButton).toBeVisible();
  await expect(page.getByText('desk-7')).toBeHidden();
  await reviewButton.click();
  await expect(page.getByRole('table', { name: 'Attribution changes' })).toContainText('desk-7 (local)');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Update', exact: true }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(reviewButton).toBeHidden();
  await expect(page.getByText('desk-7')).toBeVisible();
});
