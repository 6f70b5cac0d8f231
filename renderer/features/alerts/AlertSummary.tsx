import { Alert as Notice, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { RESOLUTION_TITLES } from '../../../main/shared/api/triage.ts';
import { VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { SeverityIndicator } from '../../components/SeverityIndicator.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import { HostNotes } from '../hosts/HostNotes.tsx';

export function AlertSummary({ alert }: { alert: Alert }): ReactNode {
  const { host, source, verdict, service, severity, resolution, closedBefore } = alert;
  return (
    <Stack sx={{ gap: 1.5 }}>
      <div>
        <Stack direction="row" sx={{ alignItems: 'center', gap: 1, mb: 0.75 }}>
          <VerdictChip verdict={verdict} />
          <Typography color="textSecondary" noWrap sx={{ flex: 1 }}>
            {[service !== VERDICT_TITLES[verdict] && service, alert.sensor && `seen by ${alert.sensor}`]
              .filter(Boolean)
              .join(' · ')}
          </Typography>
          <SeverityIndicator severity={severity} />
        </Stack>
        <Typography variant="h5" component="h2" sx={{ overflowWrap: 'anywhere' }}>
          {host === null ? source : <FieldValue field="host" value={host} />}
        </Typography>
        {host !== null && <HostNotes address={host} first={alert.firstSeen} last={alert.lastSeen} />}
      </div>
      {host === null && (
        <Notice severity="info" role="note">
          This source has no addresses, so its flows cannot be tied to a host.
        </Notice>
      )}
      {resolution && (
        <Notice severity="success" role="note">
          Closed as {RESOLUTION_TITLES[resolution].toLowerCase()} by {alert.closedBy}
          {alert.closedInBulk && ', in bulk'}, <Time timeUs={alert.closedAt} precision="minute" />
        </Notice>
      )}
      {alert.status === 'snoozed' && (
        <Notice severity="info" role="note">
          Snoozed until <Time timeUs={alert.snoozedUntil} precision="minute" />
        </Notice>
      )}
      {closedBefore && !resolution && (
        <Notice severity="warning" role="note">
          An earlier alert like this was closed as {RESOLUTION_TITLES[closedBefore].toLowerCase()}. That decision did
          not cover these flows.
        </Notice>
      )}
      <DescriptionList
        columnCount={4}
        items={{
          Flows: formatCount(alert.flows),
          Bytes: formatBytes(alert.bytes),
          'First seen': <Time timeUs={alert.firstSeen} />,
          'Last seen': <Time timeUs={alert.lastSeen} />,
        }}
      />
    </Stack>
  );
}
