import { Alert, Button, Stack, Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState, useTransition } from 'react';
import { getNowMicros } from '../../../main/shared/format/time.ts';
import { api, client } from '../../bridge/api.ts';
import { files, host } from '../../bridge/host.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time, useTimeFormatter } from '../../components/Time.tsx';
import { useToastOnError } from '../../components/use-action.ts';

function RestoredNotice({ directory }: { directory: string }): ReactNode {
  const { openWorkspace } = host;
  return (
    <Alert
      severity="success"
      variant="outlined"
      action={openWorkspace && <Button onClick={() => openWorkspace(directory)}>Open it</Button>}
      sx={{ alignItems: 'center', overflowWrap: 'anywhere' }}
    >
      The backup is restored to <Mono>{directory}</Mono>.
      {!openWorkspace && (
        <>
          {' '}
          To use it, give that folder to <Mono>nightjar serve --workspace</Mono>.
        </>
      )}
    </Alert>
  );
}

export function BackupPanel(): ReactNode {
  const { folder: directory, lastAt } = useSuspenseQuery(api.backups.status.queryOptions()).data;
  const toastOnError = useToastOnError();
  const timeFormatter = useTimeFormatter();
  const [isSaving, startSaving] = useTransition();
  const [isRestoring, startRestoring] = useTransition();
  const [restoredDirectory, setRestoredDirectory] = useState<string | null>(null);

  const saveBackup = (): Promise<boolean> =>
    files.save(`nightjar-backup-${timeFormatter.format(getNowMicros(), 'day')}.zip`, (path) =>
      client.backups.save.mutate({ path }),
    );

  async function restoreBackup(): Promise<void> {
    const path = (await files.choose({ title: 'Restore a backup' })).at(0);
    if (path) setRestoredDirectory(await client.backups.restore.mutate({ path }));
  }

  const actions = (
    <>
      <Button
        loading={isRestoring}
        onClick={() => startRestoring(async () => void (await toastOnError(restoreBackup())))}
      >
        Restore a backup
      </Button>
      <Button loading={isSaving} onClick={() => startSaving(async () => void (await toastOnError(saveBackup())))}>
        Back up
      </Button>
    </>
  );
  const details = {
    Folder: <Mono>{directory}</Mono>,
    'Last backup': lastAt === null ? 'Never' : <Time timeUs={lastAt} precision="minute" />,
  };
  return (
    <Panel title="Workspace" actions={actions}>
      <Stack sx={{ gap: 1.5 }}>
        <DescriptionList items={details} columnCount={2} />
        <Typography variant="body2" color="textSecondary">
          A backup is one zip file with every flow, decision, case and model, and is not encrypted. You can keep working
          while it is made. A restore makes a new workspace beside this one, which stays as it is.
        </Typography>
        {restoredDirectory && <RestoredNotice directory={restoredDirectory} />}
      </Stack>
    </Panel>
  );
}
