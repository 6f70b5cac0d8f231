import { defineJob } from '../../platform/jobs/job-definition.ts';

export const rescoreJob = defineJob({
  name: 'rescore',
  process: 'infer',
  isLowPriority: true,
  load: async () => (await import('./rescore.ts')).runRescoreJob,
});
