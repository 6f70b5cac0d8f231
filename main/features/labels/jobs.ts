import { defineJob } from '../../platform/jobs/job-definition.ts';
import { pluralize } from '../../shared/format/format.ts';

export const importLabelsJob = defineJob({
  name: 'importLabels',
  process: 'ingest',
  load: async () => (await import('./csv-import.ts')).runImportLabelsJob,
});

export const exportLabelsJob = defineJob({
  name: 'exportLabels',
  process: 'ingest',
  load: async () => (await import('./csv-export.ts')).runExportLabelsJob,
  summarize: (labelCount) => `Exported ${pluralize(labelCount, 'label')}`,
});
