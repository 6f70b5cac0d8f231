import { once } from 'node:events';
import type { Command } from 'commander';
import { openWorkspace } from '../../../storage/workspace.ts';
import { Service } from '../../service.ts';
import { nodePlatform } from '../node-platform.ts';
import { createIntegerParser } from '../options/values.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printToStderr, writeStdout } from '../output/terminal.ts';
import { startServer } from '../server/server.ts';

async function runServe(options: { workspace: string; port: number }): Promise<void> {
  await using service = new Service(openWorkspace(options.workspace), nodePlatform);
  const server = await startServer(service, options.port);
  printToStderr(`Serving the workspace ${options.workspace}. Open this address in a browser; Ctrl+C stops.`);
  await writeStdout(`${server.address}\n`);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await server.close();
}

export function registerCommand(program: Command): void {
  program
    .command('serve')
    .description('serve the app to a browser, on loopback')
    .addOption(createWorkspaceOption())
    .option('--port <number>', 'the port; 0 takes any free one', createIntegerParser(0, 65_535), 0)
    .action(runServe);
}
