import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { attachIndices, detachIndices, PERIOD_HOURS } from '../../../features/cluster/attach-indices.ts';
import { withCluster } from '../../../features/cluster/attached-reader.ts';
import { connectCluster, disconnectCluster } from '../../../features/cluster/connect.ts';
import { loadSource } from '../../../features/cluster/load-source.ts';
import type { Partition } from '../../../features/cluster/partitions.ts';
import { scorePartition, type WorkerOptions } from '../../../features/cluster/score-partition.ts';
import { syncAlerts } from '../../../features/cluster/sync-alerts.ts';
import { computeScoringKey, loadScoringConfig } from '../../../features/scoring/scoring-config.ts';
import { expandSources } from '../../../ingest/sources.ts';
import { formatCount, pluralize } from '../../../shared/format/format.ts';
import type { Cluster } from '../../../storage/opensearch/cluster.ts';
import { ClusterError } from '../../../storage/opensearch/errors.ts';
import { readScoringProgress } from '../../../storage/opensearch/progress.ts';
import { withWorkspace, type Workspace } from '../../../storage/workspace.ts';
import {
  addConnectionOptions,
  type ClusterFlags,
  createShardsOption,
  parseConnectionFlags,
  parseCount,
  parseDay,
  parsePart,
} from '../options/cluster.ts';
import { addReadOptions, type ReadFlags, resolveReadOptions } from '../options/reading.ts';
import { createFormatOption } from '../options/values.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { formatCliError } from '../output/error-hints.ts';
import { printIgnoredFile, printIngestStats } from '../output/ingest-stats.ts';
import { formatJsonLines, formatTextTable, printLine, printToStderr, writeStdout } from '../output/terminal.ts';

function runWithCluster(
  flags: ClusterFlags,
  callback: (cluster: Cluster, workspace: Workspace) => Promise<void>,
): Promise<void> {
  const connection = parseConnectionFlags(flags);
  return withWorkspace(flags.workspace, (workspace) =>
    withCluster(workspace, connection, (cluster) => callback(cluster, workspace)),
  );
}

async function runConnect(flags: ClusterFlags & { passwordStdin?: boolean }, command: Command): Promise<void> {
  const connection = parseConnectionFlags(flags) ?? command.error("error: required option '--url <url>' not specified");
  const password = flags.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
  await withWorkspace(flags.workspace, async (workspace) =>
    printLine((await connectCluster(workspace, connection, password)).summary),
  );
}

function runLoad(paths: string[], flags: ClusterFlags & ReadFlags & { shards: number }): Promise<void> {
  return runWithCluster(flags, async (cluster) => {
    const options = { ...(await resolveReadOptions(flags)), shards: flags.shards };
    const failures: string[] = [];
    for await (const file of expandSources(paths, { ...options, onIgnored: printIgnoredFile })) {
      try {
        const { source, ingestStats, addedCount } = await loadSource(cluster, file, options);
        printIngestStats(file.name, ingestStats);
        await printLine(
          `${file.name}: source ${source.id}; flows: ${formatCount(ingestStats.flows)}, added: ${formatCount(addedCount)}`,
        );
      } catch (error) {
        if (error instanceof ClusterError) throw error;
        failures.push(formatCliError(error));
      }
    }
    if (failures.length > 0) throw new Error(failures.join('; '));
  });
}

function runScore({ part, every, ...flags }: ClusterFlags & { part: Partition; every?: number }): Promise<void> {
  const warned = new Set<string>();
  const reporting: Pick<WorkerOptions, 'onCheckpoint' | 'onWarning'> = {
    onCheckpoint: ({ name }, { flowCount, flaggedCount, isDone }) =>
      printToStderr(
        `${name}: ${isDone ? 'done' : 'checkpoint'} at ${pluralize(flowCount, 'flow')}, ${formatCount(flaggedCount)} flagged`,
      ),
    onWarning: (warning) => warned.has(warning) || (warned.add(warning) && printToStderr(warning)),
  };
  return runWithCluster(flags, async (cluster, workspace) => {
    for (; ; await sleep(Number(every) * 1000)) {
      const started = performance.now();
      const scoring = await loadScoringConfig(workspace);
      const flows = await scorePartition(cluster, { ...part, scoring, ...reporting });
      const seconds = ((performance.now() - started) / 1000).toFixed(1);
      await printLine(`Part ${part.part}/${part.partCount}: scored ${pluralize(flows, 'flow')} in ${seconds} s`);
      if (!every) return;
    }
  });
}

function runStatus(flags: ClusterFlags & { format: string }): Promise<void> {
  return runWithCluster(flags, async (cluster, { db }) => {
    const key = computeScoringKey(db);
    const rows = (await readScoringProgress(cluster)).map(
      ({ source, state, scoredCount, flaggedCount, pendingParts, scoredWith }) => ({
        ...{
          source: source.id,
          name: source.name,
          state,
          flows: source.ingestStats?.flows ?? null,
          scored: scoredCount,
          flagged: flaggedCount,
        },
        ...{
          waiting_for: pendingParts.join(' ') || null,
          settings: scoredWith && (scoredWith === key ? 'same' : 'other'),
        },
      }),
    );
    if (flags.format === 'json') return writeStdout(formatJsonLines(rows));
    await writeStdout(
      rows.length > 0
        ? formatTextTable(Object.keys(rows[0]), rows.map(Object.values))
        : 'Nothing is loaded or scored.\n',
    );
  });
}

function runAttach(
  pattern: string,
  flags: ClusterFlags & { hours: string; shards: number; since?: number },
): Promise<void> {
  return runWithCluster(flags, async (cluster) => {
    const { shards, since } = flags;
    const { indexCount, documentCount, unusableCount } = await attachIndices(cluster, {
      pattern,
      hours: Number(flags.hours),
      shards,
      since,
    });
    if (unusableCount > 0)
      printToStderr(
        `${pattern}: ${pluralize(unusableCount, 'document')} without a time or two addresses will be left out`,
      );
    await printLine(`Attached ${pattern}; indices: ${indexCount}, documents: ${formatCount(documentCount)}`);
  });
}

export function registerCommand(program: Command): void {
  const group = program.command('cluster').description('keep and score flows in OpenSearch');
  const addSubcommand = (name: string, description: string): Command =>
    addConnectionOptions(group.command(name).description(description));
  addSubcommand('connect', 'have a workspace read its flows from a cluster')
    .option('--password-stdin', 'read the password, or the key’s passphrase, from stdin and keep it')
    .action(runConnect);
  addReadOptions(addSubcommand('load', 'index flows as ECS documents; a second run adds nothing'))
    .argument('<file...>', 'captures, flow tables, logs, archives or folders')
    .addOption(createShardsOption())
    .action(runLoad);
  addSubcommand('attach', 'have workers score existing ECS indices, which are never written to')
    .argument('<pattern>', 'an index, alias or pattern, such as filebeat-*')
    .addOption(
      new Option('--hours <number>', 'the period that is scored together')
        .choices(PERIOD_HOURS.map(String))
        .default('24'),
    )
    .option('--since <day>', 'leave out documents from before this day, in UTC', parseDay)
    .addOption(createShardsOption())
    .action(runAttach);
  addSubcommand('detach', 'stop scoring attached indices; their verdicts stay')
    .argument('<pattern>')
    .action((pattern: string, flags: ClusterFlags) =>
      runWithCluster(flags, (cluster) => detachIndices(cluster, pattern).then(() => printLine(`Detached ${pattern}`))),
    );
  addSubcommand('score', 'score one partition of the hosts, resuming from its checkpoint')
    .addOption(
      new Option('--part <I/N>', 'this worker, and how many there are')
        .argParser(parsePart)
        .default(parsePart('1/1'), '1/1'),
    )
    .option('--every <seconds>', 'keep running, and look for new flows after each such pause', parseCount)
    .action(runScore);
  addSubcommand('status', 'show how far each source is scored')
    .addOption(createFormatOption('how to print'))
    .action(runStatus);
  group
    .command('sync')
    .description('raise a connected workspace’s alerts from the verdicts, as the open app does by itself')
    .addOption(createWorkspaceOption())
    .action((flags: ClusterFlags) =>
      runWithCluster(flags, async (cluster, workspace) =>
        printLine(`Read the alerts of ${pluralize(await syncAlerts(workspace, cluster), 'source')}`),
      ),
    );
  group
    .command('disconnect')
    .description('make a workspace local again; its alerts go, and its cases and labels stay')
    .addOption(createWorkspaceOption())
    .action((flags: ClusterFlags) =>
      withWorkspace(flags.workspace, (workspace) => printLine(disconnectCluster(workspace).summary)),
    );
}
