import fs from 'node:fs';
import path from 'node:path';
import { runNightjar } from '../support/command.ts';
import { createEveEvent, createEveFlow, formatJsonLog } from '../support/traffic/logs.ts';
import { expect, expectAccessible, getPanel, goToRoute, test } from './fixture.ts';

test('an analyst finds a flow by one of its requests, and reads its events', async ({
  startApp,
  directory,
  workspace,
}) => {
  const counts = { packets: 5, bytes: 900 };
  const flow = {
    start: 1.7e9,
    duration: 9,
    src: '10.0.0.5',
    sport: 40_000,
    dst: '198.51.100.7',
    dport: 80,
    sent: counts,
    received: counts,
  };
  const requests = Array.from({ length: 12 }, (_, index) => ({
    ...createEveEvent(flow, 0, 'http'),
    http: {
      hostname: 'a.example',
      url: `/page-${index}/${'x'.repeat(40 * index)}`,
      http_method: 'GET',
      status: 200,
      http_user_agent: 'curl/8.9',
    },
  }));
  const alert = {
    ...createEveEvent(flow, 0, 'alert'),
    alert: { signature: 'ET POLICY curl', signature_id: 2_013_028, severity: 2 },
  };
  const log = path.join(directory, 'eve.json');
  fs.writeFileSync(log, formatJsonLog([...requests, alert, createEveFlow(flow)]));
  expect(runNightjar(['import', log, '--workspace', workspace]).status).toBe(0);

  const { page } = await startApp();
  await goToRoute(page, '/hunt?q=http_uri:*page-11*');
  await page
    .getByRole('table', { name: 'Flows' })
    .locator('tbody tr')
    .first()
    .click({ position: { x: 2, y: 2 } });
  const events = getPanel(page, 'Events').getByRole('listitem');
  await expect(events).toHaveCount(10);
  await expect(events.first()).toContainText('ET POLICY curl');
  await page.getByRole('button', { name: 'Show all events' }).click();
  await expect(events).toHaveCount(13);
  await expectAccessible(page);
});
