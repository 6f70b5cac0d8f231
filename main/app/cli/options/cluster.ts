import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Partition } from '../../../features/cluster/partitions.ts';
import { parseConnection } from '../../../storage/opensearch/connection-schema.ts';
import { type Connection, PASSWORD_VARIABLE } from '../../../storage/opensearch/connection.ts';
import { DEFAULT_SHARD_COUNT } from '../../../storage/opensearch/indices.ts';
import { collectValues, createIntegerParser } from './values.ts';
import { createWorkspaceOption } from './workspace.ts';

export interface ClusterFlags {
  workspace: string;
  url?: string[];
  prefix?: string;
  user?: string;
  ca?: string;
  cert?: string;
  key?: string;
}

const MAX_PARTITIONS = 1024;

/** No option takes the password, since others on the machine can read a command line. */
export function addConnectionOptions(command: Command): Command {
  return command
    .addOption(createWorkspaceOption())
    .option('--url <url>', 'a node; may be repeated (default: the workspace’s cluster)', collectValues)
    .option('--prefix <name>', 'what the names of Nightjar’s indices begin with (default: nightjar)')
    .option('--user <name>', `the user, whose password is in ${PASSWORD_VARIABLE}`)
    .option('--ca <file>', 'the authority that signed the nodes’ certificates, as PEM')
    .option('--cert <file>', 'a client certificate, as PEM')
    .option('--key <file>', 'its key, as PEM');
}

/** Undefined where the flags name no cluster. */
export function parseConnectionFlags({ url, prefix, user, ca, cert, key }: ClusterFlags): Connection | undefined {
  if (![url, prefix, user, ca, cert, key].some(Boolean)) return undefined;
  return parseConnection({ nodes: url ?? [], prefix, username: user, caFile: ca, certFile: cert, keyFile: key });
}

export function parsePart(text: string): Partition {
  const [part, parts] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(part >= 1 && part <= parts && parts <= MAX_PARTITIONS))
    throw new InvalidArgumentError(`Give I/N, such as 1/2, with I from 1 to N and N up to ${MAX_PARTITIONS}.`);
  return { part, partCount: parts };
}

export const parseCount = createIntegerParser(1, 99_999);

export function parseDay(text: string): number {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(time)) throw new InvalidArgumentError('Give a day, such as 2025-03-09.');
  return time;
}

export function createShardsOption(): Option {
  return new Option('--shards <number>', 'the shards of each index that this makes')
    .argParser(parseCount)
    .default(DEFAULT_SHARD_COUNT);
}
