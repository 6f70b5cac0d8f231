import type { Command } from 'commander';
import { addFeed } from '../../../features/feeds/repository.ts';
import { withWorkspace } from '../../../storage/workspace.ts';
import { createInterruptSignal } from '../interruption.ts';
import { addReadOptions, type ReadFlags, resolveReadOptions } from '../options/reading.ts';
import { addRelayLists, createRelaysOption } from '../options/relays.ts';
import { addRetentionOptions, type RetentionFlags, setRetention } from '../options/retention.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printToStderr } from '../output/terminal.ts';
import { runFeedWithOutput } from '../run-feed.ts';

interface Options extends ReadFlags, RetentionFlags {
  workspace: string;
  relays?: string[];
  once?: boolean;
}

function runWatch(directory: string, options: Options): Promise<void> {
  const signal = createInterruptSignal();
  return withWorkspace(options.workspace, async (workspace) => {
    await addRelayLists(workspace, options.relays, signal);
    const { id, target } = addFeed(workspace, 'folder', directory, await resolveReadOptions(options));
    setRetention(workspace, options);
    const onReady = (): unknown => options.once ?? printToStderr(`Watching ${target} as source ${id}. Ctrl+C stops.`);
    await runFeedWithOutput(workspace, id, { signal, once: options.once, onReady });
  });
}

export function registerCommand(program: Command): void {
  addRetentionOptions(addReadOptions(program.command('watch')))
    .description("keep importing a folder's captures and logs as they appear, grow and rotate")
    .argument('<dir>', 'the folder')
    .addOption(createWorkspaceOption())
    .addOption(createRelaysOption())
    .option('--once', 'read what is new, and stop')
    .action(runWatch);
}
