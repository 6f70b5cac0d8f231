import { readFlows } from '../../ingest/read-flows.ts';
import type { ReadOptions, Source } from '../../ingest/reader.ts';
import { hashRecords, listRecordKinds } from '../../ingest/reconcile/record-hashes.ts';
import { SourceStartFinder } from '../../ingest/reconcile/source-start.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import type { UnscoredSegment } from '../../storage/duckdb/segment-files.ts';
import type { Staging } from '../../storage/staging.ts';
import { type ScoringConfig, SourceScorer, type StagedSource } from '../scoring/index.ts';

const MAX_RETAINED_FLOWS = 1 << 8;

/** Reads, writes and scores one source, without regard to any other. */
export async function stageSource(
  staging: Staging,
  scoring: ScoringConfig,
  identity: Pick<StagedSource, 'id' | 'name' | 'size'> & { source: Source },
  options: ReadOptions,
): Promise<StagedSource & { ingestStats: IngestStats }> {
  const scorer = new SourceScorer(scoring);
  const written: Promise<UnscoredSegment>[] = [];
  const hashes: Float64Array[] = [];
  const startFinder = new SourceStartFinder();
  let onlyBatch: FlowBatch | undefined;
  const stageBatch = async (batch: FlowBatch): Promise<void> => {
    if (batch.length === 0) return;
    scorer.processBatch(batch);
    startFinder.addBatch(batch);
    hashes.push(hashRecords(batch));
    onlyBatch = written.length === 0 && batch.length <= MAX_RETAINED_FLOWS ? batch : undefined;
    // One batch is written while the next is read.
    await written.at(-1);
    written[written.push(staging.addFlows(identity.id, batch)) - 1].catch(() => {});
  };
  try {
    const ingestStats = await readFlows(identity.source, stageBatch, options);
    const segments = await scorer.stageScores(staging, await Promise.all(written), identity.name, options);
    const kinds = listRecordKinds(ingestStats.format);
    return {
      ...identity,
      ingestStats,
      segments,
      kinds,
      start: startFinder.start,
      hashes: kinds.length > 0 ? hashes : [],
      onlyBatch,
    };
  } finally {
    await Promise.allSettled(written);
  }
}
