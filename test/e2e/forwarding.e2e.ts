import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('an alert stays queued while the webhook is down, and is sent when it recovers', async ({
  startApp,
  directory,
}) => {
  const received: string[] = [];
  let isUp = true;
  const server = http.createServer(async (request, response) => {
    const { message } = JSON.parse(await text(request));
    if (isUp) received.push(message);
    response.writeHead(isUp ? 200 : 503).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const app = await startApp();
  const { page } = app;
  const getButton = (name: string) => page.getByRole('button', { name, exact: true });

  await goToRoute(page, '/sources?tab=forwarding');
  await page.getByRole('combobox', { name: 'Transport' }).click();
  await page.getByRole('option', { name: 'Webhook' }).click();
  await page.getByLabel('Address').fill(`http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`);
  await getButton('Send a test message').click();
  await expect(page.getByText('A test message was sent')).toBeVisible();
  await getButton('Start forwarding').click();
  await expect(page.getByText('Up to date')).toBeVisible();

  isUp = false;
  const capture = saveCapture(directory, 'day.pcap', [
    createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.9', 51820]),
  ]);
  await app.chooseFiles([capture], () => getButton('Import files').click());
  await expect(page.getByText('it answered 503')).toBeVisible();
  await expectAccessible(page);
  isUp = true;
  await expect(page.getByText('Up to date')).toBeVisible();
  expect(received).toEqual(['Test message from Nightjar', 'WireGuard on 10.0.0.1']);
  server.close();
});
