import { Alert, Button, Stack, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ImageClassifierConfig } from '../../../../main/features/images/repository/classifier-config.ts';
import { PAPER_EPOCHS } from '../../../../main/shared/api/images.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { api, client, createJobQueryOptions, isJobActive, useJobs } from '../../../bridge/api.ts';
import { Time } from '../../../components/Time.tsx';
import { useToastOnError } from '../../../components/use-action.ts';
import { LossCurves } from '../../models/scores/LossCurves.tsx';

export function PaperNetwork({
  siameseNetwork,
  categoryCount,
}: Pick<ImageClassifierConfig, 'siameseNetwork'> & { categoryCount: number }): ReactNode {
  const attempt = useToastOnError();
  const isNative = useQuery(createJobQueryOptions(api.imageClassification.isNativeBackend, undefined)).data;
  const job = useJobs().find((other) => other.name === 'trainSiameseNetwork' && isJobActive(other));
  const [epochs, setEpochs] = useState(String(PAPER_EPOCHS));
  const epochMetrics = job ? job.epochs : siameseNetwork?.epochs;
  return (
    <>
      <Typography color="textSecondary">
        Six convolutions that learn from your examples alone, by contrastive loss on augmented pairs. It needs no
        weights, takes minutes to train, and is usually less accurate than the default.
      </Typography>
      {isNative === false && (
        <Alert severity="warning" role="note">
          It cannot be trained here: that needs the native TensorFlow backend (@tensorflow/tfjs-node), which this
          installation lacks. The default network works without it.
        </Alert>
      )}
      <Stack direction="row" sx={{ alignItems: 'flex-end', gap: 1 }}>
        <TextField
          label="Epochs"
          type="number"
          value={epochs}
          onChange={({ target }) => setEpochs(target.value)}
          sx={{ width: 90 }}
        />
        {job ? (
          <Button onClick={() => attempt(client.jobs.cancel.mutate({ id: job.id }))}>Cancel the training</Button>
        ) : (
          <Button
            disabled={!isNative || categoryCount < 2}
            onClick={() => attempt(client.imageClassification.trainSiameseNetwork.mutate({ epochs: Number(epochs) }))}
          >
            Train
          </Button>
        )}
        <Typography variant="body2" color="textSecondary" sx={{ pb: 0.75 }}>
          {categoryCount < 2 && 'It needs examples of two categories. '}
          {job && `Epoch ${job.epochs?.length ?? 0}`}
          {siameseNetwork && !job && (
            <>
              Trained on {pluralize(siameseNetwork.examples, 'example')},{' '}
              <Time timeUs={siameseNetwork.trainedAt} precision="minute" />
            </>
          )}
        </Typography>
      </Stack>
      {epochMetrics && epochMetrics.length > 1 && <LossCurves epochs={epochMetrics} />}
    </>
  );
}
