import { matchesTorName } from '../../detection/evidence/tor/random-names.ts';
import { createNetworkMatcher, PRIVATE_NETWORKS } from '../../shared/flows/addresses.ts';
import { getText } from '../../shared/flows/batch.ts';
import { memoize } from '../../shared/memoize.ts';
import { writeDocuments } from '../../storage/opensearch/bulk.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { type ManagedIndex, refreshIndex } from '../../storage/opensearch/indices.ts';
import { buildAndQuery, buildNotQuery, buildOrQuery, buildTermsQuery } from '../../storage/opensearch/search.ts';
import { buildVerdictWrites } from '../../storage/opensearch/verdict-writes.ts';
import { createSourceDetector, type ScoringConfig } from '../scoring/index.ts';
import { buildHostsQuery } from './partitions.ts';
import type { FlowPage, SourceReader } from './source-reader.ts';

/** A worker's state for one source. */
interface WorkerContext {
  cluster: Cluster;
  reader: SourceReader;
  index: ManagedIndex;
  scoring: ScoringConfig;
  onSkip(reason: string): void;
}

export function getLocalNetworks({ settings }: ScoringConfig): readonly string[] {
  return settings.localNetworks?.length ? settings.localNetworks : PRIVATE_NETWORKS;
}

/**
 * Matches other hosts' flows that detection needs as context: the same conversation logged in reverse (its host differs
 * when both addresses are local, or neither is), and other uses of a server name that resembles Tor's random SNI.
 */
function buildContextFlowsQuery({ reader, scoring }: WorkerContext, hosts: string[], pages: FlowPage[]): object {
  const isLocal = memoize(createNetworkMatcher(getLocalNetworks(scoring)));
  const peers = new Set<string>();
  const serverNames = new Set<string>();
  for (const { length, texts } of pages.map(({ batch }) => batch)) {
    for (const name of texts.server_name?.values.filter(matchesTorName) ?? []) serverNames.add(name);
    for (let row = 0; row < length; row++) {
      const source = getText(texts.src_ip, row);
      const destination = getText(texts.dst_ip, row);
      if (source && destination && isLocal(source) === isLocal(destination)) peers.add(destination);
    }
  }
  const reversedQuery = buildAndQuery(
    buildTermsQuery('source.ip', [...peers]),
    buildTermsQuery('destination.ip', hosts.filter(Boolean)),
  );
  return buildOrQuery(
    reversedQuery,
    ...reader.serverNameFields.map((field) => buildTermsQuery(field, [...serverNames])),
  );
}

/**
 * Scores all flows of `hosts`, and resolves once their verdicts are searchable. Idempotent, so it can be retried after
 * any failure.
 */
export async function scoreRound(
  context: WorkerContext,
  hosts: string[],
): Promise<{ flowCount: number; flaggedCount: number }> {
  const { cluster, reader, index, scoring } = context;
  const hostsQuery = buildHostsQuery(hosts, getLocalNetworks(scoring));
  const pages = await Array.fromAsync(reader.readPages(hostsQuery));
  const detector = createSourceDetector(scoring, context.onSkip);
  for (const { batch } of pages) detector.processBatch(batch);
  for await (const { batch } of reader.readPages(
    buildAndQuery(buildContextFlowsQuery(context, hosts, pages), buildNotQuery(hostsQuery)),
  ))
    detector.processBatch(batch);
  const counts = { flowCount: 0, flaggedCount: 0 };
  for (const scores of await detector.finalize()) {
    const { batch, keys } = pages.shift() ?? {};
    if (!batch || !keys) continue;
    await writeDocuments(
      cluster,
      index,
      buildVerdictWrites(reader.source, { batch, keys, ids: await reader.allocateFlowIds(batch) }, scores),
    );
    counts.flowCount += keys.length;
    counts.flaggedCount += keys.filter((_, row) => getText(scores.texts.verdict, row) !== 'benign').length;
  }
  await refreshIndex(cluster, index);
  return counts;
}
