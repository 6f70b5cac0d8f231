export { getTrainingClassName, listLabelClasses } from './classes.ts';
export {
  appendContextColumns,
  appendContextFlows,
  computeHostContext,
  CONTEXT_COLUMNS,
  usesHostContext,
} from './host-context.ts';
export { getLabelRevision, summarizeLabels } from './label-queries.ts';
export { type FlowSnapshot, readSnapshotBatch, readSnapshots } from './snapshots.ts';
export {
  buildExampleTable,
  isTrainableColumn,
  LABEL_COLUMN,
  type LabelledExample,
  listExamples,
  readLabelTable,
} from './training.ts';
export { deleteInvalidatedLabels, labelTriageDecisions } from './triage.ts';
