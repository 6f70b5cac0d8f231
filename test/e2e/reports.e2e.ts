import { getResourcePath } from '../../main/platform/paths.ts';
import { runNightjar } from '../support/command.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('a report persists its options, lists possible names, and shows the pseudonym key of an issued version', async ({
  startApp,
  workspace,
}) => {
  expect(runNightjar(['import', getResourcePath('sample/office.pcap.gz'), '--workspace', workspace]).status).toBe(0);
  const { page } = await startApp();
  const getButton = (name: string) => page.getByRole('button', { name, exact: true });
  const preview = page.getByRole('document', { name: 'Preview' });
  const dialog = page.getByRole('dialog');

  await goToRoute(page, '/triage?host=10.20.1.32');
  await expect(page.getByRole('list', { name: 'Observed in the traffic' })).toBeVisible();
  await page.keyboard.press('e');
  await dialog.getByLabel('Title').fill('Ask Thaddeus about 10.20.1.32');
  await dialog.getByLabel('Title').press('Enter');
  await expect(dialog).toBeHidden();

  await goToRoute(page, '/cases/1/report');
  await page.getByRole('checkbox', { name: 'Pseudonymise' }).check();
  await page.getByRole('checkbox', { name: 'Timeline' }).uncheck();
  await expect(page.getByText('Possible names that remain: Thaddeus')).toBeVisible();

  await page.getByRole('link', { name: 'Back to the case' }).click();
  await page.getByRole('link', { name: 'Report', exact: true }).click();
  await expect(preview.getByRole('heading', { level: 1 })).toHaveText('Ask Thaddeus about Host-1');
  await page.reload();
  await expect(preview.getByRole('heading', { level: 1 })).toHaveText('Ask Thaddeus about Host-1');
  await expect(page.getByRole('checkbox', { name: 'Timeline' })).not.toBeChecked();
  await expectAccessible(page);

  await getButton('Issue…').click();
  await getButton('Issue').click();
  await getButton('Show this version’s key').click();
  await expect(dialog.getByRole('row', { name: 'Host-1 10.20.1.32' })).toBeVisible();
});
