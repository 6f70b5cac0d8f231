import path from 'node:path';
import { app } from 'electron';
import { APP_ROOT, getDefaultWorkspaceDirectory } from '../../platform/paths.ts';
import { declareScheme, serveApp } from './app-scheme.ts';
import { Desktop } from './desktop.ts';
import { appendToLogFile } from './log.ts';
import { readPreferences } from './preferences.ts';

/** In an unpackaged app, `argv` also contains the app's own directory. */
function getFileArguments(argv: string[], workingDirectory: string): string[] {
  const named = argv.slice(1).filter((argument) => !argument.startsWith('-'));
  const paths = named.map((argument) => path.resolve(workingDirectory, argument));
  return process.defaultApp ? paths.slice(paths.indexOf(APP_ROOT) + 1) : paths;
}

function startApp(): void {
  declareScheme();
  const started = app.whenReady().then(() => {
    appendToLogFile(`Nightjar ${app.getVersion()} on Electron ${process.versions.electron}`);
    serveApp();
    const desktop = new Desktop(
      process.env.NIGHTJAR_WORKSPACE ?? readPreferences().workspace ?? getDefaultWorkspaceDirectory(),
    );
    void desktop.openFiles(getFileArguments(process.argv, process.cwd()));
    app.once('will-quit', (event) => {
      event.preventDefault();
      void desktop.close().then(() => app.exit());
    });
    return desktop;
  });
  app.on('second-instance', (_, argv, workingDirectory) => {
    void started.then((desktop) => {
      desktop.raise();
      return desktop.openFiles(getFileArguments(argv, workingDirectory));
    });
  });
  app.on('open-file', (event, file) => {
    event.preventDefault();
    void started.then((desktop) => desktop.openFiles([file]));
  });
}

if (app.requestSingleInstanceLock()) startApp();
else app.quit();
