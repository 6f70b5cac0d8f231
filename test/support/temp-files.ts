import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** Creates an empty directory that is deleted when the current test finishes. */
export function scratchDirectory() {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'nightjar-test-'));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function writeTempFile(name: string, content: string | Uint8Array) {
  const file = path.join(scratchDirectory(), name);
  fs.writeFileSync(file, content);
  return file;
}
