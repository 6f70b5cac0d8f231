import { defineJob } from '../../platform/jobs/job-definition.ts';

export const runFeedJob = defineJob({
  name: 'runFeed',
  process: 'ingest',
  load: async () => (await import('./run-feed.ts')).runFeedReaderJob,
});

export const applyRetentionJob = defineJob({
  name: 'applyRetention',
  process: 'ingest',
  load: async () => (await import('./retention.ts')).runApplyRetentionJob,
});
