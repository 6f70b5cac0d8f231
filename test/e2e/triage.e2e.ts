import type { Page } from '@playwright/test';
import { START_US } from '../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, test } from './fixture.ts';

const MINUTE_US = 60e6;

async function pressKeys(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

const getAlertRows = (page: Page) => page.getByRole('grid', { name: 'Alerts' }).locator('[aria-selected]');
const getTab = (page: Page, name: string) => page.getByRole('tab', { name, exact: true });

test('an analyst imports a capture, triages it by keyboard, and the decisions persist after a restart', async ({
  startApp,
  directory,
}) => {
  // Alerts of equal severity are sorted newest first: hosts 1 to 6.
  const capture = saveCapture(directory, 'office.pcap', [
    ...[1, 2, 3, 4, 5].map((host) =>
      createWireGuardFlow([`10.0.0.${host}`, 40_000], [`203.0.113.${host}`, 51820], START_US - host * MINUTE_US),
    ),
    createSocksFlow(['10.0.0.6', 40_000], ['198.51.100.3', 1080], START_US - 6 * MINUTE_US),
  ]);
  const app = await startApp();
  let { page } = app;
  await app.chooseFiles([capture], () => page.getByRole('button', { name: 'Import files' }).click());
  await expect(page.getByText('6 of 6 flows flagged')).toBeVisible({ timeout: 30_000 });
  await expect(page.getByRole('region', { name: 'Top hosts' }).getByRole('link')).toHaveCount(6);
  await expectAccessible(page);

  await pressKeys(page, 'g', 't');
  const pane = page.getByRole('region', { name: 'Alert', exact: true });
  await expect(pane.getByRole('list', { name: 'Observed in the traffic' })).toContainText('WireGuard');
  await expect(pane.getByRole('img', { name: 'Sizes of the first 4 packets' })).toBeVisible();
  await expectAccessible(page);

  await pressKeys(page, 'c', 'f');
  await expect(page.getByText('Closed the VPN alert on 10.0.0.2 as false positive')).toBeVisible();
  await pressKeys(page, 'z');
  await expect(getTab(page, 'Open 5')).toBeVisible();
  await expect(pane.getByRole('heading', { name: '10.0.0.2' })).toBeVisible();

  await pressKeys(page, 'Shift+J', 'a');
  await expect(page.getByText('Closed 2 alerts as benign positive')).toBeVisible();
  await pressKeys(page, 's');
  await expect(pane.getByRole('table', { name: 'Flows' })).toContainText('203.0.113.5');

  await pressKeys(page, 'v');
  await page.getByRole('textbox', { name: 'Name' }).fill('Office VPN');
  await expect(page.getByRole('dialog')).toContainText('Hides 1 flagged flow in 1 alert on 1 host (VPN)');
  await pressKeys(page, 'Enter');
  await expect(getAlertRows(page)).toHaveText([/10\.0\.0\.6/]);

  await pressKeys(page, 'm');
  await page.keyboard.type('A test proxy');
  await expect(page.getByRole('dialog')).toContainText('Hides 1 flagged flow in 1 alert on 1 host (Proxy)');
  await pressKeys(page, 'Enter');
  await expect(page.getByText('No open alerts')).toBeVisible();

  ({ page } = await startApp());
  await expect(page.getByText('5 flows · 1 sanctioned')).toBeVisible();
  await pressKeys(page, 'ControlOrMeta+k');
  await page.keyboard.type('triage');
  await pressKeys(page, 'Enter');
  for (const name of ['Open 0', 'Snoozed 1', 'Suppressed 2', 'Closed 3'])
    await expect(getTab(page, name)).toBeVisible();
  await pressKeys(page, '4');
  await expect(getAlertRows(page)).toHaveText([
    /10\.0\.0\.1True positive/,
    /10\.0\.0\.2Benign positive/,
    /10\.0\.0\.3Benign positive/,
  ]);
});

test('the sample opens with one click, and the overview narrows to a dragged or typed time range', async ({
  startApp,
}) => {
  const { page } = await startApp();
  await page.getByRole('button', { name: 'Open the sample' }).click();
  const summary = page.getByText(/flows flagged$/);
  const fullRangeSummary = await summary.innerText({ timeout: 30_000 });
  await expect(page.getByRole('link', { name: /^Tor 1 host/ })).toHaveAttribute('href', /#\/hunt\?q=verdict%3Ator$/);

  const timeline = page.getByRole('img', { name: 'Flagged flows over time, by verdict' });
  await expect(timeline).toContainText('Tor');
  const { x, y, width, height } = await timeline.boundingBox();
  await page.mouse.move(x + width * 0.5, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.8, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await expect(summary).not.toHaveText(fullRangeSummary);

  await page.getByRole('button', { name: /^2026-03-10/ }).click();
  await page.getByRole('textbox', { name: 'From' }).fill('2026-03-10');
  await page.getByRole('textbox', { name: 'To' }).fill('2026-03-10');
  await pressKeys(page, 'Enter');
  await expect(summary).toHaveText(fullRangeSummary);
});

test('the filter, cursor and selection survive navigation, and hosts are visible at 1024 px', async ({
  startApp,
  directory,
}) => {
  const flows = [1, 2, 3, 4, 5].map((host) =>
    createWireGuardFlow([`10.100.200.10${host}`, 40_000], ['203.0.113.9', 51820], START_US - host * MINUTE_US),
  );
  const capture = saveCapture(directory, 'office.pcap', [
    ...flows,
    createSocksFlow(['10.0.0.6', 40_000], ['198.51.100.3', 1080]),
  ]);
  const app = await startApp();
  const { page } = app;
  await page.setViewportSize({ width: 1024, height: 700 });
  await app.chooseFiles([capture], () => page.getByRole('button', { name: 'Import files' }).click());
  await expect(page.getByText('6 of 6 flows flagged')).toBeVisible({ timeout: 30_000 });
  await pressKeys(page, 'g', 't');
  await expect(getAlertRows(page)).toHaveCount(6);
  await page.getByRole('tab', { name: 'Closed 0' }).click();
  await getTab(page, 'Open 6').click();
  await pressKeys(page, '/');
  await expect(page.getByRole('textbox', { name: 'Filter alerts' })).toBeFocused();
  await page.keyboard.type('wireguard');
  await expect(getAlertRows(page)).toHaveCount(5);
  for (const name of ['10.100.200.101', 'Medium'])
    expect(
      await getAlertRows(page)
        .first()
        .getByRole('gridcell', { name })
        .evaluate((cell) => cell.clientWidth > 0 && cell.scrollWidth <= cell.clientWidth),
    ).toBe(true);

  await getAlertRows(page).nth(3).click();
  await pressKeys(page, 'h');
  await expect(page).toHaveURL(/hunt/);
  await expect(getAlertRows(page)).toHaveCount(0);
  await page.goBack();
  await expect(getAlertRows(page)).toHaveCount(5);
  await pressKeys(page, 'c');
  await expect(page.getByText('Closed the VPN alert on 10.100.200.104 as true positive')).toBeVisible();

  await expect(getAlertRows(page)).toHaveCount(4);
  await getAlertRows(page).nth(1).getByRole('checkbox').click();
  await page.getByRole('link', { name: 'Overview' }).click();
  await expect(getAlertRows(page)).toHaveCount(0);
  await pressKeys(page, 'g', 't');
  await expect(getAlertRows(page)).toHaveCount(4);
  await expect(page).toHaveURL(/status=open/);
  await expect(getAlertRows(page).nth(1)).toHaveAttribute('aria-selected', 'true');
});
