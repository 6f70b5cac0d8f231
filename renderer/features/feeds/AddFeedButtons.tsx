import { Button, Stack, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { client } from '../../bridge/api.ts';
import { files, isDesktop } from '../../bridge/host.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { ImportOptionFields, type ImportOptions } from '../sources/ImportOptionsDialog.tsx';

function WatchDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [directory, setDirectory] = useState('');
  const [readOptions, setReadOptions] = useState<ImportOptions>({ timeZone: 'UTC' });
  const toastOnError = useToastOnError();
  const chooseDirectory = async (): Promise<void> =>
    setDirectory((await files.choose({ title: 'Watch a folder', folder: true })).at(0) ?? directory);
  return (
    <FormDialog
      title="Watch a folder"
      submitLabel="Watch"
      disabled={!directory}
      onSubmit={() => toastOnError(client.feeds.watch.mutate({ folder: directory, ...readOptions }))}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        Its captures and logs are read now, and then as they appear, grow and rotate. They are never changed.
      </Typography>
      <Stack direction="row" sx={{ gap: 1, alignItems: 'end' }}>
        <TextField
          autoFocus
          fullWidth
          label={isDesktop ? 'Folder' : 'Folder on the server'}
          placeholder="/opt/zeek/logs"
          value={directory}
          onChange={({ target }) => setDirectory(target.value)}
        />
        {isDesktop && <Button onClick={chooseDirectory}>Choose…</Button>}
      </Stack>
      <ImportOptionFields options={readOptions} onChange={setReadOptions} />
    </FormDialog>
  );
}

function CollectDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [endpoint, setEndpoint] = useState('127.0.0.1:2055');
  const toastOnError = useToastOnError();
  return (
    <FormDialog
      title="Collect NetFlow and IPFIX"
      submitLabel="Listen"
      onSubmit={() => toastOnError(client.feeds.collect.mutate({ endpoint }))}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        Nightjar listens on this UDP port whenever the workspace is open, until you stop it. Exporters are not
        authenticated, so allow only your own to reach it.
      </Typography>
      <TextField
        autoFocus
        label="Address and port"
        helperText="127.0.0.1 accepts exports from this machine only. For a router, enter the address that it sends to."
        value={endpoint}
        onChange={({ target }) => setEndpoint(target.value)}
      />
    </FormDialog>
  );
}

export function AddFeedButtons(): ReactNode {
  const [openDialog, setOpenDialog] = useState<'folder' | 'collector'>();
  const onClose = (): void => setOpenDialog(undefined);
  return (
    <>
      <Button onClick={() => setOpenDialog('folder')}>Watch a folder…</Button>
      <Button onClick={() => setOpenDialog('collector')}>Collect NetFlow…</Button>
      {openDialog === 'folder' && <WatchDialog onClose={onClose} />}
      {openDialog === 'collector' && <CollectDialog onClose={onClose} />}
    </>
  );
}
