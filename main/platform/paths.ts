import path from 'node:path';
import { fileURLToPath } from 'node:url';
import envPaths from 'env-paths';

const modulePath = fileURLToPath(import.meta.url);

/** The installation directory. This module runs from `main/platform` or `out/main`, both two levels below it. */
export const APP_ROOT: string = path.resolve(modulePath, '../../..');

/** The runnable file of the process or worker thread whose source is `main/<name>.entry.ts`. Base names are unique. */
export function getEntryPath(name: string): string {
  return modulePath.endsWith('.ts')
    ? path.join(APP_ROOT, 'main', `${name}.entry.ts`)
    : path.join(APP_ROOT, 'out/main', `${path.basename(name)}.cjs`);
}

export function getResourcePath(name: string): string {
  return path.join(APP_ROOT, 'resources', name);
}

export const RENDERER_DIRECTORY: string = path.join(APP_ROOT, 'out/renderer');

/** The workspace of the window and the command line, unless the user names another. */
export function getDefaultWorkspaceDirectory(): string {
  return path.join(envPaths('nightjar', { suffix: '' }).data, 'workspace');
}
