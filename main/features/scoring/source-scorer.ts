import type { Detector } from '../../detection/detector.ts';
import type { JobContext } from '../../platform/job-context.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { REPEATED_COLUMNS } from '../../storage/duckdb/layout.ts';
import {
  encodeRepeatedColumns,
  type ScoreFileContent,
  type UnscoredSegment,
} from '../../storage/duckdb/segment-files.ts';
import type { Segment } from '../../storage/segments.ts';
import type { Staging } from '../../storage/staging.ts';
import { createSourceDetector, type ScoringConfig } from './scoring-config.ts';

/** Runs the detector over one source's batches, and then stages a score file for each segment. */
export class SourceScorer {
  readonly #detector: Detector;
  readonly #key: string;
  readonly #repeated: ScoreFileContent['repeated'][] = [];
  readonly #skipped: string[] = [];

  constructor(scoring: ScoringConfig) {
    this.#detector = createSourceDetector(scoring, (reason) => this.#skipped.push(reason));
    this.#key = scoring.key;
  }

  get requiredColumns(): ReadonlySet<string> {
    return new Set([...this.#detector.requiredColumns, ...REPEATED_COLUMNS]);
  }

  processBatch(batch: FlowBatch): void {
    this.#detector.processBatch(batch);
    this.#repeated.push(encodeRepeatedColumns(batch));
  }

  /** Adds flows that get no scores. Call it after the source's last batch. */
  addContext(batch: FlowBatch): void {
    this.#detector.processBatch(batch);
  }

  async stageScores(
    staging: Staging,
    segments: UnscoredSegment[],
    sourceName: string,
    jobContext: JobContext,
  ): Promise<Segment[]> {
    const scored: Promise<Segment>[] = [];
    try {
      for (const scores of (await this.#detector.finalize()).take(segments.length)) {
        const at = scored.length;
        jobContext.signal?.throwIfAborted();
        jobContext.onProgress?.({ stage: `Scoring ${sourceName}`, fraction: at / segments.length });
        scored.push(staging.addScores(segments[at], { scores, repeated: this.#repeated[at], sourceName }, this.#key));
        // One file is written while the next is computed.
        scored[at].catch(() => {});
        await scored[at - 1];
      }
      const modelSkipped = this.#skipped.join('. ') || null;
      return (await Promise.all(scored)).map((segment) => ({ ...segment, modelSkipped }));
    } finally {
      await Promise.allSettled(scored);
    }
  }
}
