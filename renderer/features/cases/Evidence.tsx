import FoldedIcon from '@mui/icons-material/ChevronRight';
import UnfoldedIcon from '@mui/icons-material/ExpandMore';
import InboxIcon from '@mui/icons-material/InboxOutlined';
import { Box, Button, ButtonBase, Checkbox, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Citation } from '../../../main/features/cases/case-record.ts';
import { formatBytes, formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { CaseProps } from './case-view.ts';
import { CitedFlows } from './CitedFlows.tsx';
import { HostsPanel, SourcesPanel } from './Provenance.tsx';
import { useRelink } from './use-relink.ts';

const PAGE_SIZE = 100;

function CitationRow({
  caseView,
  citation,
  checkbox,
}: CaseProps & { citation: Citation; checkbox: ReactNode }): ReactNode {
  const [isExpanded, setIsExpanded] = useState(caseView.citations.length === 1);
  const { alert, title, flows, bytes, first } = citation;
  const Arrow = isExpanded ? UnfoldedIcon : FoldedIcon;
  return (
    <Box sx={{ borderTop: 1, borderColor: 'divider' }}>
      <Stack direction="row" sx={{ alignItems: 'center', pl: 1, '&:hover': { bgcolor: 'action.hover' } }}>
        {checkbox}
        <ButtonBase
          aria-expanded={isExpanded}
          onClick={() => setIsExpanded(!isExpanded)}
          sx={{ flex: 1, minWidth: 0, gap: 1, height: 38, pr: 1.5, font: 'inherit', textAlign: 'left' }}
        >
          <Arrow color="action" fontSize="small" />
          <Box component="span" sx={{ width: 68, flexShrink: 0, color: 'text.secondary' }}>
            {alert ? <VerdictChip verdict={alert.verdict} /> : 'Search'}
          </Box>
          <Typography component="span" noWrap title={title} sx={{ flex: 1 }}>
            {alert ? title : <Mono>{title}</Mono>}
          </Typography>
          <Typography component="span" variant="body2" color="textSecondary" noWrap sx={{ flexShrink: 0 }}>
            {alert && alert.flows > flows
              ? `${formatCount(flows)} of ${pluralize(alert.flows, 'flow')}`
              : pluralize(flows, 'flow')}{' '}
            · {formatBytes(bytes)} · <Time timeUs={first} precision="minute" />
          </Typography>
        </ButtonBase>
      </Stack>
      {isExpanded && <CitedFlows caseView={caseView} citation={citation} />}
    </Box>
  );
}

export function Evidence({ caseView }: CaseProps): ReactNode {
  const { citations } = caseView;
  const { move, unlink } = useRelink(caseView.id);
  const [selectedIds, setSelectedIds] = useState<number[]>([]);
  const [limit, setLimit] = useState(PAGE_SIZE);
  const allIds = citations.map(({ id }) => id);
  const citationIds = allIds.filter((id) => selectedIds.includes(id));
  if (citations.length === 0)
    return (
      <EmptyState
        icon={InboxIcon}
        title="No evidence yet"
        actions={
          <>
            <Button component={Link} to="/triage">
              Triage
            </Button>
            <Button component={Link} to="/hunt">
              Hunt
            </Button>
          </>
        }
      >
        Escalate alerts from Triage, or add the flows of a search from Hunt.
      </EmptyState>
    );
  const disabled = citationIds.length === 0;
  const actions = caseView.status !== 'closed' && (
    <>
      <Button variant="text" onClick={() => setSelectedIds(disabled ? allIds : [])}>
        {disabled ? 'Select all' : 'Select none'}
      </Button>
      <Button disabled={disabled} onClick={() => move({ citationIds })}>
        Move…
      </Button>
      <Button disabled={disabled} onClick={() => unlink({ citationIds })}>
        Unlink
      </Button>
    </>
  );
  const renderCheckbox = ({ id, title }: Citation): ReactNode =>
    actions && (
      <Checkbox
        checked={citationIds.includes(id)}
        slotProps={{ input: { 'aria-label': `Select ${title}` } }}
        onChange={(_, isChecked) =>
          setSelectedIds(isChecked ? [...citationIds, id] : citationIds.filter((other) => other !== id))
        }
      />
    );
  return (
    <>
      <Panel disablePadding title="Alerts and flows" subtitle="As they were scored when cited" actions={actions}>
        {citations.slice(0, limit).map((citation) => (
          <CitationRow key={citation.id} caseView={caseView} citation={citation} checkbox={renderCheckbox(citation)} />
        ))}
        {citations.length > limit && (
          <Button sx={{ m: 1.5 }} onClick={() => setLimit(limit + PAGE_SIZE)}>
            Show more
          </Button>
        )}
      </Panel>
      <HostsPanel caseView={caseView} />
      <SourcesPanel caseView={caseView} />
    </>
  );
}
