import { Alert, Button, CircularProgress, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, client, createJobQueryOptions } from '../../bridge/api.ts';
import { useToastOnError } from '../../components/use-action.ts';

/** Mounting either component keeps the classification up to date. */
const classificationQuery = createJobQueryOptions(api.imageClassification.ensureClassified, undefined);

export function ClassificationProgress(): ReactNode {
  if (!useQuery(classificationQuery).isFetching) return null;
  // The delay prevents flicker from the quick check that follows every change.
  const delayedFadeIn = { animation: 'appear 0.2s 0.4s both', '@keyframes appear': { from: { opacity: 0 } } };
  return (
    <Stack direction="row" sx={{ alignItems: 'center', gap: 1, mr: 1, ...delayedFadeIn }}>
      <CircularProgress size={14} aria-label="Classifying images" />
      <Typography variant="body2">Classifying</Typography>
    </Stack>
  );
}

export function ClassificationError(): ReactNode {
  const attempt = useToastOnError();
  const { data, refetch } = useQuery(classificationQuery);
  if (!data?.failure) return null;
  const retryClassification = (): unknown => attempt(client.imageClassification.retry.mutate().then(() => refetch()));
  return (
    <Alert severity="warning" square action={<Button onClick={retryClassification}>Classify again</Button>}>
      The classification is out of date: {data.failure}
    </Alert>
  );
}
