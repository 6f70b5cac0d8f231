import CloseIcon from '@mui/icons-material/Close';
import { IconButton, LinearProgress, Paper, Stack, Typography } from '@mui/material';
import { type ReactNode, useEffect } from 'react';
import type { JobStatus } from '../../main/platform/jobs/runner.ts';
import { client, isJobActive, subscribeToJobEnds, useJobs } from '../bridge/api.ts';
import { createErrorToast, type Toast, useToast } from '../components/toasts.tsx';

function createEndToast({ state, title, errorMessage, summary, warnings }: JobStatus): Toast | undefined {
  if (state === 'failed') return createErrorToast(errorMessage);
  if (state === 'cancelled') return { message: `${title}: cancelled` };
  if (!summary) return undefined;
  if (warnings.length === 0) return { message: summary };
  const remainder = warnings.length > 1 ? ` (and ${warnings.length - 1} more)` : '';
  return { message: `${summary}. ${warnings[0]}${remainder}`, isWarning: true };
}

function isVisible(job: JobStatus): boolean {
  return isJobActive(job) || (!job.isDismissed && (job.state === 'failed' || job.warnings.length > 0));
}

/** Lists active jobs. Errors and warnings stay listed until dismissed, since a later toast may replace theirs. */
export function RunningJobs(): ReactNode {
  const jobs = useJobs();
  const showToast = useToast();
  useEffect(
    () =>
      subscribeToJobEnds((job) => {
        const endToast = createEndToast(job);
        if (endToast) showToast(endToast);
      }),
    [showToast],
  );

  function cancelOrDismissJob(job: JobStatus): void {
    const procedure = isJobActive(job) ? client.jobs.cancel : client.jobs.dismiss;
    procedure.mutate({ id: job.id }).catch((error: unknown) => showToast(createErrorToast(error)));
  }

  return (
    <Stack role="region" aria-label="Jobs" sx={{ gap: 0.75, mb: 0.5, maxHeight: 260, overflow: 'auto', flexShrink: 0 }}>
      {jobs.filter(isVisible).map((job) => (
        <JobCard key={job.id} job={job} onClose={() => cancelOrDismissJob(job)} />
      ))}
    </Stack>
  );
}

function JobCard({ job, onClose }: { job: JobStatus; onClose: () => void }): ReactNode {
  const { state, progress, errorMessage, warnings } = job;
  const title = job.title || 'Background job';
  const percent = progress?.fraction === undefined ? undefined : Math.round(progress.fraction * 100);
  const stage = state === 'waiting' ? 'Waiting' : (progress?.stage ?? 'Starting');
  return (
    <Paper variant="outlined" sx={{ p: 1, pt: 0.5 }}>
      <Stack direction="row" sx={{ alignItems: 'center', mr: -0.5 }}>
        <Typography variant="h3" component="p" noWrap title={title} sx={{ flex: 1 }}>
          {title}
        </Typography>
        <IconButton
          aria-label={`${isJobActive(job) ? 'Cancel' : 'Dismiss'}: ${title}`}
          onClick={onClose}
          sx={{ p: 0.5 }}
        >
          <CloseIcon fontSize="small" />
        </IconButton>
      </Stack>
      <Typography
        variant="caption"
        component="p"
        color={errorMessage ? 'error' : 'textSecondary'}
        sx={{ overflowWrap: 'anywhere' }}
      >
        {isJobActive(job) ? stage : errorMessage}
      </Typography>
      {warnings.map((warning, index) => (
        <Typography key={index} variant="caption" component="p" color="warning" sx={{ overflowWrap: 'anywhere' }}>
          {warning}
        </Typography>
      ))}
      {state === 'running' && (
        <LinearProgress
          aria-label={title}
          variant={percent === undefined ? 'indeterminate' : 'determinate'}
          value={percent}
          sx={{ mt: 0.75 }}
        />
      )}
    </Paper>
  );
}
