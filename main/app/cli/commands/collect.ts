import type { Command } from 'commander';
import { addFeed } from '../../../features/feeds/repository.ts';
import { parseEndpoint } from '../../../ingest/live/endpoint.ts';
import { withWorkspace } from '../../../storage/workspace.ts';
import { createInterruptSignal } from '../interruption.ts';
import { addRelayLists, createRelaysOption } from '../options/relays.ts';
import { addRetentionOptions, type RetentionFlags, setRetention } from '../options/retention.ts';
import { parseOrThrowUsageError } from '../options/values.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printToStderr } from '../output/terminal.ts';
import { runFeedWithOutput } from '../run-feed.ts';

function runCollect(
  endpoint: string,
  options: RetentionFlags & { workspace: string; relays?: string[] },
): Promise<void> {
  const signal = createInterruptSignal();
  return withWorkspace(options.workspace, async (workspace) => {
    await addRelayLists(workspace, options.relays, signal);
    const { id } = addFeed(workspace, 'collector', endpoint);
    setRetention(workspace, options);
    const onReady = (): void => printToStderr(`Collecting on UDP ${endpoint} as source ${id}. Ctrl+C stops.`);
    await runFeedWithOutput(workspace, id, { signal, onReady });
  });
}

export function registerCommand(program: Command): void {
  addRetentionOptions(program.command('collect'))
    .description('receive NetFlow v5, v9 and IPFIX over UDP')
    .argument('<address:port>', 'where to listen, such as 127.0.0.1:2055', (text) =>
      parseOrThrowUsageError(() => parseEndpoint(text).text),
    )
    .addOption(createWorkspaceOption())
    .addOption(createRelaysOption())
    .action(runCollect);
}
