import { Box, Button, Stack } from '@mui/material';
import { keepPreviousData, skipToken, useQuery, useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, type SyntheticEvent, useTransition } from 'react';
import { api, client, createJobQueryOptions } from '../../../bridge/api.ts';
import { useToastOnError } from '../../../components/use-action.ts';
import { PaneHeader } from '../PaneHeader.tsx';
import { useModelsView } from '../views.ts';
import { DataFields } from './DataFields.tsx';
import { ComparisonFields, ModelFields } from './ModelFields.tsx';
import { parseSettings, type TrainingSetRequest, useTrainingDraft } from './training-draft.ts';
import { TrainingSetPanels } from './TrainingSetPanels.tsx';

/** The form that trains a model or, if `isComparison`, compares several kinds. */
export function TrainingPane({ isComparison }: { isComparison: boolean }): ReactNode {
  const form = useTrainingDraft();
  const { draft } = form;
  const { data: kinds } = useSuspenseQuery(api.training.kinds.queryOptions());
  // Reading the data is too expensive to repeat after each workspace change.
  const options = { staleTime: 'static', gcTime: 0, placeholderData: keepPreviousData } as const;
  const preview = useQuery(createJobQueryOptions(api.training.preview, draft.trainingSet ?? skipToken, options));
  const [, setView] = useModelsView();
  const attempt = useToastOnError();
  const [isStarting, startTransition] = useTransition();
  const learner = kinds.find(({ kind }) => kind === draft.kind) ?? kinds[0];
  const suggestedName = preview.data ? `${learner.title} for ${preview.data.target}` : learner.title;
  const isReady = preview.data && 'outline' in preview.data && !preview.isFetching;

  function startJob(trainingSet: TrainingSetRequest): Promise<{ jobId: number }> {
    const { kind, validate, context } = draft;
    const common = { ...trainingSet, context, seed: Number(draft.seed) };
    if (isComparison)
      return client.training.compare.mutate({ ...common, kinds: draft.kinds, folds: Number(draft.folds) });
    const name = draft.name.trim() || suggestedName;
    const settings = parseSettings(draft, learner.defaults);
    return client.training.train.mutate({ ...common, name, kind, settings, validate });
  }

  function handleSubmit(event: SyntheticEvent): void {
    event.preventDefault();
    const { trainingSet } = draft;
    if (trainingSet)
      startTransition(
        async () => void (await attempt(startJob(trainingSet).then(({ jobId }) => setView(['job', String(jobId)])))),
      );
  }

  const submitButton = (
    <Button
      type="submit"
      variant="contained"
      disabled={!isReady || isStarting || (isComparison && draft.kinds.length < 2)}
    >
      {isComparison ? 'Start comparing' : 'Start training'}
    </Button>
  );
  return (
    <Stack component="form" onSubmit={handleSubmit} sx={{ gap: 1.5 }}>
      <PaneHeader title={isComparison ? 'Compare kinds of model' : 'Train a model'} actions={submitButton}>
        {isComparison
          ? 'Each kind learns from the same folds, with its default settings. No model is kept.'
          : 'No verdict changes until you promote it.'}
      </PaneHeader>
      <Box sx={{ display: 'grid', gridTemplateColumns: '300px minmax(0, 1fr)', gap: 1.5, alignItems: 'start' }}>
        <Stack sx={{ gap: 1.5 }}>
          <DataFields {...form} preview={preview.data} />
          {isComparison ? (
            <ComparisonFields {...form} kinds={kinds} />
          ) : (
            <ModelFields {...form} kinds={kinds} learner={learner} suggestedName={suggestedName} />
          )}
        </Stack>
        <Stack sx={{ gap: 1.5 }}>
          <TrainingSetPanels
            {...form}
            preview={preview.data}
            isReading={preview.isFetching}
            error={preview.error?.message}
          />
        </Stack>
      </Box>
    </Stack>
  );
}
