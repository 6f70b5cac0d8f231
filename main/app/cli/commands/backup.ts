import type { Command } from 'commander';
import { saveBackup } from '../../../features/backup/backup-jobs.ts';
import { withExistingWorkspace } from '../existing-workspace.ts';
import { createInterruptSignal } from '../interruption.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printLine, printWarning } from '../output/terminal.ts';

export function registerCommand(program: Command): void {
  program
    .command('backup')
    .description('copy a whole workspace to one zip file, even while it is in use')
    .argument('<file>', 'the zip file to write')
    .addOption(createWorkspaceOption())
    .action(async (file: string, { workspace }: { workspace: string }) => {
      const { summary } = await withExistingWorkspace(workspace, (opened) =>
        saveBackup(opened, file, { signal: createInterruptSignal(), onWarning: printWarning }),
      );
      await printLine(summary);
    });
}
