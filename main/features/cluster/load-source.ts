import path from 'node:path';
import { readFlows } from '../../ingest/read-flows.ts';
import type { ReadOptions, Source } from '../../ingest/reader.ts';
import { mappingSchema } from '../../ingest/tables/mapping.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { writeDocuments } from '../../storage/opensearch/bulk.ts';
import { type ClusterSource, openCatalogue } from '../../storage/opensearch/catalogue.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { FLOW_IDS_PER_SOURCE } from '../../storage/opensearch/flow-records.ts';
import { ensureIndex, refreshIndex } from '../../storage/opensearch/indices.ts';
import { countDocuments } from '../../storage/opensearch/search.ts';
import { describeFile } from '../sources/index.ts';
import { buildFlowWrites, getLoadedSourceScope, listWindowColumns, LOADED_VERDICT_INDEX } from './flow-index.ts';

export interface LoadResult {
  source: ClusterSource;
  ingestStats: IngestStats;
  /** Flows that were not already in the index. */
  addedCount: number;
}

/** The result is compared as text with that of an earlier load, so its keys and their order are a stored format. */
function serializeReadOptions(
  { timeZone, dateOrder, year, decimal, mappings }: ReadOptions,
  { relatedLogs }: Pick<ClusterSource, 'relatedLogs'>,
): string {
  return JSON.stringify({
    timeZone,
    dateOrder,
    year,
    decimal,
    mappings: mappings?.map((mapping) => mappingSchema.encode(mapping)),
    companions: relatedLogs.map(({ sha256 }) => sha256),
  });
}

/**
 * Indexes the flows of `file`. Flow ids derive from the source id and the row index, so a repeated or resumed load
 * writes only the missing flows. Workers see the source only after the load completes.
 */
export async function loadSource(
  cluster: Cluster,
  file: Source,
  options: ReadOptions & { shards?: number },
): Promise<LoadResult> {
  const fileMetadata = await describeFile(file, options.signal);
  const key = fileMetadata.sha256;
  const serializedOptions = serializeReadOptions(options, fileMetadata);
  const catalogue = await openCatalogue(cluster);
  const existingSource = await catalogue.readEntry('source', key);
  if (existingSource && existingSource.readOptions !== serializedOptions)
    throw new Error(
      `${file.name}: it was loaded before, as ${existingSource.name}, with other options or related logs`,
    );
  if (existingSource?.ingestStats)
    return { source: existingSource, ingestStats: existingSource.ingestStats, addedCount: 0 };
  const index = await ensureIndex(cluster, 'flows', options);
  await ensureIndex(cluster, 'verdicts', { ...LOADED_VERDICT_INDEX, shards: options.shards });
  // Register on the first flow, so that an unreadable file leaves no state entry.
  const registerSource = (batch?: FlowBatch): Promise<ClusterSource> =>
    catalogue.registerSource(key, {
      ...fileMetadata,
      name: path.basename(file.name),
      readOptions: serializedOptions,
      ingestStats: null,
      windows: batch && listWindowColumns(batch),
    });
  let source: ClusterSource | undefined;
  let readCount = 0;
  let addedCount = 0;
  const indexBatch = async (batch: FlowBatch): Promise<void> => {
    if (batch.length === 0) return;
    source ??= await registerSource(batch);
    for (const writes of buildFlowWrites(source, batch, source.id * FLOW_IDS_PER_SOURCE + readCount))
      addedCount += await writeDocuments(cluster, index, writes);
    readCount += batch.length;
  };
  const ingestStats = await readFlows(file, indexBatch, options);
  source ??= await registerSource();
  await refreshIndex(cluster, index);
  const indexedCount = await countDocuments(cluster, getLoadedSourceScope(cluster, source));
  if (indexedCount !== readCount)
    throw new Error(`${file.name}: the cluster holds ${indexedCount} of its ${readCount} flows. Load it again`);
  await catalogue.saveEntry('source', key, { ...source, ingestStats });
  return { source, ingestStats, addedCount };
}
