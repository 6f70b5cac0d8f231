import dgram from 'node:dgram';
import fs from 'node:fs';
import path from 'node:path';
import { runNightjar } from '../support/command.ts';
import { createEveEvent, formatJsonLog } from '../support/traffic/logs.ts';
import { decodeHex, encodePcap } from '../support/traffic/packets.ts';
import { createWireGuardFlow } from '../support/traffic/tunnels.ts';
import { findFreeUdpPort } from '../support/udp-port.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

test('a watched directory raises alerts, notifies about high-severity ones, and resumes after a restart', async ({
  startApp,
  directory,
  workspace,
}) => {
  const logDirectory = path.join(directory, 'logs');
  fs.mkdirSync(logDirectory);
  const createTunnelCapture = (host: number) =>
    encodePcap(createWireGuardFlow([`10.0.0.${host}`, 40_000], ['203.0.113.1', 51_820]));
  let { page } = await startApp();
  await goToRoute(page, '/sources?tab=feeds');
  await page.getByRole('button', { name: 'Watch a folder…' }).click();
  await page.getByRole('textbox', { name: /^Folder/ }).fill(logDirectory);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('cell', { name: 'Watching' })).toBeVisible();
  await expect(page.getByRole('dialog')).toBeHidden();
  await expectAccessible(page);

  // Desktop notifications cannot be read back, so the test spies on the Notification constructor.
  const notificationsHandle = await page.evaluateHandle(() => {
    const notifications: string[] = [];
    Notification.requestPermission = async () => 'granted';
    window.Notification = new Proxy(Notification, {
      construct: (target, [title, options]) => (
        notifications.push(`${title}: ${options.body}`),
        new target(title, options)
      ),
    });
    return notifications;
  });
  await goToRoute(page, '/triage');
  fs.writeFileSync(path.join(logDirectory, 'first.pcap'), createTunnelCapture(1));
  await expect(page.getByText('10.0.0.1').first()).toBeVisible();
  const counts = { packets: 1, bytes: 60 };
  const flow = {
    start: 1.7e9,
    duration: 1,
    src: '10.0.0.2',
    sport: 4000,
    dst: '203.0.113.2',
    dport: 443,
    sent: counts,
    received: counts,
  };
  const alert = { signature: 'ET TOR Known Tor Relay/Router (Not Exit) Node Traffic group 7' };
  const hello = {
    sni: 'www.p6uxq2nb.com',
    subject: 'CN=www.4kq3xjw7.net',
    issuerdn: 'CN=www.mz7c2vqe5.com',
    version: 'TLS 1.2',
  };
  fs.writeFileSync(
    path.join(logDirectory, 'eve.json'),
    formatJsonLog([{ ...createEveEvent(flow, 0, 'alert'), alert, tls: hello }]),
  );
  await expect.poll(() => notificationsHandle.jsonValue()).toEqual(['High severity alert: Tor on 10.0.0.2']);
  runNightjar(['import', '-', '--workspace', workspace], { input: createTunnelCapture(3) });
  await expect(page.getByText('10.0.0.3').first()).toBeVisible();

  ({ page } = await startApp());
  fs.writeFileSync(path.join(logDirectory, 'second.pcap'), createTunnelCapture(4));
  await goToRoute(page, '/sources?tab=feeds');
  const row = page.getByRole('row').filter({ hasText: logDirectory }).first();
  await expect(row.getByRole('link')).toHaveText(['3', '3']);
  await row.getByRole('button', { name: /^Stop/ }).click();
  await expect(row).toContainText('Stopped');
});

test('the collector reports a port that is in use, and starts listening once it is free', async ({ startApp }) => {
  const port = await findFreeUdpPort();
  const blockingSocket = dgram.createSocket('udp4').bind(port, '127.0.0.1').unref();
  const { page } = await startApp();
  await goToRoute(page, '/sources?tab=feeds');
  await page.getByRole('button', { name: 'Collect NetFlow…' }).click();
  await page.getByRole('textbox', { name: 'Address and port' }).fill(`127.0.0.1:${port}`);
  await page.keyboard.press('Enter');
  await expect(page.getByText('another program is using that port')).toBeVisible();
  blockingSocket.close();
  await expect(page.getByRole('cell', { name: 'Listening' })).toBeVisible();
  const header = '0005 0001 00001000 66322e40 00000000 00000001 00000000';
  const record =
    '0a000001 c0000201 00000000 00000000 00000005 00000200 00000100 00000200 c350 01bb 001a0600 00000000 00000000';
  const exporter = dgram.createSocket('udp4');
  exporter.send(decodeHex(header + record), port, '127.0.0.1', () => exporter.close());
  await expect(page.getByRole('row').filter({ hasText: 'NetFlow v5' }).getByRole('link')).toHaveText('1');
  await page.getByRole('button', { name: 'Change retention…' }).click();
  await page.getByRole('spinbutton', { name: 'Days to keep flows' }).fill('30');
  await page.keyboard.press('Enter');
  await expect(page.getByText('are kept for 30 days')).toBeVisible();
});

test('a collapsed feed shows its count of unread files, and a click on its path expands it', async ({
  startApp,
  directory,
  workspace,
}) => {
  const tableDirectory = path.join(directory, 'tables');
  const emptyDirectory = path.join(directory, 'empty');
  for (const feedDirectory of [tableDirectory, emptyDirectory]) fs.mkdirSync(feedDirectory);
  fs.writeFileSync(path.join(tableDirectory, 'rooms.csv'), 'room,floor\nA,1\nB,2\n');
  for (const feedDirectory of [tableDirectory, emptyDirectory])
    runNightjar(['watch', feedDirectory, '--once', '--workspace', workspace]);
  const { page } = await startApp();
  await goToRoute(page, '/sources?tab=feeds');
  await expect(page.getByRole('row').filter({ hasText: tableDirectory })).toContainText('1 unread file');
  await expect(page.getByText('1 file not being read')).toBeHidden();
  await expectAccessible(page);
  await page.getByText(tableDirectory, { exact: true }).click();
  await expect(page.getByText('1 file not being read')).toBeVisible();
});
