import fs from 'node:fs';
import path from 'node:path';
import type { Page } from '@playwright/test';
import { runNightjar } from '../support/command.ts';
import { createTcpConnection, START_US } from '../support/traffic/packets.ts';
import { alternateSides, createBrowserHello, SERVER_HELLO_13 } from '../support/traffic/payloads.ts';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

/** If parsed as HTML, this creates an element that the app never uses. */
const MARKUP = '<marquee>x';
/** Windows forbids angle brackets in file names, so an HTML entity is used there. */
const FILE_MARKUP = process.platform === 'win32' ? '&amp;' : MARKUP;

/** Puts markup in a file name, a server name, a sensor, a label, a case and a note. */
function populateWorkspace(directory: string, workspace: string) {
  const capture = saveCapture(directory, `${FILE_MARKUP}.pcap`, [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]),
    createTcpConnection(
      ['10.0.0.1', 40_001],
      ['198.51.100.3', 443],
      alternateSides(createBrowserHello(`${MARKUP}.onion`), SERVER_HELLO_13),
      {
        start: START_US + 60e6,
      },
    ),
  ]);
  const table = path.join(directory, 'flows.csv');
  const row = `${new Date(START_US / 1000).toISOString()},10.0.0.1,5000,192.0.2.1,1194,17,900,400000,payload,${MARKUP},${MARKUP}`;
  fs.writeFileSync(
    table,
    `start,src_ip,src_port,dst_ip,dst_port,proto,packets,bytes,byte_basis,sensor,Label\n${row}\n`,
  );
  for (const command of [
    ['import', capture, table],
    ['case', 'create', '--title', MARKUP, '--query', '*'],
    ['case', 'note', '1', MARKUP],
  ]) {
    const { status, stderr } = runNightjar([...command, '--workspace', workspace]);
    expect(status, stderr).toBe(0);
  }
}

async function hoverOverCharts(page: Page) {
  const charts = page.locator('main [_echarts_instance_]');
  const boxes = await charts.evaluateAll((elements) => elements.map((chart) => chart.getBoundingClientRect().toJSON()));
  for (const { x, y, width, height } of boxes) {
    await page.mouse.move(x, y + height / 2);
    await page.mouse.move(x + width, y + height / 2, { steps: 6 });
  }
}

test('every screen escapes markup, fits 1280×720, passes axe and makes no external request', async ({
  startApp,
  directory,
  workspace,
}) => {
  populateWorkspace(directory, workspace);
  const { page } = await startApp();
  const requestedUrls: string[] = [];
  page.on('request', (request) => requestedUrls.push(request.url()));
  await page.setViewportSize({ width: 1280, height: 720 });
  const links = page.getByRole('navigation', { name: 'Screens' }).getByRole('link');
  await expect(links.first()).toBeVisible();
  const routes = await links.evaluateAll((elements) => elements.map((link) => link.getAttribute('href') as string));
  await page.evaluate(() => {
    const flagInjectedMarkup = () =>
      document.querySelector('marquee') && document.body.setAttribute('data-ran-markup', location.hash);
    new MutationObserver(flagInjectedMarkup).observe(document.body, { childList: true, subtree: true });
  });

  const routesWithMarkup = new Set<string>();
  let viewCount = 0;
  async function checkScreen(route: string) {
    await expect(page.locator('main .MuiSkeleton-root, main .MuiCircularProgress-root')).toHaveCount(0);
    await hoverOverCharts(page);
    if ((await page.locator('main').innerText()).includes(MARKUP)) routesWithMarkup.add(route);
    expect.soft(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth), route).toBe(0);
    await expectAccessible(page);
    await page.emulateMedia({ colorScheme: viewCount++ % 2 ? 'dark' : 'light' });
  }
  const heading = page.getByRole('heading', { level: 1 });
  for (const route of ['#/hosts/10.0.0.1', '#/cases/1', ...routes]) {
    const previousHeading = await heading.innerText();
    await goToRoute(page, route);
    await expect(heading).not.toHaveText(previousHeading, { useInnerText: true });
    await checkScreen(route);
    for (const tab of (await page.getByRole('tablist').first().getByRole('tab').all()).slice(1)) {
      await tab.click();
      await checkScreen(route);
    }
  }

  await expect(page.locator('body')).not.toHaveAttribute('data-ran-markup');
  expect([...routesWithMarkup]).toEqual(expect.arrayContaining(['#/hunt', '#/cases', '#/cases/1', '#/sources']));
  const { protocol, host } = new URL(page.url());
  expect(requestedUrls.filter((url) => !url.startsWith(`${protocol}//${host}/`) && !/^(data|blob):/.test(url))).toEqual(
    [],
  );
});
