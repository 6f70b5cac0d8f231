import { createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, test } from './fixture.ts';

test('a capture dropped on the window is imported', async ({ startApp, directory }) => {
  const { page } = await startApp();
  const electron = /Electron\/(\d+)/.exec(await page.evaluate(() => navigator.userAgent));
  test.skip(Number(electron?.[1]) < 32, 'Older Electron has no webUtils to give a dropped file its path');
  await expect(page.getByRole('button', { name: 'Open the sample' })).toBeVisible();

  const files = [
    saveCapture(directory, 'dropped.pcap', [createWireGuardFlow(['10.0.0.1', 40_000], ['203.0.113.1', 51820])]),
  ];
  const cdpSession = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'dragOver', 'drop'] as const) {
    await cdpSession.send('Input.dispatchDragEvent', {
      type,
      x: 600,
      y: 400,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
  await expect(page.getByText('1 of 1 flow flagged')).toBeVisible();
});
