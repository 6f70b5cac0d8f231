import { defineJob } from '../../platform/jobs/job-definition.ts';

export const syncAlertsJob = defineJob({
  name: 'syncAlerts',
  process: 'ingest',
  load: async () => (await import('./sync-alerts.ts')).runSyncAlertsJob,
});
