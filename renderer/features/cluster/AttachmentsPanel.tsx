import DetachIcon from '@mui/icons-material/LinkOff';
import { Button, IconButton, Table, TableBody, TableCell, TableRow, TextField } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api, client, type Outputs, queryClient } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { SelectField } from '../../components/forms/SelectField.tsx';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { useToast } from '../../components/toasts.tsx';
import { useToastOnError } from '../../components/use-action.ts';

const invalidateClusterStatus = (): Promise<void> => queryClient.invalidateQueries(api.cluster.status.queryFilter());

function AttachDialog({ onClose }: { onClose: () => void }): ReactNode {
  const attempt = useToastOnError();
  const toast = useToast();
  const [pattern, setPattern] = useState('');
  const [hours, setHours] = useState(24);

  async function attachIndices(): Promise<void> {
    const { documentCount } = await client.cluster.attach.mutate({ pattern, hours });
    toast({ message: `Attached ${pattern}, with ${pluralize(documentCount, 'document')} for the workers to score` });
    await invalidateClusterStatus();
  }

  return (
    <FormDialog
      title="Attach indices"
      submitLabel="Attach"
      disabled={!pattern}
      onSubmit={() => attempt(attachIndices())}
      onClose={onClose}
    >
      <TextField
        autoFocus
        label="Index, alias or pattern"
        placeholder="filebeat-*"
        value={pattern}
        onChange={({ target }) => setPattern(target.value)}
      />
      <SelectField
        label="Period"
        helperText="A host’s flows of one period are scored together, and again whenever that period grows."
        options={[24, 6, 1].map((periodHours) => [periodHours, pluralize(periodHours, 'hour')])}
        value={hours}
        onChange={setHours}
      />
    </FormDialog>
  );
}

export function AttachmentsPanel({
  attachments,
}: Pick<NonNullable<Outputs['cluster']['status']>, 'attachments'>): ReactNode {
  const attempt = useToastOnError();
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  return (
    <Panel
      title="Attached indices"
      subtitle="Zeek, Suricata or NetFlow records in ECS. They are read, and never written to."
      disablePadding
      actions={<Button onClick={() => setIsDialogOpen(true)}>Attach</Button>}
    >
      {attachments.length > 0 && (
        <Table>
          <TableHeader titles={['Pattern', 'Period', '']} />
          <TableBody>
            {attachments.map(({ pattern, hours }) => (
              <TableRow key={pattern}>
                <TableCell sx={{ overflowWrap: 'anywhere' }}>{pattern}</TableCell>
                <TableCell>{pluralize(hours, 'hour')}</TableCell>
                <TableCell padding="checkbox">
                  <IconButton
                    aria-label={`Detach ${pattern}`}
                    onClick={() => attempt(client.cluster.detach.mutate({ pattern }).then(invalidateClusterStatus))}
                  >
                    <DetachIcon />
                  </IconButton>
                </TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      )}
      {isDialogOpen && <AttachDialog onClose={() => setIsDialogOpen(false)} />}
    </Panel>
  );
}
