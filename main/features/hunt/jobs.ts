import { defineJob } from '../../platform/jobs/job-definition.ts';
import { pluralize } from '../../shared/format/format.ts';

export const exportFlowsJob = defineJob({
  name: 'exportFlows',
  process: 'ingest',
  load: async () => (await import('./export-flows.ts')).runExportFlowsJob,
  summarize: (flowCount) => `Exported ${pluralize(flowCount, 'flow')}`,
});

export const compactSegmentsJob = defineJob({
  name: 'compactSegments',
  process: 'ingest',
  isLowPriority: true,
  load: async () => (await import('../../storage/compaction.ts')).runCompactionJob,
  summarize: () => undefined,
});
