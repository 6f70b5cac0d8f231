import fs from 'node:fs';
import path from 'node:path';
import { runNightjar } from '../support/command.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('the warning of a job is shown with its result, and stays until dismissed', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'vpn.pcap', [createWireGuardFlow(['10.0.0.1', 4000], ['203.0.113.1', 51820])]);
  runNightjar(['import', capture, '--workspace', workspace]);
  fs.rmSync(path.join(workspace, 'flows/1.parquet'));
  const app = await startApp();
  const { page } = app;
  await goToRoute(page, '/sources');
  await page.getByRole('tab', { name: 'Settings' }).click();
  await app.saveAs(path.join(directory, 'backup.zip'), () => page.getByRole('button', { name: 'Back up' }).click());
  await expect(page.getByRole('status').filter({ hasText: 'Backed up' })).toContainText('already lost');
  const jobs = page.getByRole('region', { name: 'Jobs' });
  await expect(jobs).toContainText('flows/1.parquet');
  await expectAccessible(page);
  await jobs.getByRole('button', { name: 'Dismiss: Back up' }).click();
  await expect(jobs).not.toContainText('flows/1.parquet');
});

test('the undo shortcut shows an action from another screen before undoing it', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'vpn.pcap', [createWireGuardFlow(['10.0.0.1', 4000], ['203.0.113.1', 51820])]);
  runNightjar(['import', capture, '--workspace', workspace]);
  const { page } = await startApp();
  await goToRoute(page, '/triage');
  await expect(page.getByText('10.0.0.1').first()).toBeVisible();
  await page.keyboard.press('c');
  await page.getByRole('status').getByRole('button', { name: 'Dismiss' }).click();
  await goToRoute(page, '/sources');
  await page.keyboard.press('z');
  await expect(page.getByText('Last action, on another screen:')).toBeVisible();
  await page.keyboard.press('z');
  await expect(page.getByText('Undone:')).toBeVisible();
});
