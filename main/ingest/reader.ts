import type { JobContext } from '../platform/job-context.ts';
import type { FlowBatch } from '../shared/flows/batch.ts';
import type { IngestStats } from '../shared/flows/ingest-stats.ts';
import type { Mapping } from './tables/mapping.ts';

export interface Source {
  path: string;
  /** The name shown to the user. */
  name: string;
  /** Files whose records are joined to this one's flows, such as the ssl.log beside a Zeek conn.log. */
  relatedFiles?: Source[];
  /** True for a related file that other sources also use, and that has no flows of its own. */
  isShared?: boolean;
  /** True for one of several files, as in a directory. It is then no error if it has no flows. */
  isOneOfMany?: boolean;
}

/** An opened source. */
export interface Input extends Source {
  /** The size on disk, in bytes. */
  size: number;
  compression: 'none' | 'gzip' | 'zstd';
  /** The first bytes, decompressed. */
  head: Buffer;
}

export interface ReadOptions extends JobContext {
  /** The IANA zone of times without one. The default is UTC, whatever the machine's zone. */
  timeZone?: string;
  /** Disambiguates dates such as 03/07/2015. By default the order comes from the file's other dates or its producer. */
  dateOrder?: 'day-first' | 'month-first';
  /** The year of times without one, which Argus can write. */
  year?: number;
  /** Disambiguates numbers such as 1,234. By default the mark comes from the file's other numbers. */
  decimal?: 'point' | 'comma';
  /** Names the sensor of every flow, in place of any name in the file. */
  sensor?: string;
  /** Mappings that were given for this read. They take precedence over a known format. */
  mappings?: Mapping[];
  /** The workspace's mappings, which apply only to tables of no known format. */
  savedMappings?: Mapping[];
  /** The columns and window types that the caller uses; a reader may omit the rest. All by default. */
  requiredColumns?: ReadonlySet<string>;
  /** Set if the input is one chunk of a feed, whose flows can continue in other chunks. */
  feed?: FeedState & {
    /** Receives one-way records unpaired, so that they can be paired across chunks. */
    onOneWayRecords: BatchHandler;
  };
}

/** State that is carried between the chunks of a feed. */
export interface FeedState {
  /** The Zeek log kinds and Suricata event types seen so far. */
  logKinds: Set<string>;
  /** Subject and issuer, by Zeek's id. */
  certificates: Map<string | null, (string | null)[]>;
}

/** Receives each batch in order. The reader awaits the result, and does not use the batch again. */
export type BatchHandler = (batch: FlowBatch) => void | Promise<void>;

export interface Reader {
  /** Decides from the content, never from the file name. */
  canRead(input: Input): boolean;
  /** Throws if a recognised file cannot hold flows, so that a directory import can skip it. */
  assertHasFlows?(input: Input, options: ReadOptions): Promise<unknown>;
  /** Groups files that must be read together into sources. By default each file is a source. */
  groupFiles?(inputs: Input[]): Source[];
  /** Merges groups into one source where a flow can span them. */
  chainGroups?(groups: Source[]): Source[];
  /** True if a large file of this kind should be read on a worker thread. */
  shouldUseThread?(input: Input): boolean;
  read(input: Input, onBatch: BatchHandler, options: ReadOptions): Promise<IngestStats>;
}
