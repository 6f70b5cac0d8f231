import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { getEntryPath } from '../../main/platform/paths.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('the window shows what the command line imports, backs it up, and restores it', async ({
  startApp,
  directory,
  workspace,
}) => {
  const runCommand = (...args: string[]) =>
    spawnSync(process.execPath, [getEntryPath('app/cli/nightjar'), ...args], { encoding: 'utf8' }).stdout;
  const importHostCapture = (host: string) =>
    runCommand(
      'import',
      saveCapture(directory, `${host}.pcap`, [createWireGuardFlow([host, 4000], ['203.0.113.1', 51820])]),
      '--workspace',
      workspace,
    );
  const app = await startApp();
  const { page } = app;
  const imports = page.getByRole('region', { name: 'Imports' });
  await goToRoute(page, '/sources');
  importHostCapture('10.0.0.1');
  await expect(imports).toContainText('1 flow from 1 source');

  const backup = path.join(directory, 'backup.zip');
  await page.getByRole('tab', { name: 'Settings' }).click();
  await app.saveAs(backup, () => page.getByRole('button', { name: 'Back up' }).click());
  await expect.poll(() => fs.existsSync(backup)).toBe(true);
  await expect(page.getByRole('region', { name: 'Workspace' })).not.toContainText('Never');
  importHostCapture('10.0.0.2');

  await app.chooseFiles([backup], () => page.getByRole('button', { name: 'Restore a backup' }).click());
  await expect(page.getByText(`The backup is restored to ${workspace}-restored`)).toBeVisible();
  await expectAccessible(page);
  const countFlows = (workspaceDirectory: string) =>
    runCommand('query', '*', '--count', '--workspace', workspaceDirectory);
  expect([countFlows(workspace), countFlows(`${workspace}-restored`)]).toEqual(['2\n', '1\n']);
  // A server cannot switch workspaces, so the page shows the command that serves the restored one.
  if (!process.env.NIGHTJAR_ELECTRON) return expect(page.getByText('nightjar serve --workspace')).toBeVisible();
  await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Open it' }).click()]);
  await page.getByRole('tab', { name: 'Imports' }).click();
  await expect(imports).toContainText('1 flow from 1 source');
});
