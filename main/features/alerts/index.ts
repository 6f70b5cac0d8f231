export { setSuppressedAside } from './decisions.ts';
export { type Alert, findAlerts, listAlertFlowIds, readAlerts } from './queue.ts';
export { raiseAlerts, readFlaggedFlows, removeFlowsFromAlerts } from './raise.ts';
export { reconcileAlerts } from './reconcile.ts';
export { updateAlertSummaries } from './summaries.ts';
export { MATCH_FLAGGED } from './suppressions/hits.ts';
export { listSuppressions } from './suppressions/suppressions.ts';
