import SendIcon from '@mui/icons-material/SendOutlined';
import { Alert, Button, Stack, Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { formatQueueState } from './queue-state.ts';

export function QueuePanel(): ReactNode {
  const { data: state } = useSuspenseQuery(api.forwarding.state.queryOptions());
  const [isStopping, setIsStopping] = useState(false);
  const toastOnError = useToastOnError();
  if (!state)
    return (
      <Panel title="Queue">
        <EmptyState icon={SendIcon} title="Forwarding is off">
          Nothing is sent until you start it. Alerts then wait here, on disk, whenever the receiver is down.
        </EmptyState>
      </Panel>
    );
  const { name, paused, waiting, waitingSince, refused, refusal, sent, sentAt, errorMessage, retryAt } = state;
  const stopForwarding = (): Promise<boolean> => toastOnError(client.forwarding.stop.mutate());
  return (
    <Panel
      title="Queue"
      subtitle={name}
      actions={
        <>
          {!paused && (errorMessage ?? refusal) && (
            <Button onClick={() => toastOnError(client.forwarding.retry.mutate())}>Retry now</Button>
          )}
          <Button onClick={() => toastOnError(client.forwarding.pause.mutate({ paused: !paused }))}>
            {paused ? 'Resume' : 'Pause'}
          </Button>
          <Button onClick={() => setIsStopping(true)}>Turn off…</Button>
        </>
      }
    >
      <Stack sx={{ gap: 1.5, maxWidth: 860 }}>
        <DescriptionList
          columnCount={6}
          items={{
            State: formatQueueState(state),
            Waiting: formatCount(waiting),
            'Waiting since': waitingSince && <Time timeUs={waitingSince} />,
            'Next retry': errorMessage && !paused && retryAt > 0 ? <Time timeUs={retryAt} /> : null,
            Sent: formatCount(sent),
            'Last sent': sentAt && <Time timeUs={sentAt} />,
          }}
        />
        {errorMessage && <Alert severity="warning">{errorMessage}. The alerts stay in the queue.</Alert>}
        {refusal && (
          <Alert severity="error">
            The receiver refused {pluralize(refused, 'alert')}: {refusal}. They are kept until you try again.
          </Alert>
        )}
      </Stack>
      {isStopping && (
        <FormDialog
          title="Turn forwarding off"
          submitLabel="Turn off"
          onSubmit={stopForwarding}
          onClose={() => setIsStopping(false)}
        >
          <Typography>
            The receiver and its secrets are forgotten
            {waiting + refused > 0 && `, and ${pluralize(waiting + refused, 'queued alert')} will not be sent`}.
          </Typography>
        </FormDialog>
      )}
    </Panel>
  );
}
