import SavedIcon from '@mui/icons-material/BookmarkBorder';
import { Button, Divider, ListSubheader, Menu, MenuItem, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { client, type Outputs } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { useNameConflict } from '../../components/forms/use-name-conflict.tsx';
import { Mono } from '../../components/Mono.tsx';
import type { Search } from '../../components/query/value-actions.ts';
import { describeTimeRange, type TimeRange } from '../../components/time-range.ts';
import { useTimeFormatter } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';

type QueryMenuProps = Outputs['queries']['list'] & {
  search: Search;
  onRun: (query: string, range?: TimeRange) => void;
};
type QueryEntry = { name?: string; query: string; from?: number | null; to?: number | null };

const MAX_RECENT_QUERIES = 8;
const EXAMPLE_QUERIES = [
  { name: 'Everything flagged', query: 'NOT verdict:benign' },
  { name: 'Large uploads through a tunnel', query: 'verdict:[tor, vpn, i2p, proxy] AND src_bytes>1MB' },
  { name: 'Long flows of no known protocol', query: 'duration>10m AND NOT app:*' },
  { name: 'TLS on unusual ports', query: 'app:tls AND dst_port!=[443, 465, 853, 993, 995]' },
  { name: 'Near misses', query: 'verdict:benign AND score>20%' },
];

function SaveQueryDialog({ search, onClose }: { search: Search; onClose: () => void }): ReactNode {
  const [name, setName] = useState('');
  const { isConflicting, warning, save } = useNameConflict(name);
  const clock = useTimeFormatter();
  return (
    <FormDialog
      title="Save this query"
      submitLabel={isConflicting ? 'Replace' : 'Save'}
      disabled={!name.trim()}
      onSubmit={() => save((replace) => client.queries.save.mutate({ ...search, name, replace }))}
      onClose={onClose}
    >
      <Mono style={{ overflowWrap: 'anywhere' }}>{search.query}</Mono>
      <Typography color="textSecondary">{describeTimeRange(search, clock)}</Typography>
      <TextField autoFocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      {warning}
    </FormDialog>
  );
}

/** Lists saved and recent queries. Examples are shown until a query has been saved. */
export function QueryMenu({ saved, recent, search, onRun }: QueryMenuProps): ReactNode {
  const { query } = search;
  const runEntry = ({ query: text, from = null, to = null }: QueryEntry): void =>
    onRun(text, from === null && to === null ? undefined : { from: from ?? undefined, to: to ?? undefined });
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const [isSaving, setIsSaving] = useState(false);
  const perform = useUndoableAction();
  const matchingEntry = saved.find((entry) => entry.query === query);
  const actions = [
    { title: 'Save this query…', keys: ['s'], disabled: !query, run: () => setIsSaving(true) },
    ...(matchingEntry
      ? [
          {
            title: `Delete “${matchingEntry.name}”`,
            disabled: false,
            run: () => perform(client.queries.delete.mutate(matchingEntry)),
          },
        ]
      : []),
  ];
  useCommands('Hunt', [
    ...actions,
    ...saved.map((entry) => ({ title: `Run “${entry.name}”`, run: () => runEntry(entry) })),
  ]);
  const lists: Record<string, QueryEntry[]> = {
    Saved: saved,
    Recent: recent.slice(0, MAX_RECENT_QUERIES).map((text) => ({ query: text })),
    Examples: saved.length > 0 ? [] : EXAMPLE_QUERIES,
  };
  const createClickHandler = (run: () => unknown) => (): void => void [setAnchor(null), run()];
  return (
    <>
      <Button
        aria-haspopup="menu"
        startIcon={<SavedIcon />}
        sx={{ height: 32 }}
        onClick={(event) => setAnchor(event.currentTarget)}
      >
        Queries
      </Button>
      <Menu open={anchor !== null} anchorEl={anchor} onClose={() => setAnchor(null)} sx={{ mt: 0.5 }}>
        {actions.map(({ title, disabled, run }) => (
          <MenuItem key={title} disabled={disabled} onClick={createClickHandler(run)}>
            {title}
          </MenuItem>
        ))}
        {Object.entries(lists).flatMap(([title, entries]) =>
          entries.length === 0
            ? []
            : [
                <Divider key={`above ${title}`} />,
                <ListSubheader
                  key={title}
                  sx={{ px: 1, lineHeight: '24px', bgcolor: 'transparent', position: 'static' }}
                >
                  {title}
                </ListSubheader>,
                ...entries.map((entry, index) => (
                  <MenuItem
                    key={`${title} ${index}`}
                    onClick={createClickHandler(() => runEntry(entry))}
                    sx={{ maxWidth: 640, gap: 2, justifyContent: 'space-between' }}
                  >
                    {entry.name}
                    <Typography variant="body2" noWrap color={entry.name ? 'textSecondary' : 'textPrimary'}>
                      <Mono>{entry.query}</Mono>
                    </Typography>
                  </MenuItem>
                )),
              ],
        )}
      </Menu>
      {isSaving && <SaveQueryDialog search={search} onClose={() => setIsSaving(false)} />}
    </>
  );
}
