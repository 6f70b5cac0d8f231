import { Alert as Notice, Box, Link, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouteLink } from 'react-router';
import type { AlertDetail } from '../../../main/features/alerts/detail.ts';
import { RESOLUTION_TITLES } from '../../../main/shared/api/triage.ts';
import { pluralize, toTitle } from '../../../main/shared/format/format.ts';
import { CaseLink } from '../../components/cases/case-badges.tsx';
import { ReasonList } from '../../components/ReasonList.tsx';
import { createHuntLink, createLink } from '../../components/time-range.ts';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import { buildAlertQuery } from './alert-queries.ts';
import { AlertFlows } from './AlertFlows.tsx';

function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div>
      <Stack direction="row" sx={{ justifyContent: 'space-between', alignItems: 'baseline', mb: 0.75 }}>
        <Typography variant="h3">{title}</Typography>
        <Typography variant="caption" color="textSecondary">
          {aside}
        </Typography>
      </Stack>
      {children}
    </div>
  );
}

export function AlertEvidence({ detail }: { detail: AlertDetail }): ReactNode {
  const { alert, cases, reasons, flows, related, suppressions, history } = detail;
  const isTruncated = flows.length < alert.flows;
  return (
    <>
      {cases.map((linkedCase) => (
        <Notice key={linkedCase.id} severity="info" role="note">
          In the case <CaseLink {...linkedCase} />
        </Notice>
      ))}
      {suppressions.length > 0 && (
        <Notice severity="info" role="note">
          {pluralize(alert.suppressedFlows, alert.status === 'suppressed' ? 'flow' : 'more flow')} kept out of the queue
          by{' '}
          <Link component={RouteLink} to="/sources?tab=suppressions" color="inherit" underline="always">
            {suppressions.map(({ reason }) => `“${reason}”`).join(', ')}
          </Link>
        </Notice>
      )}
      <Section title="Why" aside={alert.score !== null && `Highest score ${alert.score.toFixed(3)}`}>
        {flows.some(({ verdict }) => verdict === alert.verdict) ? (
          <ReasonList reasons={reasons} />
        ) : (
          <Typography color="textSecondary">
            These flows have been scored again, and no longer have this verdict.
          </Typography>
        )}
      </Section>
      <Section
        title={isTruncated ? `The ${flows.length} most severe of ${pluralize(alert.flows, 'flow')}` : 'Flows'}
        aside={
          <Link component={RouteLink} to={createHuntLink(buildAlertQuery(alert))}>
            Open in Hunt
          </Link>
        }
      >
        <AlertFlows flows={flows} alert={alert} />
      </Section>
      {related.length > 0 && <RelatedAlerts alert={alert} related={related} />}
      {history.length > 0 && <AlertHistory history={history} />}
    </>
  );
}

function RelatedAlerts({ alert, related }: Pick<AlertDetail, 'alert' | 'related'>): ReactNode {
  return (
    <Section
      title="Also on this host"
      aside={
        <Link component={RouteLink} to={createLink('/triage', { host: alert.host ?? '' })}>
          Show only this host
        </Link>
      }
    >
      {related.map((other) => (
        <Stack key={other.id} direction="row" sx={{ alignItems: 'center', gap: 1, py: 0.375 }}>
          <Box sx={{ width: 68 }}>
            <VerdictChip verdict={other.verdict} />
          </Box>
          <Typography variant="body2" noWrap sx={{ flex: 1 }}>
            {other.service}
          </Typography>
          <Typography variant="body2" color="textSecondary">
            {pluralize(other.flows, 'flow')} ·{' '}
            {other.resolution ? RESOLUTION_TITLES[other.resolution] : toTitle(other.status)}
          </Typography>
        </Stack>
      ))}
    </Section>
  );
}

function AlertHistory({ history }: Pick<AlertDetail, 'history'>): ReactNode {
  return (
    <Section title="History">
      {history.map(({ id, at, analyst, summary }) => (
        <Typography key={id} variant="body2" sx={{ py: 0.25 }}>
          {summary}{' '}
          <Box component="span" sx={{ color: 'text.secondary' }}>
            · {analyst} · <Time timeUs={at} precision="minute" />
          </Box>
        </Typography>
      ))}
    </Section>
  );
}
