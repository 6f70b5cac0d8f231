import * as backupJobs from '../features/backup/jobs.ts';
import * as casesJobs from '../features/cases/jobs.ts';
import * as clusterJobs from '../features/cluster/jobs.ts';
import * as exportsJobs from '../features/exports/jobs.ts';
import * as feedsJobs from '../features/feeds/jobs.ts';
import * as hostsJobs from '../features/hosts/jobs.ts';
import * as huntJobs from '../features/hunt/jobs.ts';
import * as imagesJobs from '../features/images/jobs.ts';
import * as labellingJobs from '../features/labelling/jobs.ts';
import * as labelsJobs from '../features/labels/jobs.ts';
import * as modelsJobs from '../features/models/jobs.ts';
import * as reportsJobs from '../features/reports/jobs.ts';
import * as scoringJobs from '../features/scoring/jobs.ts';
import * as sourcesJobs from '../features/sources/jobs.ts';
import type { JobDefinition } from '../platform/jobs/job-definition.ts';

/** Every feature's jobs, from which a job process looks up the one that it is asked to run. */
export const JOBS: JobDefinition[] = [
  backupJobs,
  casesJobs,
  clusterJobs,
  exportsJobs,
  feedsJobs,
  hostsJobs,
  huntJobs,
  imagesJobs,
  labellingJobs,
  labelsJobs,
  modelsJobs,
  reportsJobs,
  scoringJobs,
  sourcesJobs,
].flatMap((exports) =>
  Object.values<JobDefinition | ((input: never) => unknown)>(exports).filter((value) => typeof value === 'object'),
);
