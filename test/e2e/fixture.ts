import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page, test as base } from '@playwright/test';
import { launchApp, type RunningApp } from './launch-app.ts';

export { expect };

interface Fixtures {
  /** An empty directory for the test's files. */
  directory: string;
  workspace: string;
  /** Starts the app on `workspace`, closing any previous instance. An uncaught page error fails the test. */
  startApp: () => Promise<RunningApp>;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern
  directory: async ({}, use) => {
    const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-e2e-'));
    process.env.NIGHTJAR_SECRETS = path.join(directory, 'secrets');
    await use(directory);
    fs.rmSync(directory, { recursive: true, force: true });
  },
  workspace: ({ directory }, use) => use(path.join(directory, 'workspace')),
  startApp: async ({ workspace }, use, testInfo) => {
    const errors: Error[] = [];
    let app: RunningApp | undefined;
    await use(async () => {
      await app?.close();
      app = await launchApp(workspace);
      app.page.on('pageerror', (error) => errors.push(error));
      return app;
    });
    if (testInfo.status !== testInfo.expectedStatus)
      await app?.page.screenshot({ path: testInfo.outputPath('failure.png') });
    await app?.close();
    expect(errors).toEqual([]);
  },
});

export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  expect.soft(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}

export async function goToRoute(page: Page, route: string) {
  await page.evaluate((hash) => (location.hash = hash), route);
}

export const getPanel = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
