import { createHash } from 'node:crypto';
import {
  createEcsBatch,
  ECS_FIELDS,
  type EcsRecord,
  joinEvents,
  parseEcsDocument,
  SERVER_NAME_FIELDS,
} from '../../ingest/logs/ecs.ts';
import { CodedError } from '../../shared/errors.ts';
import type { Attachment, Catalogue, ClusterSource } from '../../storage/opensearch/catalogue.ts';
import { Cluster, MAX_RETRIES } from '../../storage/opensearch/cluster.ts';
import { type Connection, readClusterPassword, readConnection } from '../../storage/opensearch/connection.ts';
import { FLOW_IDS_PER_SOURCE } from '../../storage/opensearch/flow-records.ts';
import { buildAndQuery, PAGE_SIZE, readScrollPages, searchIndex } from '../../storage/opensearch/search.ts';
import type { Workspace } from '../../storage/workspace.ts';
import type { FlowPage, SourceReader } from './source-reader.ts';

const HOUR_MS = 3600e3;
/** Documents within this margin of a period are read as context flows, and are not scored. */
const CONTEXT_MARGIN_MS = HOUR_MS;

export const HAS_TIME_AND_ADDRESSES_QUERY: object = buildAndQuery(
  ...['@timestamp', 'source.ip', 'destination.ip'].map((field) => ({ exists: { field } })),
);

type Period = NonNullable<ClusterSource['period']>;

function buildTimeRangeQuery(fromMs?: number, toMs?: number): object {
  return buildAndQuery(HAS_TIME_AND_ADDRESSES_QUERY, {
    range: { '@timestamp': { gte: fromMs, lt: toMs, format: 'epoch_millis' } },
  });
}

async function* readPeriod(cluster: Cluster, { pattern, from, to }: Period, query: object): AsyncGenerator<FlowPage> {
  const records: (EcsRecord & { key: string })[] = [];
  const scope = {
    index: pattern,
    query: buildAndQuery(buildTimeRangeQuery(from - CONTEXT_MARGIN_MS, to + CONTEXT_MARGIN_MS), query),
  };
  for await (const hits of readScrollPages<object>(cluster, scope, ECS_FIELDS)) {
    for (const { _index, _id, _source } of hits) {
      const key = createHash('sha256').update(`${_index}/${_id}`).digest('base64url').slice(0, 24);
      records.push({ ...parseEcsDocument(_source), key });
    }
  }
  // Scroll order is undefined, so sort to make verdicts deterministic.
  records.sort((a, b) => a.loggedAt - b.loggedAt || (a.key < b.key ? -1 : 1));
  const isScoredInPeriod = ({ isEvent, loggedAt }: EcsRecord): boolean =>
    !isEvent && !(loggedAt < from * 1000 || loggedAt >= to * 1000);
  for (const [isScored, group] of Map.groupBy(joinEvents(records), isScoredInPeriod)) {
    for (let offset = 0; offset < group.length; offset += PAGE_SIZE) {
      const page = group.slice(offset, offset + PAGE_SIZE);
      yield { batch: createEcsBatch(page), keys: isScored ? page.map(({ key }) => key) : null };
    }
  }
}

/**
 * Yields a reader for each non-empty period of the attached indices, latest first. Each day has its own verdict index.
 */
export async function* createAttachedReaders(
  cluster: Cluster,
  catalogue: Catalogue,
  { pattern, hours, shards, since }: Attachment,
): AsyncGenerator<SourceReader> {
  type PeriodAggregations = { periods: { buckets: { key: number; doc_count: number }[] } };
  const periodMs = hours * HOUR_MS;
  const aggs = { periods: { date_histogram: { field: '@timestamp', fixed_interval: `${hours}h`, min_doc_count: 1 } } };
  const query = buildTimeRangeQuery(since && since - (since % periodMs));
  const response = await searchIndex<never, PeriodAggregations>(cluster, { index: pattern, query }, { size: 0, aggs });
  for (const { key: from, doc_count: documentCount } of response.aggregations?.periods.buckets.toReversed() ?? []) {
    const period = { pattern, from, to: from + periodMs };
    const [day, time] = new Date(from).toISOString().split('T');
    const name = `${pattern} ${day}${hours === 24 ? '' : ` ${time.slice(0, 5)}`}`;
    const emptyFileFields = { path: null, sha256: null, size: null, relatedLogs: [], ingestStats: null };
    const source = await catalogue.registerSource(`${pattern} ${from} ${hours}`, { ...emptyFileFields, name, period });
    yield {
      source,
      scope: { index: pattern, query: buildTimeRangeQuery(from, period.to) },
      documentCount,
      verdictIndex: { suffix: day.replaceAll('-', '.'), shards },
      serverNameFields: SERVER_NAME_FIELDS,
      readPages: (hosts) => readPeriod(cluster, period, hosts),
      async allocateFlowIds({ length: rowCount }) {
        const firstId =
          source.id * FLOW_IDS_PER_SOURCE + PAGE_SIZE * (await catalogue.incrementCounter(`ids of ${source.id}`));
        return Array.from({ length: rowCount }, (_, row) => firstId + row);
      },
    };
  }
}

/**
 * Runs `callback` with a client that uses the worker retry limit. `connectionOverride` replaces the workspace's stored
 * connection.
 */
export async function withCluster<Result>(
  { db, directory }: Workspace,
  connectionOverride: Connection | undefined,
  callback: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const connection = connectionOverride ?? readConnection(db);
  if (!connection) throw new CodedError('no-cluster', 'This workspace has no cluster');
  const getPassword = (): Promise<string | undefined> => readClusterPassword(directory, connection);
  using probeClient = new Cluster(connection, getPassword, MAX_RETRIES.ui);
  using cluster = new Cluster(connection, getPassword, MAX_RETRIES.worker);
  // Probe with few retries, so that a mistyped address fails quickly.
  await probeClient.request({ method: 'GET', path: [] });
  return await callback(cluster);
}
