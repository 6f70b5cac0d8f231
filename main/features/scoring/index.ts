export { commitSegments, deleteSourceRows } from './commit.ts';
export { readContextBatches } from './context-segments.ts';
export { rescoreJob } from './jobs.ts';
export { getModelRole, type LoadedModel, prepareModel } from './promoted-models.ts';
export { commitReconciled, remergeFlows, removeSource } from './reconcile/commit-reconciled.ts';
export type { Reconciliation } from './reconcile/reconcile.ts';
export type { StagedSource } from './reconcile/request.ts';
export { listRelayLists } from './relay-lists.ts';
export { scheduleRescore } from './schedule-rescore.ts';
export {
  computeScoringKey,
  createSourceDetector,
  listStaleSourceIds,
  loadScoringConfig,
  type ScoringConfig,
} from './scoring-config.ts';
export { SourceScorer } from './source-scorer.ts';
