import { defineJob } from '../../platform/jobs/job-definition.ts';

export const importHostFileJob = defineJob({
  name: 'importHostFile',
  process: 'ingest',
  load: async () => (await import('./import-host-file.ts')).runImportHostFileJob,
});
