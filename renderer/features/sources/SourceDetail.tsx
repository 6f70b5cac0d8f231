import { Alert, Box, Button, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { describeOverlap, type IngestStats } from '../../../main/shared/flows/ingest-stats.ts';
import { formatBytes, formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { client, type Outputs } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Time } from '../../components/Time.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { ImportOptionsDialog } from './ImportOptionsDialog.tsx';

export type Source = Outputs['sources']['list'][number];

function SkippedList({ stats: { skipped, unit, read } }: { stats: IngestStats }): ReactNode {
  if (read === 0) return 'No data received yet.';
  if (skipped.length === 0) return `Nothing: all ${formatCount(read)} ${unit} were used.`;
  return skipped.map(({ reason, count, examples, file }) => (
    <div key={reason}>
      {pluralize(count, unit.slice(0, -1))}: {reason}{' '}
      {examples.length > 0 && (
        <Typography component="span" variant="inherit" color="textSecondary">
          ({unit === 'rows' ? 'line' : 'packet'} {examples.join(', ')}
          {count > examples.length && ', …'}
          {file && ` in ${file}`})
        </Typography>
      )}
    </div>
  ));
}

function SourceActions({ source: { id, name, flows, path, stale, ingestStats } }: { source: Source }): ReactNode {
  const [openDialog, setOpenDialog] = useState<'reading' | 'removal'>();
  const toastOnError = useToastOnError();
  const onClose = (): void => setOpenDialog(undefined);
  return (
    <Stack direction="row" sx={{ gap: 1 }}>
      {stale && (
        <Button onClick={() => toastOnError(client.sources.rescore.mutate({ id }))}>
          Rescore with the current settings
        </Button>
      )}
      {path && ingestStats.unit === 'rows' && (
        <Button onClick={() => setOpenDialog('reading')}>Change time zone or dates…</Button>
      )}
      <Button color="error" onClick={() => setOpenDialog('removal')}>
        Remove…
      </Button>
      {openDialog === 'reading' && (
        <ImportOptionsDialog
          title={`Read ${name} again`}
          note="Its flows are replaced, and your decisions on its alerts stay."
          timeZone={ingestStats.assumedTimeZone}
          onSubmit={(options) => toastOnError(client.sources.reimport.mutate({ id, ...options }))}
          onClose={onClose}
        />
      )}
      {openDialog === 'removal' && (
        <FormDialog
          title={`Remove ${name}?`}
          submitLabel="Remove"
          onSubmit={() => toastOnError(client.sources.remove.mutate({ id }))}
          onClose={onClose}
        >
          Its {pluralize(flows, 'flow')} and their alerts leave the workspace, and this cannot be undone. What another
          source also holds stays, cases keep what they cite, and your own file is not touched.
        </FormDialog>
      )}
    </Stack>
  );
}

/** Shows a source's warnings, skipped records, visibility note and file details. */
export function SourceDetail({ source }: { source: Source }): ReactNode {
  const { ingestStats, relatedLogs } = source;
  const overlapText = describeOverlap(ingestStats);
  return (
    <Stack sx={{ gap: 1.5, py: 1, pl: 4.5 }}>
      {ingestStats.warnings.map((warning) => (
        <Alert key={warning} severity="warning" role="note" sx={{ overflowWrap: 'anywhere' }}>
          {warning}
        </Alert>
      ))}
      <Box sx={{ display: 'grid', gridTemplateColumns: '1fr 1fr', gap: 4, alignItems: 'start' }}>
        <DescriptionList
          columnCount={1}
          items={{
            Visibility: ingestStats.visibilityNote || null,
            Sensor: ingestStats.sensor ?? null,
            'Flows read': overlapText && `${formatCount(ingestStats.flows)}: ${overlapText}`,
            Skipped: <SkippedList stats={ingestStats} />,
            'Times were read as':
              ingestStats.assumedTimeZone && `${ingestStats.assumedTimeZone}, since the file specifies no time zone`,
            'Joined with': relatedLogs.map(({ name }) => name).join(', ') || null,
          }}
        />
        <DescriptionList
          columnCount={1}
          items={{
            File: source.path && `${source.path} (${formatBytes(source.size)})`,
            'SHA-256': source.sha256 && <Mono>{source.sha256}</Mono>,
            [source.sha256 ? 'Imported' : 'Added']: <Time timeUs={source.importedAt} />,
          }}
        />
      </Box>
      <SourceActions source={source} />
    </Stack>
  );
}
