import type { JobRequest } from '../../platform/jobs/messages.ts';
import { handleJobRequest } from '../../platform/jobs/serve-jobs.ts';
import { JOBS } from '../job-registry.ts';
import { connectMainServices } from './main-service-client.ts';
import type { ServiceResponse } from './messages.ts';

const { parentPort } = process;

connectMainServices();
parentPort.on('message', ({ data }: { data: JobRequest | ServiceResponse }) => {
  if ('name' in data) void handleJobRequest(JOBS, data, (report) => parentPort.postMessage(report));
});

// Electron would only warn, and leave the job waiting for ever.
process.on('unhandledRejection', (error) => {
  throw error;
});
