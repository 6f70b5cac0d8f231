import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('an analyst imports an early and a grown copy of a capture, and has one flow', async ({ startApp, directory }) => {
  const tunnel = createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820]);
  const app = await startApp();
  const { page } = app;
  await goToRoute(page, '/sources');
  await page.getByLabel('Sensor (optional)').fill('north');
  for (const [name, packets] of Object.entries({ 'early.pcap': tunnel.slice(0, -1), 'grown.pcap': tunnel })) {
    const capture = saveCapture(directory, name, [packets]);
    await app.chooseFiles([capture], () => page.getByRole('button', { name: 'Import files' }).first().click());
    await expect(page.getByRole('button', { name: `Details of ${name}` })).toBeVisible();
  }
  await expect(page.getByText('1: 0 new, 1 joined to other records')).toBeVisible();
  await expectAccessible(page);

  await goToRoute(page, '/hunt?q=sensor:north');
  await expect(page.getByRole('table', { name: 'Flows' }).locator('tbody tr')).toHaveCount(1);
});
