import { Alert, Button, LinearProgress } from '@mui/material';
import { type ReactNode, useEffect } from 'react';
import type { JobStatus } from '../../../../main/platform/jobs/runner.ts';
import { api, client, queryClient, useJobs } from '../../../bridge/api.ts';
import { Panel } from '../../../components/Panel.tsx';
import { useToastOnError } from '../../../components/use-action.ts';
import { PaneHeader } from '../PaneHeader.tsx';
import { LossCurves } from '../scores/LossCurves.tsx';
import { isActiveTrainingJob, type ModelsView, useModelsView } from '../views.ts';

/**
 * Comparisons run one at a time, so the newest is this job's. A model needs its id, because it may equal an earlier
 * one.
 */
async function fetchResultView(name: JobStatus['name'], modelId: number | undefined): Promise<ModelsView> {
  if (name === 'compareModels') {
    const comparisons = await queryClient.fetchQuery({ ...api.training.comparisons.queryOptions(), staleTime: 0 });
    return ['comparison', String(comparisons.at(0)?.id)];
  }
  await queryClient.fetchQuery({ ...api.models.list.queryOptions(), staleTime: 0 });
  return ['model', String(modelId)];
}

/** Shows a training or comparison job's progress, and navigates to its result when it completes. */
export function JobPane({ id }: { id: number }): ReactNode {
  const job = useJobs().find((other) => other.id === id);
  const [, setView] = useModelsView();
  const attempt = useToastOnError();
  const finishedJobName = job?.state === 'done' ? job.name : undefined;
  const createdId = job?.createdId;
  useEffect(() => {
    if (finishedJobName)
      void fetchResultView(finishedJobName, createdId).then((view) => setView(view, { replace: true }));
  }, [finishedJobName, createdId, setView]);

  if (!job) return <Alert severity="info">That job is over.</Alert>;
  const { title, state, progress, epochs, errorMessage } = job;
  if (!isActiveTrainingJob(job) && !finishedJobName) {
    const returnToForm = (): void => setView(['new', job.name === 'trainModel' ? 'model' : 'comparison']);
    return (
      <>
        <PaneHeader title={title} actions={<Button onClick={returnToForm}>Back to the choices</Button>}>
          {errorMessage ? 'Failed' : 'Cancelled'}. Nothing was kept.
        </PaneHeader>
        {errorMessage && <Alert severity="error">{errorMessage}</Alert>}
      </>
    );
  }
  const cancelButton = <Button onClick={() => attempt(client.jobs.cancel.mutate({ id }))}>Cancel</Button>;
  return (
    <>
      <PaneHeader title={title} actions={cancelButton}>
        {state === 'waiting' ? 'Waiting its turn' : (progress?.stage ?? 'Starting')}. You can leave this screen
        meanwhile.
      </PaneHeader>
      <LinearProgress
        aria-label="Progress"
        variant={progress?.fraction === undefined ? 'indeterminate' : 'determinate'}
        value={100 * (progress?.fraction ?? 0)}
      />
      {epochs && (
        <Panel title="Training by epoch" subtitle="The curves start again with each fold, and for the final fit.">
          <LossCurves epochs={epochs} />
        </Panel>
      )}
    </>
  );
}
