import { spawnSync } from 'node:child_process';
import { APP_ROOT } from '../../platform/paths.ts';

const DOWNLOAD_TIMEOUT_MS = 180_000;

/** Electron's binary, where there is a display and it starts. Electron's own package fetches it on first use. */
export function findUsableElectron(): string | undefined {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  const options = { cwd: APP_ROOT, encoding: 'utf8', timeout: DOWNLOAD_TIMEOUT_MS } as const;
  const located = spawnSync(process.execPath, ['--print', 'require("electron")'], options);
  const binary = located.status === 0 ? located.stdout.trimEnd().split('\n').at(-1) : undefined;
  return binary && spawnSync(binary, ['--version'], options).error === undefined ? binary : undefined;
}
