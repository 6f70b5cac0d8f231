import fs from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { createLabelledCicRows, formatCsv } from '../support/traffic/cic-rows.ts';
import { expect, expectAccessible, getPanel, goToRoute, test } from './fixture.ts';

const clickButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

test('an analyst trains a model, promotes it, sees its verdicts and their reasons, and rolls it back', async ({
  startApp,
  directory,
}) => {
  const [trainingFile, trafficFile] = [createLabelledCicRows(10, 1), createLabelledCicRows(4, 2)].map((rows, index) => {
    const file = path.join(directory, `day-${index}.csv`);
    fs.writeFileSync(file, formatCsv(rows));
    return file;
  });
  const app = await startApp();
  const { page } = app;
  await app.chooseFiles([trafficFile], () => clickButton(page, 'Import files'));
  await expect(page.getByText('0 of 160 flows flagged')).toBeVisible({ timeout: 30_000 });

  await goToRoute(page, '/models');
  await clickButton(page, 'Train a model');
  await app.chooseFiles([trainingFile], () => clickButton(page, 'Choose tables…'));
  await expect(page.getByRole('row', { name: /Src IP Dst IP/ })).toContainText('an address names a machine');
  await page.getByRole('combobox', { name: 'Kind' }).click();
  await page.getByRole('option', { name: 'C4.5 with ANFIS' }).click();
  await page.getByLabel('Name', { exact: true }).fill('Calls');
  await page.getByLabel('Epochs').fill('1000000');
  await expectAccessible(page);
  await clickButton(page, 'Start training');
  await expect(page.getByRole('img', { name: 'Loss by epoch' })).toBeVisible({ timeout: 30_000 });
  await clickButton(page, 'Cancel');
  await clickButton(page, 'Back to the choices');

  await page.getByLabel('Epochs').fill('8');
  await clickButton(page, 'Start training');
  await expect(getPanel(page, 'Accuracy on unseen data')).toContainText('values of Capture', { timeout: 30_000 });
  await expect(page.getByRole('navigation', { name: 'Models' }).getByText(/^Calls/)).toHaveCount(1);
  await page.getByRole('tab', { name: 'Stage 2: category (Category)' }).click();
  await expect(getPanel(page, 'Confusion matrix')).toContainText('VOIP');
  await expect(getPanel(page, 'Rules')).toContainText('File-Transfer');
  await expectAccessible(page);

  await page.keyboard.press('p');
  await expect(page.getByRole('dialog')).toContainText('80 of 160 flows would get another verdict');
  await clickButton(page, 'Promote and rescore');
  await goToRoute(page, '/triage');
  await expect(page.getByRole('list', { name: 'Estimated by a model' })).toContainText(
    /The model Calls estimates that this flow is VPN. Its strongest rule/,
    { timeout: 30_000 },
  );

  await goToRoute(page, '/models');
  await page.getByRole('button', { name: 'Roll back' }).dblclick();
  await expect(page.getByRole('button', { name: 'Promote…' })).toBeVisible();
  await expect(page).toHaveURL(/model=\d/);
  await goToRoute(page, '/hunt');
  await expect(page.getByRole('region', { name: 'Verdict' })).toHaveText(/Not flagged\s*160$/);
  await goToRoute(page, '/triage');
  await expect(page.getByText('No open alerts')).toBeVisible({ timeout: 30_000 });
});
