import { computeSha256 } from '../../platform/sha256.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type Checkpoint, type ClusterSource, ENTRY_SCHEMAS, listStateEntries } from './catalogue.ts';
import type { Cluster } from './cluster.ts';

export interface SourceProgress {
  source: ClusterSource;
  state: 'loading' | 'unscored' | 'partly scored' | 'scored';
  scoredCount: number;
  flaggedCount: number;
  /** Partitions, such as `2/4`, that have not finished with the latest checkpoint's settings. */
  pendingParts: string[];
  scoredWith: string | null;
  /** Changes whenever the source's verdicts may have changed. */
  revision: string;
}

/**
 * Drops the checkpoints of one source whose verdicts were later overwritten by a run with a different partition count
 * and scoring key.
 */
export function filterActiveCheckpoints(checkpoints: Checkpoint[] = []): Checkpoint[] {
  return checkpoints.filter(({ partCount, scoredWith }, index) =>
    checkpoints.slice(index).every((later) => later.partCount === partCount || later.scoredWith === scoredWith),
  );
}

/**
 * A source is fully scored only when all partitions finished with the same partition count, scoring key and document
 * count.
 */
export function computeSourceProgress(source: ClusterSource, checkpoints: Checkpoint[] = []): SourceProgress {
  const revision = computeSha256(encodeJson(ENTRY_SCHEMAS.checkpoint.array(), checkpoints)).slice(0, 16);
  const latest = checkpoints.at(-1);
  const compatibleCheckpoints = filterActiveCheckpoints(checkpoints).filter(
    ({ partCount, scoredWith }) => partCount === latest?.partCount && scoredWith === latest.scoredWith,
  );
  const finishedParts = new Set(
    compatibleCheckpoints.flatMap(({ part, isDone, documentCount }) =>
      isDone && documentCount === latest?.documentCount ? part : [],
    ),
  );
  const parts = Array.from({ length: latest?.partCount ?? 0 }, (_, index) => index + 1);
  const pendingParts = parts.filter((part) => !finishedParts.has(part)).map((part) => `${part}/${parts.length}`);
  const initialState = source.period || source.ingestStats ? 'unscored' : 'loading';
  return {
    source,
    state: !latest ? initialState : pendingParts.length > 0 ? 'partly scored' : 'scored',
    scoredCount: compatibleCheckpoints.reduce((sum, { flowCount }) => sum + flowCount, 0),
    flaggedCount: compatibleCheckpoints.reduce((sum, { flaggedCount }) => sum + flaggedCount, 0),
    pendingParts,
    scoredWith: latest?.scoredWith ?? null,
    revision,
  };
}

/** Newest first. */
export async function readScoringProgress(cluster: Cluster): Promise<SourceProgress[]> {
  const [sources, checkpoints] = await Promise.all([
    listStateEntries(cluster, 'source'),
    listStateEntries(cluster, 'checkpoint'),
  ]);
  const checkpointsBySource = Map.groupBy(checkpoints, ({ sourceId }) => sourceId);
  return sources
    .sort((a, b) => b.id - a.id)
    .map((source) => computeSourceProgress(source, checkpointsBySource.get(source.id)));
}
