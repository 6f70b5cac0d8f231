import { formatCount } from '../format/format.ts';

export interface SkippedRecords {
  reason: string;
  count: number;
  /** The first few line or packet numbers, from 1. */
  examples: number[];
  /** The file that the examples are from, where the source has several. */
  file?: string;
}

/** The flows of a source that are not new. */
export interface OverlapCounts {
  /** Another record already had all of their traffic. */
  repeated: number;
  /** They continue another record of the same conversation, or replace a shorter one. */
  joined: number;
}

/** Counts of a source's packets or rows: `read` equals `used` plus the counts in `skipped`. */
export interface IngestStats {
  format: string;
  unit: 'packets' | 'rows';
  read: number;
  used: number;
  flows: number;
  /** Absent if all `flows` are new. */
  overlap?: OverlapCounts;
  /** The name that the user gave to the sensor. */
  sensor?: string;
  skipped: SkippedRecords[];
  warnings: string[];
  /** The zone in which times without one were read. */
  assumedTimeZone?: string;
  /** Describes what detection can see in this source, so that no alerts is not mistaken for no tunnels. */
  visibilityNote: string;
}

/** Says how many of a source's flows were new, or returns null if all were. */
export function describeOverlap({ flows, overlap }: Pick<IngestStats, 'flows' | 'overlap'>): string | null {
  if (!overlap) return null;
  const { repeated, joined } = overlap;
  return [
    `${formatCount(flows - repeated - joined)} new`,
    ...(joined > 0 ? [`${formatCount(joined)} joined to other records`] : []),
    ...(repeated > 0 ? [`${formatCount(repeated)} already stored`] : []),
  ].join(', ');
}
