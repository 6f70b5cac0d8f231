import { Button, Stack, TextField, Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { formatBytes, pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useToastOnError } from '../../components/use-action.ts';

type Retention = Record<'retentionDays' | 'retentionGigabytes', number | null>;

const FIELDS = [
  { name: 'retentionDays', label: 'Days to keep flows' },
  { name: 'retentionGigabytes', label: 'Maximum size (GB)' },
] as const;

function RetentionDialog({ saved, onClose }: { saved: Retention; onClose: () => void }): ReactNode {
  const [retention, setRetention] = useState(saved);
  const toastOnError = useToastOnError();
  return (
    <FormDialog
      title="Retention"
      submitLabel="Save and apply"
      onSubmit={() => toastOnError(client.feeds.setRetention.mutate(retention))}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        Feeds’ flows past either limit are deleted with their alerts, oldest first, and this cannot be undone.
      </Typography>
      {FIELDS.map(({ name, label }, index) => (
        <TextField
          key={name}
          autoFocus={index === 0}
          type="number"
          label={label}
          placeholder="No limit"
          slotProps={{ htmlInput: { step: 'any' } }}
          defaultValue={saved[name] ?? ''}
          onChange={({ target }) => setRetention({ ...retention, [name]: target.value ? Number(target.value) : null })}
        />
      ))}
    </FormDialog>
  );
}

function describeRetention({ retentionDays: days, retentionGigabytes: gigabytes }: Retention): string {
  const limits = [days && `for ${pluralize(days, 'day')}`, gigabytes && `up to ${gigabytes} GB`].filter(Boolean);
  return limits.length > 0 ? `are kept ${limits.join(', ')}` : 'are kept without limit';
}

export function RetentionPanel(): ReactNode {
  const { data: settings } = useSuspenseQuery(api.settings.get.queryOptions());
  const { data: bytes } = useSuspenseQuery(api.feeds.bytes.queryOptions());
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  return (
    <Panel title="Retention" actions={<Button onClick={() => setIsDialogOpen(true)}>Change retention…</Button>}>
      <Stack sx={{ gap: 0.5 }}>
        <Typography>
          Feeds’ flows take {formatBytes(bytes)}, and {describeRetention(settings)}.
        </Typography>
        <Typography color="textSecondary">Retention never deletes labels, cases or imported files.</Typography>
      </Stack>
      {isDialogOpen && <RetentionDialog saved={settings} onClose={() => setIsDialogOpen(false)} />}
    </Panel>
  );
}
