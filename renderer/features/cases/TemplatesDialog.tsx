import { Button, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatTlp } from '../../../main/shared/api/cases.ts';
import { pluralize, toTitle } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { InfoDialog } from '../../components/forms/InfoDialog.tsx';
import { useUndoableAction } from '../../components/use-action.ts';

export function TemplatesDialog({ onClose }: { onClose: () => void }): ReactNode {
  const perform = useUndoableAction();
  const templates = useQuery(api.cases.templates.queryOptions()).data ?? [];
  return (
    <InfoDialog title="Case templates" onClose={onClose}>
      <Typography color="textSecondary" sx={{ mb: 1 }}>
        To make your own, set up a case and choose “Save as a template”.
      </Typography>
      {templates.map(({ name, saved, tasks, severity, tlp, tags = [], techniques = [] }) => (
        <Stack key={name} direction="row" sx={{ alignItems: 'center', py: 1, borderTop: 1, borderColor: 'divider' }}>
          <Stack sx={{ flex: 1 }}>
            <Typography variant="h3">{name}</Typography>
            <Typography variant="body2" color="textSecondary">
              {[
                pluralize(tasks.length, 'task'),
                severity && toTitle(severity),
                tlp && formatTlp(tlp),
                ...tags,
                ...techniques,
              ]
                .filter(Boolean)
                .join(' · ')}
            </Typography>
          </Stack>
          {saved && (
            <Button aria-label={`Remove ${name}`} onClick={() => perform(client.cases.removeTemplate.mutate({ name }))}>
              Remove
            </Button>
          )}
        </Stack>
      ))}
    </InfoDialog>
  );
}
