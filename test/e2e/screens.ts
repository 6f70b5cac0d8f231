// Takes the screenshots for the manual, using the sample capture.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { APP_ROOT, getResourcePath } from '../../main/platform/paths.ts';
import { runNightjar } from '../support/command.ts';
import chooseHost from './choose-host.ts';
import { launchApp } from './launch-app.ts';

/** Time for queries, the first job result and chart rendering to finish. */
const RENDER_DELAY_MS = 3000;
const SCREENS = {
  overview: ['/overview', 'light'],
  triage: ['/triage', 'dark'],
  hunt: ['/hunt', 'dark'],
  label: ['/label', 'light'],
  case: ['/cases/1', 'light'],
} as const;

const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-screens-'));
const workspace = path.join(directory, 'workspace');
for (const command of [
  ['import', getResourcePath('sample/office.pcap.gz')],
  ['case', 'create', '--title', 'Tor from a workstation', '--query', 'verdict:tor'],
  ['case', 'note', '1', 'The host has **no approved use** of Tor. Its owner is still to be confirmed.'],
]) {
  const { status, stderr } = runNightjar([...command, '--workspace', workspace]);
  if (status !== 0) throw new Error(stderr);
}
chooseHost();
const { page, close } = await launchApp(workspace);
await page.setViewportSize({ width: 1440, height: 860 });
await page.getByRole('navigation', { name: 'Screens' }).waitFor();
for (const [name, [route, colorScheme]] of Object.entries(SCREENS)) {
  await page.emulateMedia({ colorScheme });
  await page.evaluate((hash) => (location.hash = hash), route);
  await page.waitForTimeout(RENDER_DELAY_MS);
  await page.screenshot({ path: path.join(APP_ROOT, `docs/screens/${name}.png`) });
}
await close();
fs.rmSync(directory, { recursive: true });
