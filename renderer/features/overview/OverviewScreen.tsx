import QuietIcon from '@mui/icons-material/NightsStayOutlined';
import NoTimeIcon from '@mui/icons-material/Schedule';
import { Box, Button } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { OverviewRequest } from '../../../main/features/overview/overview.ts';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { SegmentedControl } from '../../components/forms/SegmentedControl.tsx';
import { Page } from '../../components/Page.tsx';
import { Panel } from '../../components/Panel.tsx';
import { useTimeRange } from '../../components/time-range.ts';
import { TimeRangePicker } from '../../components/TimeRangePicker.tsx';
import type { Measure } from './measures.ts';
import { RouteChart } from './RouteChart.tsx';
import { SummaryTiles } from './SummaryTiles.tsx';
import { Timeline } from './Timeline.tsx';
import { TopHosts } from './TopHosts.tsx';
import { WelcomeView } from './WelcomeView.tsx';

export default function OverviewScreen(): ReactNode {
  const [range, setRange] = useTimeRange();
  const [measure, setMeasure] = useState<Measure>('flows');
  const [splitBy, setSplitBy] = useState<OverviewRequest['splitBy']>('verdict');
  const { data: overview } = useQuery(
    api.overview.get.queryOptions(
      { ...range, splitBy, measure },
      { placeholderData: keepPreviousData, throwOnError: true },
    ),
  );
  if (!overview?.hasFlows) return <Page title="Overview">{overview && <WelcomeView />}</Page>;

  const { flowCountInRange, verdicts, timeline, routes } = overview;
  const flaggedCount = verdicts.reduce((sum, { flows }) => sum + flows, 0);
  const actions = (
    <>
      <SegmentedControl label="Measure" options={['flows', 'bytes']} value={measure} onChange={setMeasure} />
      <TimeRangePicker value={range} onChange={setRange} />
    </>
  );
  return (
    <Page
      title="Overview"
      subtitle={`${formatCount(flaggedCount)} of ${pluralize(flowCountInRange, 'flow')} flagged`}
      actions={actions}
    >
      <SummaryTiles overview={overview} range={range} />
      {flaggedCount === 0 ? (
        <NothingFlagged flowCount={flowCountInRange} />
      ) : (
        <Box
          sx={{
            flex: 1,
            display: 'grid',
            gap: 1.5,
            minHeight: 490,
            gridTemplate: 'minmax(0, 2fr) minmax(0, 3fr) / 3fr 2fr',
          }}
        >
          <Panel
            title="Detections over time"
            subtitle={timeline && 'Drag to zoom in; click a bar for its flows'}
            actions={
              <SegmentedControl
                label="Split by"
                options={['verdict', 'category']}
                value={splitBy}
                onChange={setSplitBy}
              />
            }
            sx={{ gridColumn: 'span 2' }}
          >
            {timeline?.buckets.length ? (
              <Timeline timeline={timeline} measure={measure} range={range} onZoom={setRange} />
            ) : (
              <EmptyState icon={NoTimeIcon} title="The flagged flows have no times" />
            )}
          </Panel>
          <Panel title="Host → tunnel → category" subtitle="Categories are a model’s estimates">
            <RouteChart routes={routes} measure={measure} range={range} />
          </Panel>
          <Panel title="Top hosts" subtitle={`By flagged ${measure}`} disablePadding>
            <TopHosts routes={routes} measure={measure} range={range} />
          </Panel>
        </Box>
      )}
    </Page>
  );
}

function NothingFlagged({ flowCount }: { flowCount: number }): ReactNode {
  if (flowCount === 0) {
    return (
      <EmptyState
        icon={NoTimeIcon}
        title="No flows start in this time range"
        actions={
          <Button component={Link} to="/overview">
            Show all time
          </Button>
        }
      />
    );
  }
  return (
    <EmptyState
      icon={QuietIcon}
      title={`Nothing flagged in ${pluralize(flowCount, 'flow')}`}
      actions={
        <Button component={Link} to="/sources">
          See the sources
        </Button>
      }
    >
      That is not proof that there are no tunnels: each source says what it can and cannot reveal.
    </EmptyState>
  );
}
