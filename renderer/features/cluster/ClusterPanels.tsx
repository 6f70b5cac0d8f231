import ClusterIcon from '@mui/icons-material/DnsOutlined';
import { Alert, Button, Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState, useTransition } from 'react';
import { api, client, queryClient } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { useClusterStatus } from '../../components/use-cluster.ts';
import { AttachmentsPanel } from './AttachmentsPanel.tsx';
import { ConnectDialog } from './ConnectDialog.tsx';
import { ScoringPanel } from './ScoringPanel.tsx';

function DisconnectDialog({ onClose }: { onClose: () => void }): ReactNode {
  const attempt = useToastOnError();
  return (
    <FormDialog
      title="Disconnect from the cluster?"
      submitLabel="Disconnect"
      onSubmit={() => attempt(client.cluster.disconnect.mutate())}
      onClose={onClose}
    >
      <Typography>
        The cluster’s alerts leave this workspace for good, with how they were closed. Cases and labels stay, and
        nothing on the cluster changes.
      </Typography>
    </FormDialog>
  );
}

export function ClusterPanels(): ReactNode {
  const { data: connection } = useSuspenseQuery(api.cluster.connection.queryOptions());
  const { data: status, error } = useClusterStatus();
  const attempt = useToastOnError();
  const [openDialog, setOpenDialog] = useState<'connect' | 'disconnect'>();
  const [isRefreshing, startRefresh] = useTransition();
  const closeDialog = (): void => setOpenDialog(undefined);

  async function refreshAlerts(): Promise<void> {
    await attempt(client.cluster.refresh.mutate());
    await queryClient.invalidateQueries();
  }

  const actions = connection && (
    <>
      <Button loading={isRefreshing} onClick={() => startRefresh(refreshAlerts)}>
        Refresh
      </Button>
      <Button onClick={() => setOpenDialog('connect')}>Change</Button>
      <Button onClick={() => setOpenDialog('disconnect')}>Disconnect</Button>
    </>
  );
  return (
    <>
      <Panel
        title="OpenSearch"
        subtitle={connection && 'Flows are read from the cluster. Decisions, cases and labels stay in this workspace.'}
        actions={actions}
      >
        {connection ? (
          <DescriptionList
            columnCount={4}
            items={{
              Nodes: connection.nodes.join(', '),
              Indices: `${connection.prefix}-*`,
              'Signed in as': connection.username ?? connection.certFile ?? 'No one',
              TLS: connection.nodes.every((node) => node.startsWith('https:')) ? 'Checked' : 'None, on this machine',
            }}
          />
        ) : (
          <EmptyState
            icon={ClusterIcon}
            title="This workspace keeps its own flows"
            actions={
              <Button variant="contained" onClick={() => setOpenDialog('connect')}>
                Connect to a cluster
              </Button>
            }
          >
            When flows outgrow one machine, an empty workspace can read them from OpenSearch, with the same screens.
          </EmptyState>
        )}
        {connection && error && (
          <Alert severity="error" sx={{ mt: 1.5 }}>
            {error.message}
          </Alert>
        )}
      </Panel>
      {connection && status && !error && (
        <>
          <AttachmentsPanel attachments={status.attachments} />
          <ScoringPanel sources={status.sources} sourceCount={status.sourceCount} />
        </>
      )}
      {openDialog === 'connect' && <ConnectDialog connection={connection} onClose={closeDialog} />}
      {openDialog === 'disconnect' && <DisconnectDialog onClose={closeDialog} />}
    </>
  );
}
