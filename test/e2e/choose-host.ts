import { execFileSync } from 'node:child_process';
import { chromium } from '@playwright/test';
import { findChromium } from '../../main/app/cli/chromium.ts';
import { findUsableElectron } from '../../main/app/cli/electron-binary.ts';

function installChromium() {
  execFileSync(process.execPath, ['node_modules/playwright/cli.js', 'install', 'chromium'], { stdio: 'inherit' });
  return chromium.executablePath();
}

/** Selects Electron, else a Chromium on PATH, else a newly installed Chromium. NIGHTJAR_HOST forces a host. */
export default function chooseHost() {
  const requestedHost = process.env.NIGHTJAR_HOST;
  const electron = requestedHost === 'browser' ? undefined : findUsableElectron();
  if (requestedHost === 'electron' && !electron) throw new Error('Electron needs its binary and a display');
  if (electron) process.env.NIGHTJAR_ELECTRON = electron;
  else process.env.NIGHTJAR_CHROMIUM = findChromium() ?? installChromium();
  console.log(`End-to-end tests run in ${electron ?? process.env.NIGHTJAR_CHROMIUM}`);
}
