import fs from 'node:fs';
import path from 'node:path';
import { app, type Rectangle } from 'electron';
import { z } from 'zod';
import { decodeJson, defineRecord, encodeJson } from '../../shared/stored-schema.ts';
import { appendToLogFile } from './log.ts';

export interface Preferences {
  workspace?: string;
  /** Where the last file dialog ended. */
  dialogDirectory?: string;
  bounds?: Rectangle;
  isMaximized?: boolean;
}

const preferencesSchema = defineRecord<Preferences>({
  workspace: ['workspace', z.string().optional()],
  dialogDirectory: ['dialogDirectory', z.string().optional()],
  bounds: ['bounds', z.custom<Rectangle>().optional()],
  isMaximized: ['isMaximized', z.boolean().optional()],
});

const getPreferencesPath = (): string => path.join(app.getPath('userData'), 'desktop.json');

export function readPreferences(): Preferences {
  try {
    return decodeJson(preferencesSchema, fs.readFileSync(getPreferencesPath(), 'utf8'));
  } catch {
    return {};
  }
}

export function savePreferences(change: Preferences): void {
  try {
    fs.writeFileSync(getPreferencesPath(), encodeJson(preferencesSchema, { ...readPreferences(), ...change }));
  } catch (error) {
    appendToLogFile(`The window's preferences were not saved: ${error}`);
  }
}
