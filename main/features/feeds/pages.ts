import { gatherRows, replaceRows, selectRows } from '../../ingest/gather-rows.ts';
import { LookupIndex } from '../../ingest/normalize/resolved-names.ts';
import { mergeSensorRecords } from '../../ingest/reconcile/merge-sensor-records.ts';
import { createEmptyBatch, type FlowBatch, getNumber } from '../../shared/flows/batch.ts';
import type { ResolvePath } from '../../storage/duckdb/segment-catalog.ts';
import { readScores, readWholeFlows } from '../../storage/duckdb/segment-files.ts';
import type { Segment } from '../../storage/segments.ts';

/** A segment in memory, while a feed appends to, amends or rescores it. Its batches are immutable. */
export interface SegmentPage {
  firstId: number;
  flows: FlowBatch;
  scores: FlowBatch;
  /** The stored segments whose flows it holds. */
  storedSegments: Segment[];
  /** The rows that are new or amended. */
  changedRows: Set<number>;
  isRescored: boolean;
}

/** Rows of a batch, and the ids of their flows. */
export interface Amendment {
  batch: FlowBatch;
  partial?: boolean;
  rows: number[];
  ids: number[];
}

export function createEmptyPage(firstId: number): SegmentPage {
  return {
    firstId,
    flows: createEmptyBatch(0),
    scores: createEmptyBatch(0),
    storedSegments: [],
    changedRows: new Set(),
    isRescored: false,
  };
}

export async function readPage(resolvePath: ResolvePath, segment: Segment): Promise<SegmentPage> {
  const flows = await readWholeFlows(resolvePath, segment);
  const scores = await readScores(resolvePath, segment);
  return { ...createEmptyPage(segment.firstId), flows, scores, storedSegments: [segment] };
}

export function applyAmendment(page: SegmentPage, { batch, partial, rows, ids }: Amendment): void {
  const targetRows = ids.map((id) => id - page.firstId);
  const isKnown = (_: number, index: number): boolean => targetRows[index] < page.flows.length;
  const incoming = selectRows(batch, rows);
  const known = partial ? [...targetRows.keys()].filter(isKnown) : [];
  const earlier = selectRows(page.flows, targetRows.filter(isKnown).slice(0, known.length));
  const merged =
    known.length > 0
      ? replaceRows(incoming, mergeSensorRecords(earlier, selectRows(incoming, known)), known)
      : incoming;
  page.flows = replaceRows(page.flows, merged, targetRows);
  for (const targetRow of targetRows) page.changedRows.add(targetRow);
}

/** Gives the changed flows the names that earlier chunks of the feed resolved. */
export function attachResolvedNames(pages: SegmentPage[]): void {
  let firstStart = Infinity;
  for (const { flows, changedRows } of pages)
    for (const row of changedRows) firstStart = Math.min(firstStart, getNumber(flows.numbers.start, row) ?? Infinity);
  const index = new LookupIndex();
  for (const { flows } of pages) index.addLookups(flows, firstStart);
  for (const page of pages) if (page.changedRows.size > 0) page.flows = index.attachNames(page.flows, page.changedRows);
}

/** Pages of consecutive flows, as one. */
export function mergePages(pages: SegmentPage[]): SegmentPage {
  return {
    firstId: pages[0].firstId,
    flows: gatherRows(pages.map(({ flows }) => flows)),
    scores: gatherRows(pages.map(({ scores }) => scores)),
    storedSegments: pages.flatMap(({ storedSegments }) => storedSegments),
    changedRows: new Set(
      pages.flatMap(({ firstId, changedRows }) => [...changedRows].map((row) => row + firstId - pages[0].firstId)),
    ),
    isRescored: true,
  };
}
