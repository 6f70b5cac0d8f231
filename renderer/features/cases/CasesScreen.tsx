import SearchIcon from '@mui/icons-material/Search';
import CasesIcon from '@mui/icons-material/WorkOutlineOutlined';
import { Box, Button, OutlinedInput, Stack } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { createCaseLink } from '../../components/cases/case-badges.tsx';
import { useCaseDialog } from '../../components/cases/case-requests.tsx';
import { CaseTable } from '../../components/cases/CaseTable.tsx';
import { useCommands } from '../../components/commands.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { SegmentedControl } from '../../components/forms/SegmentedControl.tsx';
import { Page } from '../../components/Page.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { TemplatesDialog } from './TemplatesDialog.tsx';

const VIEWS = ['active', 'mine', 'closed', 'all'] as const;
const STATUSES = { active: 'active', mine: 'active', closed: 'closed', all: undefined } as const;
const EMPTY_TITLES = {
  active: 'No active cases',
  mine: 'No case is assigned to you',
  closed: 'No closed cases',
  all: 'No cases yet',
};
const PAGE_SIZE = 200;

interface NoCasesProps {
  view: (typeof VIEWS)[number];
  text: string;
  onSearchAll: () => void;
}

function NoCases({ view, text, onSearchAll }: NoCasesProps): ReactNode {
  return (
    <EmptyState
      icon={CasesIcon}
      title={text ? 'No case matches' : EMPTY_TITLES[view]}
      actions={
        text && view !== 'all' ? (
          <Button onClick={onSearchAll}>Search all cases</Button>
        ) : (
          <Button component={Link} to="/triage">
            Go to Triage
          </Button>
        )
      }
    >
      Escalate an alert in Triage with E, or add flows from Hunt. A case keeps its own copy of all that it cites.
    </EmptyState>
  );
}

export default function CasesScreen(): ReactNode {
  const navigate = useNavigate();
  const askForCase = useCaseDialog();
  const perform = useUndoableAction();
  const [params, setParams] = useSearchParams();
  const view = VIEWS.find((name) => name === params.get('view')) ?? 'active';
  const [text, setText] = useState('');
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [showsTemplates, setShowsTemplates] = useState(false);
  const searchInput = useRef<HTMLInputElement>(null);
  const currentAnalyst = useQuery(api.settings.get.queryOptions()).data?.analyst;
  const { data } = useQuery(
    api.cases.list.queryOptions(
      { status: STATUSES[view], text },
      { placeholderData: keepPreviousData, throwOnError: true },
    ),
  );
  const cases = data?.filter(({ assignee }) => view !== 'mine' || assignee === currentAnalyst);

  const askToCreate = (): void =>
    askForCase({
      title: 'New case',
      submitLabel: 'Open case',
      fixedKind: 'new-case',
      opensCase: true,
      send: (fields) => client.cases.create.mutate(fields as Exclude<typeof fields, number>),
    });

  async function importCase(): Promise<void> {
    const [path] = await files.choose({ title: 'Import a case', multiple: false });
    if (!path) return;
    const importResult = client.caseFiles.import.mutate({ path });
    if (await perform(importResult)) void navigate(createCaseLink((await importResult).result));
  }

  useCommands('Cases', [
    { title: 'New case…', keys: ['n'], run: askToCreate },
    { title: 'Import a case…', run: importCase },
    { title: 'Summarise a period', run: () => navigate('/cases/report') },
    { title: 'Search cases', keys: ['/'], run: () => setTimeout(() => searchInput.current?.select()) },
  ]);
  const actions = (
    <>
      <Button component={Link} to="/cases/report">
        Period summary
      </Button>
      <Button onClick={() => setShowsTemplates(true)}>Templates</Button>
      <Button onClick={importCase}>Import</Button>
      <Button variant="contained" onClick={askToCreate}>
        New case
      </Button>
    </>
  );
  return (
    <Page disablePadding title="Cases" subtitle={cases && pluralize(cases.length, 'case')} actions={actions}>
      <Stack direction="row" sx={{ gap: 1, px: 1.5, py: 1, borderBottom: 1, borderColor: 'divider' }}>
        <OutlinedInput
          inputRef={searchInput}
          placeholder="Title, tag, assignee, note, address or server name"
          inputProps={{ 'aria-label': 'Search cases', maxLength: 500 }}
          startAdornment={<SearchIcon color="action" fontSize="small" sx={{ mr: 0.75 }} />}
          value={text}
          onChange={({ target }) => setText(target.value)}
          sx={{ flex: 1 }}
        />
        <SegmentedControl
          label="Which cases"
          options={VIEWS}
          value={view}
          onChange={(selectedView) => setParams({ view: selectedView })}
        />
      </Stack>
      {cases?.length === 0 ? (
        <NoCases view={view} text={text} onSearchAll={() => setParams({ view: 'all' })} />
      ) : (
        <Box sx={{ overflow: 'auto' }}>
          {cases && <CaseTable cases={cases.slice(0, limit)} />}
          {cases && cases.length > limit && (
            <Button sx={{ m: 1.5 }} onClick={() => setLimit(limit + PAGE_SIZE)}>
              Show more
            </Button>
          )}
        </Box>
      )}
      {showsTemplates && <TemplatesDialog onClose={() => setShowsTemplates(false)} />}
    </Page>
  );
}
