import type { Source } from '../../../ingest/reader.ts';
import type { HashedSource } from '../../../ingest/reconcile/record-hashes.ts';
import type { FlowBatch } from '../../../shared/flows/batch.ts';
import type { Segment } from '../../../storage/segments.ts';

/** A source that is written and scored by itself, but not committed. `hashes` has an array for each segment. */
export interface StagedSource extends HashedSource {
  id: number;
  name: string;
  source: Source;
  size: number;
  /** The time of its first packet or row. */
  start: number | null;
  segments: Segment[];
  /** The flows of a source that is so small that reading its file back would cost more than keeping them. */
  onlyBatch?: FlowBatch;
}

/** What one commit adds and removes. */
export interface ReconcileRequest {
  added?: StagedSource[];
  /** Merged flows that their feed has overwritten with its own record. */
  amendedFlowIds?: number[];
  removedSourceIds?: number[];
  /** Segments that are deleted while their source stays. */
  removedSegments?: Segment[];
}
