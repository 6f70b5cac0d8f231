import { gatherRows } from '../../ingest/gather-rows.ts';
import type { FeedBatch, FeedSink } from '../../ingest/live/feed-buffer.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { encodeRepeatedColumns } from '../../storage/duckdb/segment-files.ts';
import { deleteOwnRecords } from '../../storage/flow-records.ts';
import { deleteSegments, findSegment, listSegments, reserveIds, type Segment } from '../../storage/segments.ts';
import { getSource, saveSource } from '../../storage/sources.ts';
import { Staging } from '../../storage/staging.ts';
import type { Workspace } from '../../storage/workspace.ts';
import {
  commitSegments,
  computeScoringKey,
  loadScoringConfig,
  remergeFlows,
  type ScoringConfig,
} from '../scoring/index.ts';
import { FeedKeys, type IdAssignment } from './feed-keys.ts';
import { mergeIngestStats } from './merge-stats.ts';
import {
  type Amendment,
  applyAmendment,
  attachResolvedNames,
  createEmptyPage,
  mergePages,
  readPage,
  type SegmentPage,
} from './pages.ts';
import { getFeed, saveCursors, skippedFilesSchema } from './repository.ts';
import { CONTEXT_FLOWS, scoreChangedFlows } from './score-pages.ts';

/** Ids are reserved in blocks. A block's segments are merged as they arrive, and end as one segment. */
const ID_BLOCK_SIZE = 1 << 15;
/** Limits a segment's time span, because retention deletes only whole segments. */
const MAX_BLOCK_AGE_MS = 6 * 3600e3;
/** A smaller segment is always merged with the next. */
const MIN_SEGMENT_FLOWS = 1 << 10;

interface IdBlock {
  first: number;
  next: number;
  end: number;
  reservedAt: number;
}

function selectNewestSegments(segments: Segment[]): Segment[] {
  let flowCount = 0;
  return segments.slice(
    Math.max(
      0,
      segments.findLastIndex(({ length }) => (flowCount += length) >= CONTEXT_FLOWS),
    ),
  );
}

/** Size-tiered merge, like a binary counter's carry: each flow is rewritten a few times, and segments stay few. */
function mergeAdjacentPages(pages: SegmentPage[], block: IdBlock): SegmentPage[] {
  const groups: SegmentPage[][] = [];
  const countFlows = (group: SegmentPage[]): number => group.reduce((sum, { flows }) => sum + flows.length, 0);
  const shouldMerge = (earlier: SegmentPage[], later: SegmentPage[]): boolean => {
    const size = countFlows(earlier);
    const laterSize = countFlows(later);
    if (earlier[0].firstId + size !== later[0].firstId || size + laterSize > ID_BLOCK_SIZE) return false;
    if (later[0].firstId === block.first) return false;
    return later[0].firstId < block.first || size < Math.max(MIN_SEGMENT_FLOWS, 2 * laterSize);
  };
  for (const page of pages) {
    let group = [page];
    while (groups.length > 0 && shouldMerge(groups[groups.length - 1], group))
      group = [...(groups.pop() ?? []), ...group];
    groups.push(group);
  }
  return groups.map((group) => (group.length > 1 ? mergePages(group) : group[0]));
}

function groupAmendmentsByPage(amendments: Amendment[], getPageId: (id: number) => number): Map<number, Amendment[]> {
  const pages = new Map<number, Amendment[]>();
  for (const { rows, ids, ...part } of amendments) {
    for (const [page, indexes] of Map.groupBy(ids.keys(), (at) => getPageId(ids[at]))) {
      const pageAmendment = { ...part, rows: indexes.map((at) => rows[at]), ids: indexes.map((at) => ids[at]) };
      pages.set(page, [...(pages.get(page) ?? []), pageAmendment]);
    }
  }
  return pages;
}

/** Commits a feed's flows, verdicts, alerts and file positions in one transaction. */
export class FeedStore implements FeedSink {
  readonly keys: FeedKeys;
  readonly #workspace: Workspace;
  readonly #id: number;
  #scoring: ScoringConfig | undefined;
  #idBlock: IdBlock = { first: 0, next: 0, end: 0, reservedAt: 0 };
  /** The newest pages, by their score files. */
  #cachedPages = new Map<string, SegmentPage>();

  constructor(workspace: Workspace, id: number) {
    this.#workspace = workspace;
    this.#id = id;
    this.keys = new FeedKeys(workspace.db, id);
  }

  /** Call it before the feed starts, so that `getRecentFlows` covers earlier runs. */
  async loadNewestPages(): Promise<void> {
    for (const segment of selectNewestSegments(this.#listSegments()))
      this.#cachedPages.set(segment.scoreFile, await this.#loadPage(segment));
  }

  getRecentFlows(): FlowBatch {
    return gatherRows(Array.from(this.#cachedPages.values(), ({ flows }) => flows));
  }

  getStoredPacketCount(key: string): number | null | undefined {
    return this.keys.find(key)?.packets;
  }

  async storeBatch(feedBatch: FeedBatch): Promise<void> {
    const segments = this.#listSegments();
    using staging = new Staging(this.#workspace);
    let amendedIds: number[];
    try {
      amendedIds = await this.#write(feedBatch, segments, staging);
    } catch (error) {
      // A rescore or retention may have changed the segments meanwhile.
      if (this.#areSegmentsUnchanged(segments)) throw error;
      return await this.storeBatch(feedBatch);
    }
    await remergeFlows(this.#workspace, amendedIds);
  }

  #listSegments(): Segment[] {
    return listSegments(this.#workspace.db, this.#id);
  }

  #areSegmentsUnchanged(segments: Segment[]): boolean {
    const files = new Set(this.#listSegments().map(({ scoreFile }) => scoreFile));
    return segments.every(({ scoreFile }) => files.has(scoreFile));
  }

  async #loadPage(segment: Segment): Promise<SegmentPage> {
    const cached = this.#cachedPages.get(segment.scoreFile);
    return cached
      ? { ...cached, changedRows: new Set(), isRescored: false }
      : readPage(this.#workspace.catalog.resolvePath, segment);
  }

  #reserveIdBlock(flowCount: number): IdBlock {
    const block = this.#idBlock;
    if (flowCount === 0 || (block.next + flowCount <= block.end && Date.now() - block.reservedAt < MAX_BLOCK_AGE_MS))
      return block;
    const count = Math.max(flowCount, ID_BLOCK_SIZE);
    const first = reserveIds(this.#workspace.db, 'flow', count);
    return (this.#idBlock = { first, next: first, end: first + count, reservedAt: Date.now() });
  }

  /** Returns the ids of the stored flows that it has amended. */
  async #write(feedBatch: FeedBatch, segments: Segment[], staging: Staging): Promise<number[]> {
    const { db } = this.#workspace;
    const assignment = this.keys.assignIds(feedBatch.parts, segments);
    const block = this.#reserveIdBlock(assignment.addedCount);
    const resolveId = (id: number): number => (id < 0 ? block.next - id - 1 : id);
    const { written, replaced, newestPages } = await this.#stage(assignment, segments, { block, resolveId, staging });
    const amendedIds = assignment.amendments.flatMap(({ ids }) => ids.filter((id) => id > 0));
    await commitSegments(this.#workspace, staging, written, {
      beforeCommit: () => {
        getFeed(db, this.#id);
        if (!this.#areSegmentsUnchanged(segments))
          throw new Error('Its segments changed while they were being written');
        deleteSegments(db, replaced);
        deleteOwnRecords(db, this.#id, amendedIds);
        this.keys.save(assignment.keys, resolveId);
        this.#saveProgress(feedBatch, assignment);
      },
    });
    block.next += assignment.addedCount;
    if (newestPages.length > 0)
      this.#cachedPages = new Map(newestPages.map((page) => [page.storedSegments[0].scoreFile, page]));
    return amendedIds;
  }

  async #stage(
    { amendments }: IdAssignment,
    segments: Segment[],
    { block, resolveId, staging }: { block: IdBlock; resolveId: (id: number) => number; staging: Staging },
  ): Promise<{ written: Segment[]; replaced: Segment[]; newestPages: SegmentPage[] }> {
    const written: Segment[] = [];
    const replaced: Segment[] = [];
    const amendmentsByPage = groupAmendmentsByPage(
      amendments.map((amendment) => ({ ...amendment, ids: amendment.ids.map(resolveId) })),
      (id) => findSegment(segments, id)?.firstId ?? id - ((id - block.next) % ID_BLOCK_SIZE),
    );
    if (amendmentsByPage.size === 0) return { written, replaced, newestPages: [] };
    if (this.#scoring?.key !== computeScoringKey(this.#workspace.db))
      this.#scoring = await loadScoringConfig(this.#workspace);
    const scoring = this.#scoring;
    const { name } = getSource(this.#workspace.db, this.#id);
    const updatePages = async (pages: SegmentPage[], areNewest: boolean): Promise<SegmentPage[]> => {
      for (const page of pages)
        for (const pageAmendment of amendmentsByPage.get(page.firstId) ?? []) applyAmendment(page, pageAmendment);
      attachResolvedNames(pages);
      const modelSkipped = await scoreChangedFlows(pages, scoring, { areNewest });
      const revised = mergeAdjacentPages(pages, block);
      for (const page of revised.filter(({ isRescored }) => isRescored)) {
        const { flows, scores, firstId, storedSegments, changedRows } = page;
        const isAsStored = storedSegments.length === 1 && changedRows.size === 0;
        const unscored = isAsStored ? storedSegments[0] : await staging.rewriteFlows(this.#id, flows, firstId);
        const scored = { scores, repeated: encodeRepeatedColumns(flows), sourceName: name };
        page.storedSegments = [{ ...(await staging.addScores(unscored, scored, scoring.key)), modelSkipped }];
        written.push(...page.storedSegments);
        replaced.push(...storedSegments);
      }
      return revised;
    };
    const latest = selectNewestSegments(segments);
    for (const segment of segments.slice(0, -latest.length).filter(({ firstId }) => amendmentsByPage.has(firstId)))
      await updatePages([await this.#loadPage(segment)], false);
    const newPages = [...amendmentsByPage.keys()]
      .filter((id) => id >= block.next && !findSegment(segments, id))
      .map(createEmptyPage);
    const pages = await Array.fromAsync(latest, (segment) => this.#loadPage(segment));
    return { written, replaced, newestPages: await updatePages([...pages, ...newPages], true) };
  }

  #saveProgress({ stats, cursors, skippedFiles }: FeedBatch, { addedCount, keys }: IdAssignment): void {
    const { db } = this.#workspace;
    const source = getSource(db, this.#id);
    const ingestStats = stats.reduce(mergeIngestStats, {
      ...source.ingestStats,
      flows: source.ingestStats.flows + addedCount,
    });
    saveSource(db, { ...source, ingestStats });
    saveCursors(db, this.#id, cursors);
    db.prepare(
      'UPDATE feeds SET fed_at = coalesce(?, fed_at), passed_over = coalesce(?, passed_over) WHERE id = ?',
    ).run(
      addedCount + keys.size > 0 ? getNowMicros() : null,
      skippedFiles ? encodeJson(skippedFilesSchema, skippedFiles) : null,
      this.#id,
    );
  }
}
