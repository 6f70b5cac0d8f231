import { Button, Stack } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { api } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { QueryBar } from '../../components/query/QueryBar.tsx';
import { QueryMenu } from './QueryMenu.tsx';
import type { HuntState } from './use-hunt.ts';

/** The query bar and its buttons. The draft text is local state until it is run. */
export function SearchRow({ hunt: { search, runQuery } }: { hunt: HuntState }): ReactNode {
  const { query } = search;
  const queryBarRef = useRef<{ focus(): void; submit(): void }>(null);
  const [draft, setDraft] = useState({ baseQuery: query, text: query });
  if (draft.baseQuery !== query) setDraft({ baseQuery: query, text: query });
  const { saved = [], recent = [] } = useQuery(api.queries.list.queryOptions()).data ?? {};
  const setDraftText = (text: string): void => setDraft({ baseQuery: query, text });
  useCommands('Hunt', [{ title: 'Edit the query', keys: ['/'], run: () => queryBarRef.current?.focus() }]);
  return (
    <Stack direction="row" role="search" sx={{ alignItems: 'flex-start', gap: 1, px: 1.5, pt: 1.25, pb: 0.75 }}>
      <QueryBar
        ref={queryBarRef}
        value={draft.text}
        recentQueries={recent}
        onChange={setDraftText}
        onSubmit={(text) => runQuery(text)}
      />
      <QueryMenu
        saved={saved}
        recent={recent}
        search={search}
        onRun={(text, range) => [setDraftText(text), runQuery(text, undefined, range)]}
      />
      <Button
        variant={draft.text.trim() === query ? 'outlined' : 'contained'}
        sx={{ height: 32 }}
        onClick={() => queryBarRef.current?.submit()}
      >
        Search
      </Button>
    </Stack>
  );
}
