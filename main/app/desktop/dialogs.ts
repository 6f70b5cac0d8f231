import path from 'node:path';
import { type BrowserWindow, dialog, type OpenDialogOptions } from 'electron';
import type { FileRequest } from './messages.ts';
import { readPreferences, savePreferences } from './preferences.ts';

/** Electron opens every dialog in Downloads unless it is given a `defaultPath`. */
function rememberDirectory(chosenPath: string | undefined): void {
  if (chosenPath) savePreferences({ dialogDirectory: path.dirname(chosenPath) });
}

export async function chooseFiles(
  window: BrowserWindow,
  { title, multiple, folder: directory }: FileRequest,
): Promise<string[]> {
  const properties: OpenDialogOptions['properties'] = directory ? ['openDirectory', 'createDirectory'] : ['openFile'];
  if (multiple) properties.push('multiSelections');
  const defaultPath = readPreferences().dialogDirectory;
  const { filePaths } = await dialog.showOpenDialog(window, { title, properties, defaultPath });
  rememberDirectory(filePaths.at(0));
  return filePaths;
}

export async function chooseSavePath(window: BrowserWindow, name: string): Promise<string | null> {
  const { filePath } = await dialog.showSaveDialog(window, {
    defaultPath: path.join(readPreferences().dialogDirectory ?? '', name),
    properties: ['showOverwriteConfirmation'],
  });
  rememberDirectory(filePath);
  return filePath || null;
}

/** Says why a workspace cannot be opened, and resolves to whether the user wants to choose another. */
export async function offerAnotherWorkspace(window: BrowserWindow, errorMessage: string): Promise<boolean> {
  const buttons = ['Open another workspace…', 'Quit'];
  const message = 'This workspace cannot be opened';
  const { response } = await dialog.showMessageBox(window, {
    type: 'error',
    message,
    detail: errorMessage,
    buttons,
    cancelId: 1,
  });
  return response === 0;
}
