import CasesIcon from '@mui/icons-material/WorkOutlineOutlined';
import { Button, Stack, Tab, Tabs, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';
import { Link, useParams, useSearchParams } from 'react-router';
import { formatCount, toTitle } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { createCaseLink, StatusChip, TlpBadge } from '../../components/cases/case-badges.tsx';
import { useCommands } from '../../components/commands.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Page } from '../../components/Page.tsx';
import { Attachments } from './Attachments.tsx';
import { AttributionNotice } from './AttributionNotice.tsx';
import type { CaseProps, CaseView } from './case-view.ts';
import { CaseActions } from './CaseActions.tsx';
import { CaseFields } from './CaseFields.tsx';
import { Evidence } from './Evidence.tsx';
import { Observables } from './Observables.tsx';
import { Summary } from './Summary.tsx';
import { Timeline } from './Timeline.tsx';

const TABS: { name: string; Content: ComponentType<CaseProps>; count?: (caseView: CaseView) => number }[] = [
  { name: 'summary', Content: Summary },
  { name: 'evidence', Content: Evidence, count: (caseView) => caseView.citations.length },
  { name: 'observables', Content: Observables, count: (caseView) => caseView.observableCount },
  { name: 'attachments', Content: Attachments, count: (caseView) => caseView.attachments.length },
  { name: 'timeline', Content: Timeline },
];

function CasePage({ caseView }: CaseProps): ReactNode {
  const [params, setParams] = useSearchParams();
  const tab = TABS.find(({ name }) => name === params.get('tab')) ?? TABS[0];
  const showTab = (name: string): void => setParams({ tab: name }, { replace: true });
  useCommands(
    'Case',
    TABS.map(({ name }, index) => ({ title: `Show the ${name}`, keys: [`${index + 1}`], run: () => showTab(name) })),
  );
  const subtitle = (
    <Stack direction="row" sx={{ alignItems: 'center', gap: 1 }}>
      #{caseView.id} <StatusChip {...caseView} /> <TlpBadge tlp={caseView.tlp} />
    </Stack>
  );
  return (
    <Page disablePadding title={caseView.title} subtitle={subtitle} actions={<CaseActions caseView={caseView} />}>
      <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
        <Stack sx={{ flex: 1, minWidth: 0 }}>
          <Tabs
            aria-label="Parts of the case"
            value={tab.name}
            onChange={(_, name: string) => showTab(name)}
            sx={{ px: 0.5, flexShrink: 0, borderBottom: 1, borderColor: 'divider' }}
          >
            {TABS.map(({ name, count }) => (
              <Tab
                key={name}
                value={name}
                label={
                  <span>
                    {toTitle(name)}{' '}
                    {count && (
                      <Typography component="span" variant="caption" color="textSecondary">
                        {formatCount(count(caseView))}
                      </Typography>
                    )}
                  </span>
                }
              />
            ))}
          </Tabs>
          <Stack
            key={tab.name}
            role="tabpanel"
            aria-label={toTitle(tab.name)}
            tabIndex={0}
            sx={{ flex: 1, gap: 1.5, p: 1.5, overflow: 'auto', '& > *': { flexShrink: 0 } }}
          >
            <AttributionNotice caseView={caseView} />
            <tab.Content caseView={caseView} />
          </Stack>
        </Stack>
        <CaseFields caseView={caseView} />
      </Stack>
    </Page>
  );
}

export default function CaseScreen(): ReactNode {
  const id = Number(useParams().id);
  const { data, error } = useQuery(api.cases.get.queryOptions({ id }));
  if (error)
    return (
      <EmptyState
        icon={CasesIcon}
        title="This case cannot be shown"
        actions={
          <Button component={Link} to="/cases">
            All cases
          </Button>
        }
      >
        {error.message}
      </EmptyState>
    );
  if (data?.mergedInto)
    return (
      <EmptyState
        icon={CasesIcon}
        title={`Case ${id} was merged`}
        actions={
          <Button component={Link} to={createCaseLink(data.mergedInto)}>
            Open case {data.mergedInto}
          </Button>
        }
      >
        All that “{data.title}” held, and its history, went to case {data.mergedInto}.
      </EmptyState>
    );
  return data && <CasePage caseView={data} />;
}
