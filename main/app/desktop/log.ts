import fs from 'node:fs';
import path from 'node:path';
import { app } from 'electron';

const MAX_LOG_BYTES = 2_000_000;

export function getLogPath(): string {
  return path.join(app.getPath('logs'), 'nightjar.log');
}

/** The text is JSON-quoted, to prevent log injection. */
export function appendToLogFile(text: string): void {
  const file = getLogPath();
  const isFull = (fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
  const line = `${new Date().toISOString()} ${JSON.stringify(text)}\n`;
  // A log that cannot be written, as on a full disk, must not take the app down.
  fs.writeFile(file, line, { flag: isFull ? 'w' : 'a', mode: 0o600 }, () => {});
}
