import path from 'node:path';
import { loadModel } from '../../detection/training/model-io.ts';
import type { Model } from '../../detection/training/model.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import { readFlowFiles, readSegmentFile } from '../../storage/duckdb/segment-files.ts';
import { getStoredModel } from '../../storage/model-registry.ts';
import { listSegments, type Segment } from '../../storage/segments.ts';
import { listSources } from '../../storage/sources.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { createSourceDetector, loadScoringConfig, prepareModel, readContextBatches } from '../scoring/index.ts';

export interface VerdictChange {
  from: Verdict;
  to: Verdict;
  flowCount: number;
  hostCount: number;
  /** The hosts with the most such flows. */
  topHosts: string[];
}

/** What promoting a model would do to the workspace's flows. */
export interface PromotionPreview {
  flowCount: number;
  /** Most flows first. */
  changes: VerdictChange[];
  /** Flagged flows whose verdict is unchanged and whose category changes. */
  recategorisedCount: number;
  skipped: { source: string; reason: string }[];
}

/** Flow counts by verdict pair and host. */
type ChangeCounts = Map<string, Map<string | null, number>>;

const TOP_HOSTS = 3;

function countChanges(preview: PromotionPreview, counts: ChangeCounts, before: FlowBatch, after: FlowBatch): void {
  preview.flowCount += after.length;
  for (let row = 0; row < after.length; row++) {
    const from = getText(before.texts.verdict, row);
    const to = getText(after.texts.verdict, row);
    if (from !== to) {
      const pair = `${from} ${to}`;
      const host = getText(after.texts.host, row);
      const hosts = counts.get(pair) ?? new Map<string | null, number>();
      counts.set(pair, hosts.set(host, (hosts.get(host) ?? 0) + 1));
    } else if (to !== 'benign' && getText(before.texts.category, row) !== getText(after.texts.category, row)) {
      preview.recategorisedCount++;
    }
  }
}

function summarizeChanges(counts: ChangeCounts): VerdictChange[] {
  const changes = [...counts].map(([pair, hostCounts]) => {
    const [from, to] = pair.split(' ') as Verdict[];
    const ranked = [...hostCounts].sort((a, b) => b[1] - a[1]);
    const hosts = ranked.flatMap(([host]) => host ?? []);
    const flows = ranked.reduce((sum, [, count]) => sum + count, 0);
    return { from, to, flowCount: flows, hostCount: hosts.length, topHosts: hosts.slice(0, TOP_HOSTS) };
  });
  return changes.sort((a, b) => b.flowCount - a.flowCount);
}

interface PreviewOptions extends JobContext {
  /** Receives each segment with the `SCORE_COLUMNS` that it would get. */
  onScores?: (segment: Segment, scores: FlowBatch) => void;
}

/** Scores every stored flow as if the model were promoted, and writes nothing. */
export async function previewPromotion(
  workspace: Workspace,
  model: Model,
  name: string,
  options: PreviewOptions,
): Promise<PromotionPreview> {
  const { db } = workspace;
  const { resolvePath } = workspace.catalog;
  const current = await loadScoringConfig(workspace);
  const candidate = await prepareModel(model, name);
  const others = current.models.filter(({ role }) => role !== candidate.role);
  const scoring = {
    ...current,
    models: candidate.role === 'verdict' ? [candidate, ...others] : [...others, candidate],
  };
  const preview: PromotionPreview = { flowCount: 0, changes: [], recategorisedCount: 0, skipped: [] };
  const counts: ChangeCounts = new Map();
  const sources = listSources(db);
  for (const [done, source] of sources.entries()) {
    options.onProgress?.({ stage: `Scoring ${source.name}`, fraction: done / sources.length });
    const detector = createSourceDetector(scoring, (reason) => preview.skipped.push({ source: source.name, reason }));
    const segments = listSegments(db, source.id);
    const stored: FlowBatch[] = [];
    for (const segment of segments) {
      stored.push(await readSegmentFile(resolvePath, segment, segment.scoreFile, new Set(['verdict', 'category'])));
      detector.processBatch(await readFlowFiles(resolvePath, segment, detector.requiredColumns));
    }
    for await (const batch of readContextBatches(workspace, source.id, detector.requiredColumns))
      detector.processBatch(batch);
    let at = 0;
    for (const scores of (await detector.finalize()).take(segments.length)) {
      countChanges(preview, counts, stored[at], scores);
      options.onScores?.(segments[at], scores);
      at++;
    }
  }
  return { ...preview, changes: summarizeChanges(counts) };
}

export function runPreviewPromotionJob(
  { workspace, id }: { workspace: string; id: number },
  options: JobContext,
): Promise<PromotionPreview> {
  return withWorkspace(workspace, async (opened) => {
    const { file, name } = getStoredModel(opened.db, id);
    return previewPromotion(opened, await loadModel(path.join(opened.directory, file)), name, options);
  });
}
