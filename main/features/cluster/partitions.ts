import { createHash } from 'node:crypto';
import { formatCount } from '../../shared/format/format.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import {
  buildAndQuery,
  buildNotQuery,
  buildOrQuery,
  buildTermsQuery,
  readBucketPages,
} from '../../storage/opensearch/search.ts';
import { buildCidrQuery } from '../../storage/opensearch/translate-query.ts';
import type { SourceReader } from './source-reader.ts';

/** One of `partCount` host partitions. `part` starts at 1. */
export interface Partition {
  part: number;
  partCount: number;
}

/** Hosts that are scored together, in lexicographic order. The host '' stands for flows that have no host. */
export interface ScoringRound {
  hosts: string[];
  documentCount: number;
}

const MAX_ROUND_DOCUMENTS = 50_000;
const MAX_ROUND_HOSTS = 10_000;
/** All flows of one host are held in memory at once. */
const MAX_FLOWS_PER_HOST = 3_000_000;

/**
 * For each address field, a query for the documents whose host it holds. As in the detector, the host is the source
 * unless only the destination is local.
 */
function buildHostFieldQueries(localNetworks: readonly string[]): [field: string, isHost: object][] {
  const buildLocalQuery = (field: string): object =>
    buildOrQuery(...localNetworks.map((cidr) => buildCidrQuery(field, cidr)));
  const inboundQuery = buildAndQuery(buildLocalQuery('destination.ip'), buildNotQuery(buildLocalQuery('source.ip')));
  return [
    ['source.ip', buildNotQuery(inboundQuery)],
    ['destination.ip', inboundQuery],
  ];
}

export function buildHostsQuery(hosts: string[], localNetworks: readonly string[]): object {
  const buildFieldQuery = (field: string): object =>
    buildOrQuery(
      buildTermsQuery(field, hosts.filter(Boolean)),
      ...(hosts.includes('') ? [buildNotQuery({ exists: { field } })] : []),
    );
  return buildOrQuery(
    ...buildHostFieldQueries(localNetworks).map(([field, hostQuery]) =>
      buildAndQuery(hostQuery, buildFieldQuery(field)),
    ),
  );
}

function getHostPartition(host: string, partCount: number): number {
  return (createHash('sha256').update(host).digest().readUInt32BE() % partCount) + 1;
}

/** Groups the partition's hosts that sort after `lastHost` into rounds. */
export async function planRounds(
  cluster: Cluster,
  { scope, source }: SourceReader,
  { part, partCount, lastHost }: Partition & { lastHost: string | null },
  localNetworks: readonly string[],
): Promise<ScoringRound[]> {
  const documentCounts = new Map<string, number>();
  for (const [field, hostQuery] of buildHostFieldQueries(localNetworks)) {
    for await (const page of readBucketPages(cluster, { ...scope, query: buildAndQuery(scope.query, hostQuery) }, [
      field,
    ])) {
      for (const { key, doc_count } of page) {
        const host = String(key[0] ?? '');
        if (getHostPartition(host, partCount) === part && (lastHost === null || host > lastHost))
          documentCounts.set(host, (documentCounts.get(host) ?? 0) + doc_count);
      }
    }
  }
  const rounds: ScoringRound[] = [];
  for (const [host, documentCount] of [...documentCounts].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (documentCount > MAX_FLOWS_PER_HOST) {
      const hostDescription = host ? `of ${host}` : 'with no address';
      throw new Error(
        `${source.name} has over ${formatCount(MAX_FLOWS_PER_HOST)} flows ${hostDescription}: use shorter files or periods`,
      );
    }
    let round = rounds.at(-1);
    if (!round || round.documentCount + documentCount > MAX_ROUND_DOCUMENTS || round.hosts.length === MAX_ROUND_HOSTS)
      rounds.push((round = { hosts: [], documentCount: 0 }));
    round.hosts.push(host);
    round.documentCount += documentCount;
  }
  return rounds;
}
