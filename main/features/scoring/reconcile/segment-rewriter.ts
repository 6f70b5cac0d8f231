import fs from 'node:fs';
import type { Detector } from '../../../detection/detector.ts';
import { replaceRows, selectRows } from '../../../ingest/gather-rows.ts';
import { mergeConversations } from '../../../ingest/reconcile/merge-conversations.ts';
import type { RemeteredFlows } from '../../../ingest/reconcile/remeter.ts';
import { createEmptyBatch, type FlowBatch, getText } from '../../../shared/flows/batch.ts';
import {
  encodeRepeatedColumns,
  readScores,
  type ScoreFileContent,
  type UnscoredSegment,
} from '../../../storage/duckdb/segment-files.ts';
import type { Segment } from '../../../storage/segments.ts';
import type { Staging } from '../../../storage/staging.ts';
import { createSourceDetector, type ScoringConfig } from '../scoring-config.ts';
import type { FlowFileReader } from './flow-file-reader.ts';
import type { Change } from './plan-changes.ts';

/** How one segment changes. Rows are those before the change. */
export interface SegmentEdit {
  segment: Segment;
  isStaged: boolean;
  changes: Map<number, Change>;
  deletedRows: Set<number>;
}

interface WrittenSegment extends Pick<ScoreFileContent, 'scores' | 'repeated'> {
  segment: UnscoredSegment;
  scoredWith: string;
  changes: Map<number, Change>;
}

/** A stored segment that would split into more than this many gets new ids instead. */
const MAX_RUNS = 8;

function splitIntoRuns(rows: number[]): number[][] {
  return [...Map.groupBy(rows, (row, index) => row - index).values()];
}

/** Writes the segments that hold changed conversations, and scores those conversations with one detector. */
export class SegmentRewriter {
  /** The final id of each changed conversation whose segment was written. */
  readonly flowIds = new Map<Change, number>();
  /** The new id of each flow that stays but was renumbered, by its edit and old id. */
  readonly renumberedIds = new Map<SegmentEdit, Map<number, number>>();
  readonly flaggedChanges = new Set<Change>();
  readonly #staging: Staging;
  readonly #reader: FlowFileReader;
  readonly #remetered: RemeteredFlows;
  readonly #scoringKey: string;
  readonly #detector: Detector;
  readonly #skipped: string[] = [];
  readonly #written: WrittenSegment[] = [];

  constructor(staging: Staging, reader: FlowFileReader, scoring: ScoringConfig, remetered: RemeteredFlows) {
    this.#staging = staging;
    this.#reader = reader;
    this.#remetered = remetered;
    this.#scoringKey = scoring.key;
    this.#detector = createSourceDetector(scoring, (reason) => this.#skipped.push(reason));
  }

  get writtenSegments(): UnscoredSegment[] {
    return this.#written.map(({ segment }) => segment);
  }

  /** A stored segment is split at its deleted rows, so that its other flows keep their ids. A staged one is renumbered. */
  async editSegment(edit: SegmentEdit): Promise<void> {
    const { segment, isStaged, changes, deletedRows } = edit;
    const keptRows = [...Array(segment.length).keys()].filter((row) => !deletedRows.has(row));
    if (keptRows.length === 0) return;
    const rebuilt = [...changes].filter(([, { isRepeat }]) => !isRepeat);
    const merged = await this.#merge(rebuilt.map(([, change]) => change));
    const flows = replaceRows(
      await this.#reader.readWhole(segment),
      merged,
      rebuilt.map(([row]) => row),
    );
    const scores = await readScores(this.#staging.resolvePath, segment);
    const runs = splitIntoRuns(keptRows);
    const isRenumbered = isStaged || runs.length > MAX_RUNS;
    const { mtime } = await fs.promises.stat(this.#staging.resolvePath(segment.flowFile));
    for (const rows of isRenumbered ? [keptRows] : runs) {
      const batch = selectRows(flows, rows);
      const written = await (isRenumbered && !isStaged
        ? this.#staging.addFlows(segment.sourceId, batch)
        : this.#staging.rewriteFlows(segment.sourceId, batch, segment.firstId + (isStaged ? 0 : rows[0])));
      if (isRenumbered)
        this.renumberedIds.set(
          edit,
          new Map(rows.map((row, newRow) => [segment.firstId + row, written.firstId + newRow])),
        );
      // A feed's retention goes by this time.
      await fs.promises.utimes(this.#staging.resolvePath(written.flowFile), mtime, mtime);
      this.#addSegment(batch, {
        segment: { ...written, modelSkipped: segment.modelSkipped },
        scores: selectRows(scores, rows),
        scoredWith: segment.scoredWith,
        changes: new Map(
          rows.flatMap((row, newRow) => (changes.has(row) ? [[newRow, changes.get(row) as Change]] : [])),
        ),
      });
    }
  }

  /** Writes conversations that need new ids. */
  async appendSegment(sourceId: number, changes: Change[]): Promise<void> {
    const batch = await this.#merge(changes);
    this.#addSegment(batch, {
      segment: await this.#staging.addFlows(sourceId, batch),
      scores: createEmptyBatch(0),
      scoredWith: this.#scoringKey,
      changes: new Map(changes.entries()),
    });
  }

  /** `context` holds other flows of the same hosts. Only rebuilt conversations get new scores. */
  async finalize(context: Segment[], getSourceName: (sourceId: number) => string): Promise<Segment[]> {
    for (const segment of context)
      this.#detector.processBatch(await this.#reader.readColumns(segment, this.#detector.requiredColumns));
    const scoreBatches = await this.#detector.finalize();
    const segments: Segment[] = [];
    for (const { segment, scores: oldScores, repeated, scoredWith, changes } of this.#written) {
      const rows = [...changes].flatMap(([row, { isRepeat }]) => (isRepeat ? [] : row));
      const scores = replaceRows(oldScores, selectRows(scoreBatches.next().value as FlowBatch, rows), rows);
      for (const [row, change] of changes)
        if (getText(scores.texts.verdict, row) !== 'benign') this.flaggedChanges.add(change);
      const content = { scores, repeated, sourceName: getSourceName(segment.sourceId) };
      const modelSkipped = segment.modelSkipped ?? (rows.length > 0 ? this.#skipped.join('. ') || null : null);
      segments.push({ ...(await this.#staging.addScores(segment, content, scoredWith)), modelSkipped });
    }
    return segments;
  }

  #addSegment(batch: FlowBatch, written: Omit<WrittenSegment, 'repeated'>): void {
    for (const [row, change] of written.changes) this.flowIds.set(change, written.segment.firstId + row);
    this.#detector.processBatch(batch);
    this.#written.push({ ...written, repeated: encodeRepeatedColumns(batch) });
  }

  async #merge(changes: Change[]): Promise<FlowBatch> {
    if (changes.length === 0) return createEmptyBatch(0);
    let rowCount = 0;
    const conversations = changes.map(({ records, owner }) => {
      const rows = records.map(() => rowCount++);
      return { records, rows, ownerRow: rows[records.indexOf(owner)] };
    });
    const batch = await this.#reader.readRows(changes.flatMap(({ records }) => records));
    return mergeConversations(batch, conversations, this.#remetered);
  }
}
