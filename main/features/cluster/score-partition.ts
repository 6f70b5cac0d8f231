import {
  type Catalogue,
  type Checkpoint,
  type ClusterSource,
  listStateEntries,
  openCatalogue,
} from '../../storage/opensearch/catalogue.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { ClusterError, retryWithBackoff } from '../../storage/opensearch/errors.ts';
import { ensureIndex } from '../../storage/opensearch/indices.ts';
import { computeSourceProgress, filterActiveCheckpoints } from '../../storage/opensearch/progress.ts';
import type { ScoringConfig } from '../scoring/index.ts';
import { createAttachedReaders } from './attached-reader.ts';
import { createLoadedReader } from './flow-index.ts';
import { type Partition, planRounds } from './partitions.ts';
import { getLocalNetworks, scoreRound } from './score-round.ts';
import type { SourceReader } from './source-reader.ts';

const INITIAL_PROGRESS = { lastHost: null, isDone: false, flowCount: 0, flaggedCount: 0 };

export interface WorkerOptions extends Partition {
  scoring: ScoringConfig;
  onCheckpoint?(source: ClusterSource, checkpoint: Checkpoint): void;
  onWarning?(warning: string): void;
}

async function* createSourceReaders(cluster: Cluster, catalogue: Catalogue): AsyncGenerator<SourceReader> {
  for (const source of await listStateEntries(cluster, 'source')) {
    if (source.ingestStats?.flows) yield createLoadedReader(cluster, source, source.ingestStats.flows);
  }
  for (const attachment of await listStateEntries(cluster, 'attachment'))
    yield* createAttachedReaders(cluster, catalogue, attachment);
}

/**
 * Scores this worker's partition of one source, and returns the number of flows scored. A checkpoint is valid only
 * while the source's document count and the scoring key are unchanged.
 */
async function scoreSource(
  cluster: Cluster,
  catalogue: Catalogue,
  reader: SourceReader,
  worker: WorkerOptions,
  checkpoints: Checkpoint[] = [],
): Promise<number> {
  const { part, partCount, scoring } = worker;
  const { source, documentCount } = reader;
  const isValid = (saved?: Checkpoint): boolean =>
    saved?.scoredWith === scoring.key && saved.documentCount === documentCount;
  // A fully scored source is not rescored when the number of workers changes.
  if (isValid(checkpoints.at(-1)) && computeSourceProgress(source, checkpoints).state === 'scored') return 0;
  const resumedCheckpoint = filterActiveCheckpoints(checkpoints).find(
    (saved) => saved.part === part && saved.partCount === partCount && isValid(saved),
  );
  if (resumedCheckpoint?.isDone) return 0;
  const initialCheckpoint = resumedCheckpoint ?? {
    sourceId: source.id,
    part,
    partCount,
    scoredWith: scoring.key,
    documentCount,
    ...INITIAL_PROGRESS,
  };
  let checkpoint: Checkpoint = initialCheckpoint;
  const saveCheckpoint = async (change: Partial<Checkpoint>): Promise<void> => {
    checkpoint = { ...checkpoint, ...change };
    await catalogue.saveEntry('checkpoint', `${source.id} ${part}/${partCount}`, checkpoint);
    worker.onCheckpoint?.(source, checkpoint);
  };
  const index = await ensureIndex(cluster, 'verdicts', reader.verdictIndex);
  const context = {
    cluster,
    reader,
    index,
    scoring,
    onSkip: (reason: string) => worker.onWarning?.(`${source.name}: ${reason}`),
  };
  for (const { hosts } of await planRounds(cluster, reader, initialCheckpoint, getLocalNetworks(scoring))) {
    const { flowCount, flaggedCount } = await retryWithBackoff(cluster.maxRetries, () => scoreRound(context, hosts));
    await saveCheckpoint({
      lastHost: hosts.at(-1),
      flowCount: checkpoint.flowCount + flowCount,
      flaggedCount: checkpoint.flaggedCount + flaggedCount,
    });
  }
  await saveCheckpoint({ isDone: true });
  return checkpoint.flowCount - initialCheckpoint.flowCount;
}

/** Scores this worker's partition of every unscored source, and returns the number of flows scored. */
export async function scorePartition(cluster: Cluster, worker: WorkerOptions): Promise<number> {
  const catalogue = await openCatalogue(cluster);
  const checkpoints = Map.groupBy(await listStateEntries(cluster, 'checkpoint'), ({ sourceId }) => sourceId);
  const failures: unknown[] = [];
  let flowCount = 0;
  for await (const reader of createSourceReaders(cluster, catalogue)) {
    try {
      flowCount += await scoreSource(cluster, catalogue, reader, worker, checkpoints.get(reader.source.id));
    } catch (error) {
      // A source that exceeds a limit must not block the other sources.
      if (error instanceof ClusterError) throw error;
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return flowCount;
}
