import fs from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { createOfficeFlowSpecs, saveFlows, TUNNEL_SERVER } from '../support/traffic/office-flows.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

const getFlowHeading = (page: Page) => page.getByRole('region', { name: 'Flow', exact: true }).getByRole('heading');
const getProgressPanel = (page: Page) => page.getByRole('complementary', { name: 'Progress' });

/** Labels the current flow, correctly unless `key` is given, and returns its title. */
async function labelCurrentFlow(page: Page, key?: string) {
  const title = await getFlowHeading(page).innerText();
  await page.keyboard.press(key ?? (title.includes(TUNNEL_SERVER) ? '3' : '1'));
  await expect(getFlowHeading(page)).not.toHaveText(title, { timeout: 30_000 });
  return title;
}

test('an analyst labels, undoes, restarts, sees the model improve and promotes it', async ({ startApp, directory }) => {
  test.slow();
  const flowSpecs = createOfficeFlowSpecs(400);
  const file = saveFlows(directory, flowSpecs);
  const app = await startApp();
  let { page } = app;
  await goToRoute(page, '/label');
  await expect(page.getByText('No flows to label')).toBeVisible({ timeout: 30_000 });
  await app.chooseFiles([file], () => page.getByRole('button', { name: 'Import files' }).click());
  await expect(getFlowHeading(page)).toBeVisible({ timeout: 30_000 });

  await labelCurrentFlow(page);
  const skippedTitle = await labelCurrentFlow(page, 's');
  const mislabelledTitle = await labelCurrentFlow(page, '2');
  await page.keyboard.press('z');
  await expect(getFlowHeading(page)).toHaveText(mislabelledTitle);
  await expect(getProgressPanel(page).getByRole('heading', { name: '1 label', exact: true })).toBeVisible();

  ({ page } = await startApp());
  await goToRoute(page, '/label');
  await expect(getProgressPanel(page).getByRole('heading', { name: '1 label', exact: true })).toBeVisible();
  await page.getByRole('button', { name: 'Revisit: Skipped' }).click();
  const promotionButton = page.getByRole('button', { name: 'A better model is ready' });
  const queuedTitles: string[] = [];
  while (queuedTitles.length < 64) queuedTitles.push(await labelCurrentFlow(page));
  expect(queuedTitles).toContain(skippedTitle);
  expect(new Set(queuedTitles).size).toBe(queuedTitles.length);

  await expect(getProgressPanel(page)).toContainText(/100% correct on 2\d holdout flows/, { timeout: 30_000 });
  await expect(getProgressPanel(page)).toContainText(/It began at [1-7]\d%/);
  await expectAccessible(page);
  await expect(getProgressPanel(page).getByText('A new model passed its tests').or(promotionButton)).toBeVisible({
    timeout: 30_000,
  });
  await expect(async () => {
    await labelCurrentFlow(page);
    await expect(promotionButton).toBeVisible({ timeout: 100 });
  }).toPass({ intervals: [0] });

  await promotionButton.click();
  const tunnelCount = flowSpecs.filter(({ server }) => server === TUNNEL_SERVER).length;
  await expect(page.getByText(`${tunnelCount} of 400 flows would get another verdict`)).toBeVisible();
  await page.getByRole('button', { name: 'Promote and rescore' }).click();
  await expect(page.getByRole('button', { name: 'Roll back' })).toBeVisible({ timeout: 30_000 });
  await goToRoute(page, '/overview');
  await expect(page.getByText(`${tunnelCount} of 400 flows flagged`)).toBeVisible({ timeout: 30_000 });
});

test('an analyst labels duplicates and a grid, corrects an answer, and settles an imported conflict', async ({
  startApp,
  directory,
}) => {
  const flowSpecs = createOfficeFlowSpecs(6);
  const app = await startApp();
  const { page } = app;
  const getLabelCountHeading = (count: number) =>
    getProgressPanel(page).getByRole('heading', { name: `${count} labels` });
  await goToRoute(page, '/label');
  const file = saveFlows(directory, [...flowSpecs, ...Array(99).fill(flowSpecs[0])]);
  await app.chooseFiles([file], () => page.getByRole('button', { name: 'Import files' }).click());

  await expect(page.getByText('Give the same answer for 99 duplicates')).toBeVisible({ timeout: 30_000 });
  await page.keyboard.press('t');
  await expect(page.getByRole('table', { name: 'Duplicates' })).toContainText('10.0.0.8');
  await page.keyboard.press('1');
  await expect(getLabelCountHeading(100)).toBeVisible();

  await page.keyboard.press('v');
  await expect(page.getByRole('group', { name: 'Flows' }).getByRole('checkbox')).toHaveCount(5);
  await expectAccessible(page);
  await page.keyboard.press('a');
  await page.keyboard.press('3');
  await expect(page.getByText('Every flow has an answer')).toBeVisible();
  await expect(getLabelCountHeading(105)).toBeVisible();

  await page.getByRole('tab', { name: 'History' }).click();
  const row = page.getByRole('row', { name: '10.0.0.2:20001' });
  await row.getByRole('button', { name: 'Change' }).click();
  await page.getByRole('menuitem', { name: 'Tor' }).click();
  await expect(row).toContainText(/Tor.*Edited.*Was VPN.*Grid/);

  const labelFile = path.join(directory, 'theirs.csv');
  fs.writeFileSync(
    labelFile,
    `src_ip,src_port,dst_ip,dst_port,label\n10.0.0.2,20001,${flowSpecs[1].server},443,Proxy\n`,
  );
  await page.getByRole('button', { name: 'CSV' }).click();
  await app.chooseFiles([labelFile], () => page.getByRole('menuitem', { name: 'Import labels' }).click());
  await page.getByRole('dialog').getByRole('button', { name: 'Close' }).click({ timeout: 30_000 });
  await page.getByRole('tab', { name: 'Review' }).click();
  await page.getByRole('button', { name: 'It is Proxy' }).click();
  await expect(page.getByText('Nothing to review')).toBeVisible();
});
