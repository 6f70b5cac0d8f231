import { spawnSync } from 'node:child_process';
import { APP_ROOT, getEntryPath } from '../../platform/paths.ts';
import { findUsableElectron } from './electron-binary.ts';
import { printToStderr } from './output/terminal.ts';

// `npm start`: the desktop app where Electron can run, and otherwise the same app in a browser.

const STARTUP_MS = 10_000;

function tryRunDesktop(): boolean {
  const electron = findUsableElectron();
  if (!electron) return false;
  const started = Date.now();
  const { status, signal } = spawnSync(electron, [APP_ROOT], { stdio: 'inherit' });
  return status === 0 || signal === 'SIGINT' || Date.now() - started > STARTUP_MS;
}

if (!tryRunDesktop()) {
  printToStderr(
    'Electron cannot run here (it needs its binary and a display), so Nightjar opens in a browser instead.',
  );
  process.argv.splice(2, 0, 'serve');
  void import(getEntryPath('app/cli/nightjar'));
}
