import type { Command } from 'commander';
import { runRestore } from '../../../features/backup/backup-jobs.ts';
import { createInterruptSignal } from '../interruption.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printLine } from '../output/terminal.ts';

export function registerCommand(program: Command): void {
  program
    .command('restore')
    .description('make a workspace from a backup, in a new or empty folder')
    .argument('<file>', 'a zip file from nightjar backup')
    .addOption(createWorkspaceOption())
    .action(async (file: string, { workspace }: { workspace: string }) => {
      await runRestore({ workspace, file }, { signal: createInterruptSignal() });
      await printLine(`Restored to ${workspace}`);
    });
}
