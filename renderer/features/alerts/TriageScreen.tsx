import NoMatchIcon from '@mui/icons-material/FilterAltOffOutlined';
import InboxIcon from '@mui/icons-material/InboxOutlined';
import { Button, Stack, Tab, Tabs, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Navigate, useLocation, useNavigate } from 'react-router';
import { ALERT_STATUSES, type AlertStatus } from '../../../main/shared/api/triage.ts';
import { formatCount, toTitle } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Page } from '../../components/Page.tsx';
import { useTimeRange } from '../../components/time-range.ts';
import { TimeRangePicker } from '../../components/TimeRangePicker.tsx';
import { useImport } from '../../components/use-import.ts';
import { AlertList } from './AlertList.tsx';
import { AlertPane } from './AlertPane.tsx';
import { FilterBar } from './FilterBar.tsx';
import { type QueueView, useSavedView } from './saved-view.ts';
import { useAlertQueue } from './use-alert-queue.ts';
import { useQueueKeys } from './use-queue-keys.ts';
import { useTriageFilter } from './use-triage-filter.ts';

const EMPTY_QUEUE_MESSAGES: Record<AlertStatus, string> = {
  open: 'Flagged flows gather here, one alert for each host, service and verdict. Sources says what each import can and cannot reveal.',
  snoozed: 'A snoozed alert waits here, and returns to the queue by itself.',
  suppressed: 'Alerts that a suppression or a sanctioned VPN keeps out of the queue can be reviewed here.',
  escalated: 'An alert that is escalated (E) waits here until its case is closed.',
  closed: 'Closed alerts stay here, with who closed them and why, and can be reopened.',
};

export default function TriageScreen(): ReactNode {
  const { search } = useLocation();
  const savedView = useSavedView();
  const [isRestored, setRestored] = useState(false);
  if (savedView && !isRestored) {
    if (search !== savedView.search) return <Navigate to={{ search: savedView.search }} replace />;
    setRestored(true);
  }
  return <TriageQueue initialView={savedView?.view} />;
}

function TriageQueue({ initialView }: { initialView?: QueueView }): ReactNode {
  const navigate = useNavigate();
  const [filter, changeFilter] = useTriageFilter();
  const [range, setRange] = useTimeRange();
  const [text, setText] = useState(initialView?.text ?? '');
  const queue = useAlertQueue({ ...filter, ...range, text }, initialView);
  useQueueKeys(queue);
  useCommands(
    'Queue',
    ALERT_STATUSES.map((status, index) => ({
      title: `Show ${status} alerts`,
      keys: [`${index + 1}`],
      run: () => changeFilter({ status }),
    })),
  );

  function clearFilters(): void {
    setText('');
    void navigate(`/triage?status=${filter.status}`);
  }

  const tabs = (
    <Tabs aria-label="Status" value={filter.status} onChange={(_, status: AlertStatus) => changeFilter({ status })}>
      {ALERT_STATUSES.map((status) => (
        <Tab
          key={status}
          value={status}
          label={
            <span>
              {toTitle(status)}{' '}
              <Typography component="span" variant="caption" color="textSecondary" sx={{ ml: 0.25 }}>
                {formatCount(queue.counts?.[status])}
              </Typography>
            </span>
          }
          sx={{ height: 47 }}
        />
      ))}
    </Tabs>
  );
  return (
    <Page title="Triage" subtitle={tabs} actions={<TimeRangePicker value={range} onChange={setRange} />} disablePadding>
      <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
        <Stack sx={{ flex: 1, minWidth: 0 }}>
          <FilterBar filter={filter} onChange={changeFilter} text={text} onTextChange={setText} />
          {queue.ids.length > 0 && <AlertList queue={queue} />}
          {queue.counts && queue.ids.length === 0 && <EmptyQueue status={filter.status} onClear={clearFilters} />}
        </Stack>
        {queue.current && <AlertPane queue={queue} alert={queue.current} />}
      </Stack>
    </Page>
  );
}

function EmptyQueue({ status, onClear }: { status: AlertStatus; onClear: () => void }): ReactNode {
  const { chooseFiles } = useImport();
  const unfilteredCount = useQuery(api.alerts.counts.queryOptions()).data?.[status];
  if (unfilteredCount) {
    return (
      <EmptyState
        icon={NoMatchIcon}
        title="No alerts match"
        actions={<Button onClick={onClear}>Clear the filters</Button>}
      >
        The filters leave out {formatCount(unfilteredCount)} {status} {unfilteredCount === 1 ? 'alert' : 'alerts'}.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={InboxIcon}
      title={`No ${status} alerts`}
      actions={status === 'open' && <Button onClick={chooseFiles}>Import files</Button>}
    >
      {EMPTY_QUEUE_MESSAGES[status]}
    </EmptyState>
  );
}
