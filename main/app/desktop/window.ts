import path from 'node:path';
import { BrowserWindow, nativeTheme, type Rectangle, screen } from 'electron';
import { APP_ROOT, getResourcePath } from '../../platform/paths.ts';
import { APP_URL } from './app-scheme.ts';
import { appendToLogFile } from './log.ts';
import { readPreferences, savePreferences } from './preferences.ts';

function isOnADisplay(bounds: Rectangle): boolean {
  const { x, y, width, height } = screen.getDisplayMatching(bounds).workArea;
  return bounds.x < x + width && bounds.x + bounds.width > x && bounds.y < y + height && bounds.y + bounds.height > y;
}

export function openWindow(): BrowserWindow {
  const { bounds, isMaximized } = readPreferences();
  const window = new BrowserWindow({
    ...(bounds && isOnADisplay(bounds) ? bounds : { width: 1440, height: 900 }),
    minWidth: 1024,
    minHeight: 640,
    title: 'Nightjar',
    icon: getResourcePath('icons/icon.png'),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#0e1116' : '#f6f7f9',
    webPreferences: {
      preload: path.join(APP_ROOT, 'out/preload/bridge.cjs'),
      sandbox: true,
      contextIsolation: true,
      spellcheck: false,
    },
  });
  if (isMaximized) window.maximize();
  window.on('close', () => savePreferences({ bounds: window.getNormalBounds(), isMaximized: window.isMaximized() }));

  const page = window.webContents;
  page.setWindowOpenHandler(() => ({ action: 'deny' }));
  page.on('will-navigate', (event, url) => url.split('#')[0] === APP_URL || event.preventDefault());
  page.on('render-process-gone', (_, { reason }) => {
    appendToLogFile(`The page's process ended: ${reason}`);
    if (reason !== 'launch-failed' && reason !== 'clean-exit') page.reload();
  });
  void window.loadURL(APP_URL);
  return window;
}
