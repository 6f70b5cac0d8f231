import type { JobRequest } from '../platform/jobs/messages.ts';
import { handleJobRequest } from '../platform/jobs/serve-jobs.ts';
import { JOBS } from './job-registry.ts';

process.title = `nightjar ${process.argv[2]}`;
process.on(
  'message',
  (request: JobRequest) => void handleJobRequest(JOBS, request, (report) => process.send?.(report)),
);
process.on('disconnect', () => process.exit());
