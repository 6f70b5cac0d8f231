import { defineJob } from '../../platform/jobs/job-definition.ts';

export const previewReportJob = defineJob({
  name: 'previewReport',
  process: 'ingest',
  load: async () => (await import('./preview.ts')).runPreviewReportJob,
});

export const saveReportJob = defineJob({
  name: 'saveReport',
  process: 'ingest',
  load: async () => (await import('./report-jobs.ts')).runSaveReportJob,
});

export const issueReportJob = defineJob({
  name: 'issueReport',
  process: 'ingest',
  load: async () => (await import('./report-jobs.ts')).runIssueReportJob,
});
