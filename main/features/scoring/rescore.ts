import type { JobContext } from '../../platform/job-context.ts';
import { readFlowFiles } from '../../storage/duckdb/segment-files.ts';
import { listSegments, type Segment } from '../../storage/segments.ts';
import { getSource } from '../../storage/sources.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { commitSegments } from './commit.ts';
import { readContextBatches } from './context-segments.ts';
import { listStaleSourceIds, loadScoringConfig, type ScoringConfig } from './scoring-config.ts';
import { SourceScorer } from './source-scorer.ts';

export interface RescoreInput {
  workspace: string;
  /** By default, those whose scores are out of date. */
  sourceIds?: number[];
}

async function rescoreSource(
  workspace: Workspace,
  scoring: ScoringConfig,
  id: number,
  jobContext: JobContext,
): Promise<void> {
  const { name } = getSource(workspace.db, id);
  // A feed may replace segments meanwhile, and scores those itself.
  const filterCurrent = (candidates: Segment[]): Segment[] => {
    const files = new Set(listSegments(workspace.db, id).map(({ flowFile }) => flowFile));
    return candidates.filter(({ flowFile }) => files.has(flowFile));
  };
  const planned = listSegments(workspace.db, id);
  const segments: Segment[] = [];
  const scorer = new SourceScorer(scoring);
  for (const [index, segment] of planned.entries()) {
    jobContext.signal?.throwIfAborted();
    jobContext.onProgress?.({ stage: `Rescoring ${name}`, fraction: index / planned.length });
    try {
      scorer.processBatch(await readFlowFiles(workspace.catalog.resolvePath, segment, scorer.requiredColumns));
      segments.push(segment);
    } catch (error) {
      if (filterCurrent([segment]).length > 0) throw error;
    }
  }
  for await (const batch of readContextBatches(workspace, id, scorer.requiredColumns)) scorer.addContext(batch);
  using staging = new Staging(workspace);
  const scored = await scorer.stageScores(staging, segments, name, jobContext);
  await commitSegments(workspace, staging, scored, {
    action: { kind: 'sources.rescore', summary: `Rescored ${name}`, subjects: [`source:${id}`] },
    beforeCommit: () => jobContext.signal?.throwIfAborted(),
    filterSegments: filterCurrent,
  });
  const modelSkipped = scored.at(0)?.modelSkipped;
  if (modelSkipped) jobContext.onWarning?.(`${name}: ${modelSkipped}`);
}

/** Rescores one source per transaction, and returns the number of sources. Flow ids and decisions are preserved. */
export async function rescoreSources(
  workspace: Workspace,
  sourceIds = listStaleSourceIds(workspace.db),
  jobContext: JobContext = {},
): Promise<number> {
  const scoring = await loadScoringConfig(workspace);
  const failures: unknown[] = [];
  for (const id of sourceIds) {
    try {
      await rescoreSource(workspace, scoring, id, jobContext);
    } catch (error) {
      jobContext.signal?.throwIfAborted();
      // A source that was removed meanwhile needs no scores, and a damaged one must not hold up the rest.
      if (listSegments(workspace.db, id).length > 0) failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return sourceIds.length;
}

export function runRescoreJob({ workspace, sourceIds }: RescoreInput, jobContext: JobContext): Promise<number> {
  return withWorkspace(workspace, (opened) => rescoreSources(opened, sourceIds, jobContext));
}
