import type { FlowBatch } from '../shared/flows/batch.ts';
import type { Query } from '../shared/query/tree.ts';

export type CellValue = string | number | null;

/** Fields by name. Times are microseconds since 1970. The id is kept through rescoring, and is never used again. */
export type FlowRow = { id: number } & Record<string, CellValue>;

/** Every column of the flow, with its scores. */
export type FullFlow = { id: number } & Record<string, CellValue | number[]>;

export interface FlowSelection {
  where: Query;
  signal?: AbortSignal;
}

export interface RowsRequest extends FlowSelection {
  fields: string[];
  /** Newest first by default. Missing values come last, and ties go by id. */
  sort?: { field: string; descending: boolean };
  limit: number;
  /** The `next` of the page before. */
  after?: PageKey | null;
}

export type PageKey = [sorted: CellValue, id: number];

export interface RowsPage {
  rows: FlowRow[];
  next: PageKey | null;
}

export interface HistogramRequest extends FlowSelection {
  /** A bucket's width in microseconds. Buckets begin at `origin` plus a multiple of it. */
  step: number;
  origin?: number;
  splitBy?: string;
}

/** Empty buckets, and flows with no time, are left out. */
export interface HistogramBucket {
  start: number;
  key: CellValue;
  flows: number;
  bytes: number | null;
}

export interface FlowTotals {
  flows: number;
  bytes: number | null;
  packets: number | null;
  /** The earliest and latest start. */
  first: number | null;
  last: number | null;
  /** The latest `start` plus `duration`, as in `getFlowEndTime`. */
  lastSeen: number | null;
}

export type Measure = Exclude<keyof FlowGroup, 'key' | 'flows'>;

export interface GroupsRequest extends FlowSelection {
  by: string[];
  /** Largest or latest first. By flows, by default. */
  order?: 'flows' | 'bytes' | 'last' | 'lastSeen';
  /** The aggregates required besides `flows` and `order`; a store may leave the rest null. All by default. */
  measures?: Measure[];
  /** All groups by default. */
  limit?: number;
}

export interface FlowGroup extends FlowTotals {
  /** A value for each field of `by`. */
  key: CellValue[];
  /** The highest score. */
  score: number | null;
}

export interface BatchesRequest extends FlowSelection {
  /** Every column by default. `id` is always included. */
  columns?: string[];
  /** A deterministic uniform sample of at most this many flows. */
  sample?: number;
}

/** The paging and aggregate queries that screens use. Fields are those of `query/fields.ts`. */
export interface FlowAggregates {
  rows(request: RowsRequest): Promise<RowsPage>;
  count(request: FlowSelection): Promise<number>;
  totals(request: FlowSelection & Pick<GroupsRequest, 'measures'>): Promise<FlowTotals>;
  /** In order of time. */
  histogram(request: HistogramRequest): Promise<HistogramBucket[]>;
  groups(request: GroupsRequest): Promise<FlowGroup[]>;
}

export interface SubsetRequest extends FlowSelection {
  /** Every field that queries on the subset filter, group, sort or aggregate by. */
  fields: string[];
}

/** The flows that match one selection. The `where` of each query narrows them further. */
export interface FlowSubset extends FlowAggregates, AsyncDisposable {
  /** True if the matches were copied in one scan, so that further queries cost little. */
  isMaterialized: boolean;
}

/** Scored flows, in the workspace or on a cluster. */
export interface FlowStore extends FlowAggregates {
  /** For a screen that runs several queries on the same flows. */
  openSubset(request: SubsetRequest): Promise<FlowSubset>;
  /** In the order of `ids`. Ids that no longer exist are omitted. */
  byId(ids: number[]): Promise<FullFlow[]>;
  /** In order of id, for scoring, learning and export. */
  batches(request: BatchesRequest): AsyncIterable<FlowBatch>;
}
