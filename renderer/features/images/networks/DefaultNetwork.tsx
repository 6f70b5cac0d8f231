import { Button, Stack, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ImageClassifierConfig } from '../../../../main/features/images/repository/classifier-config.ts';
import { MOBILENET_URL } from '../../../../main/shared/api/images.ts';
import { client } from '../../../bridge/api.ts';
import { files } from '../../../bridge/host.ts';
import { DescriptionList } from '../../../components/DescriptionList.tsx';
import { FormDialog } from '../../../components/forms/FormDialog.tsx';
import { Mono } from '../../../components/Mono.tsx';
import { useToastOnError } from '../../../components/use-action.ts';

function DownloadDialog({ onClose }: { onClose: () => void }): ReactNode {
  const attempt = useToastOnError();
  const [url, setUrl] = useState(MOBILENET_URL);
  const startDownload = (): Promise<boolean> => attempt(client.imageClassification.addBackbone.mutate({ url }));
  return (
    <FormDialog title="Download MobileNet" submitLabel="Download" onSubmit={startDownload} onClose={onClose}>
      <Typography color="textSecondary">
        This fetches about 10 MB of weights from their publisher, Google, or from a mirror that you name. Nothing about
        your images is sent.
      </Typography>
      <TextField label="Address of model.json" value={url} onChange={({ target }) => setUrl(target.value)} />
    </FormDialog>
  );
}

export function DefaultNetwork({ backbone }: Pick<ImageClassifierConfig, 'backbone'>): ReactNode {
  const attempt = useToastOnError();
  const [isDownloadDialogOpen, setIsDownloadDialogOpen] = useState(false);
  async function chooseWeightsDirectory(): Promise<void> {
    const directory = (await files.choose({ title: "Choose the folder with MobileNet's model.json", folder: true })).at(
      0,
    );
    if (directory) await client.imageClassification.addBackbone.mutate({ directory });
  }
  return (
    <>
      <Typography color="textSecondary">
        {backbone
          ? 'Frozen MobileNet and histograms of colour and texture, under a small Siamese head. The head trains by itself, in seconds, as your examples grow.'
          : "Without MobileNet's weights, images are compared by colour and texture alone. With them, Nightjar also sees objects. Name a folder that holds MobileNet v1 for TensorFlow.js, or download it."}
      </Typography>
      {backbone && (
        <DescriptionList
          columnCount={1}
          items={{ 'Weights from': backbone.from, 'SHA-256': <Mono>{backbone.sha256}</Mono> }}
        />
      )}
      <Stack direction="row" sx={{ gap: 1 }}>
        <Button onClick={() => attempt(chooseWeightsDirectory())}>Choose a folder of weights…</Button>
        <Button onClick={() => setIsDownloadDialogOpen(true)}>Download MobileNet…</Button>
      </Stack>
      {isDownloadDialogOpen && <DownloadDialog onClose={() => setIsDownloadDialogOpen(false)} />}
    </>
  );
}
