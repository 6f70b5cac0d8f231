import { defineJob } from '../../platform/jobs/job-definition.ts';

export const backUpJob = defineJob({
  name: 'backUp',
  process: 'ingest',
  isLowPriority: true,
  load: async () => (await import('./backup-jobs.ts')).runBackup,
  summarize: ({ summary }) => summary,
});

export const restoreBackupJob = defineJob({
  name: 'restoreBackup',
  process: 'ingest',
  load: async () => (await import('./backup-jobs.ts')).runRestore,
});
