import { defineJob } from '../../platform/jobs/job-definition.ts';

export const addEvidenceJob = defineJob({
  name: 'addEvidence',
  process: 'ingest',
  load: async () => (await import('./add-evidence.ts')).runAddEvidenceJob,
});
