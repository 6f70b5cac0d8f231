import type { Command } from 'commander';
import { deliverNow } from '../../../features/forwarding/forwarder.ts';
import { importFiles } from '../../../features/sources/import-files.ts';
import type { ImportOutcome } from '../../../features/sources/import-outcome.ts';
import { describeOverlap } from '../../../shared/flows/ingest-stats.ts';
import { formatCount } from '../../../shared/format/format.ts';
import { withWorkspace } from '../../../storage/workspace.ts';
import { createInterruptSignal } from '../interruption.ts';
import { addReadOptions, type ReadFlags, resolveReadOptions } from '../options/reading.ts';
import { addRelayLists, createRelaysOption } from '../options/relays.ts';
import { addRetentionOptions, type RetentionFlags, setRetention } from '../options/retention.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { appendOptionHint } from '../output/error-hints.ts';
import { printIgnoredFile, printIngestStats } from '../output/ingest-stats.ts';
import { printLine, printToStderr } from '../output/terminal.ts';

interface Options extends ReadFlags, RetentionFlags {
  workspace: string;
  relays?: string[];
  replace?: boolean;
  sensor?: string;
}

function printOutcome(outcome: ImportOutcome): void {
  const printStatus = (text: string): void => void printLine(`${outcome.name}: ${text}`);
  if (outcome.state === 'ignored') printIgnoredFile(outcome.name, outcome.cause, outcome.code);
  if (outcome.state === 'known') printStatus(`already imported as source ${outcome.sourceId} (${outcome.knownAs})`);
  if (outcome.state !== 'imported') return;
  printIngestStats(outcome.name, outcome.ingestStats);
  const [flagged, flows] = [outcome.flagged, outcome.ingestStats.flows].map(formatCount);
  printStatus(`imported as source ${outcome.sourceId}; flows: ${flows}, flagged: ${flagged}`);
  const overlap = describeOverlap(outcome.ingestStats);
  if (overlap) printStatus(overlap);
}

function runImport(
  paths: string[],
  { workspace: directory, relays, replace, sensor, ...flags }: Options,
): Promise<void> {
  const signal = createInterruptSignal();
  return withWorkspace(directory, async (workspace) => {
    await addRelayLists(workspace, relays, signal);
    setRetention(workspace, flags);
    const options = { ...(await resolveReadOptions(flags)), replace, sensor: sensor?.trim(), signal };
    const files = paths.filter((path) => path !== '-');
    const outcomes =
      files.length > 0 ? await importFiles(workspace, files, { ...options, onOutcome: printOutcome }) : [];
    if (files.length < paths.length) {
      const { importStandardInput } = await import('../import-stream.ts');
      const piped = await importStandardInput(workspace, options);
      piped.forEach(printOutcome);
      outcomes.push(...piped);
    }
    await deliverNow(workspace, printToStderr, signal);
    const failures = outcomes.flatMap((outcome) =>
      outcome.state === 'failed' ? appendOptionHint(outcome.cause, outcome.code) : [],
    );
    if (failures.length > 0) throw new Error(failures.join('; '));
  });
}

export function registerCommand(program: Command): void {
  addRetentionOptions(addReadOptions(program.command('import')))
    .description('store and score flows in a workspace, and raise alerts')
    .argument('<file...>', 'captures, flow tables, logs, archives or folders; - is standard input')
    .addOption(createWorkspaceOption())
    .addOption(createRelaysOption())
    .option('--sensor <name>', 'the sensor or site that the files come from, which keeps equal addresses apart')
    .option('--replace', 'read a file again in place of its earlier import; decisions on its alerts stay')
    .action(runImport);
}
