import EventIcon from '@mui/icons-material/FlagOutlined';
import ActionIcon from '@mui/icons-material/History';
import SearchIcon from '@mui/icons-material/ManageSearch';
import NoteIcon from '@mui/icons-material/NotesOutlined';
import { Box, Button, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatBytes, formatDuration, pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { SegmentedControl } from '../../components/forms/SegmentedControl.tsx';
import { TextDialog } from '../../components/forms/TextDialog.tsx';
import { Panel } from '../../components/Panel.tsx';
import { Time, useTimeFormatter } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { VerdictIcon } from '../../components/VerdictChip.tsx';
import type { CaseProps, CaseView } from './case-view.ts';
import { Markdown } from './Markdown.tsx';

const VIEWS = ['all', 'traffic', 'notes', 'history'] as const;
const PAGE_SIZE = 200;

interface TimelineEntry {
  view: (typeof VIEWS)[number];
  at: number;
  icon: ReactNode;
  content: ReactNode;
  caption: string;
  undoableActionId?: number | null;
}

function buildTimelineEntries(caseView: CaseView): TimelineEntry[] {
  const traffic = caseView.citations.flatMap(({ alert, title, first, last, flows, bytes }): TimelineEntry[] => {
    if (first === null) return [];
    const icon = alert ? (
      <VerdictIcon verdict={alert.verdict} size={16} />
    ) : (
      <SearchIcon fontSize="small" color="action" />
    );
    const caption = `${pluralize(flows, 'flow')}, ${formatBytes(bytes)} over ${formatDuration((last ?? first) - first)}`;
    return [{ view: 'traffic', at: first, icon, content: alert ? title : `Flows of the search ${title}`, caption }];
  });
  const notes = caseView.notes.map(({ text, author, writtenAt, happenedAt }): TimelineEntry => {
    const Icon = happenedAt === null ? NoteIcon : EventIcon;
    const content = <Markdown caseView={caseView} text={text} />;
    return {
      view: 'notes',
      at: happenedAt ?? writtenAt,
      icon: <Icon fontSize="small" color="primary" />,
      content,
      caption: happenedAt === null ? author : `Event noted by ${author}`,
    };
  });
  const history = caseView.history.map(({ id, at, analyst, summary, undone, undoable }): TimelineEntry => ({
    view: 'history',
    at,
    icon: <ActionIcon fontSize="small" color="action" />,
    content: undone ? <s>{summary}</s> : summary,
    caption: id === null ? `${analyst}, before the import` : analyst,
    undoableActionId: undoable ? id : null,
  }));
  return [...traffic, ...history, ...notes].sort((a, b) => a.at - b.at);
}

/** Traffic, notes and analysts' actions in chronological order. */
export function Timeline({ caseView }: CaseProps): ReactNode {
  const perform = useUndoableAction();
  const [view, setView] = useState<TimelineEntry['view']>('all');
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [isAdding, setIsAdding] = useState(false);
  const timeFormatter = useTimeFormatter();
  const entries = buildTimelineEntries(caseView).filter((entry) => view === 'all' || entry.view === view);
  return (
    <Panel
      title="Timeline"
      subtitle={`Times in ${timeFormatter.zone}`}
      actions={
        <>
          <Button onClick={() => setIsAdding(true)}>Add an event…</Button>
          <SegmentedControl label="Show" options={VIEWS} value={view} onChange={setView} />
        </>
      }
    >
      {entries.length === 0 && <Typography color="textSecondary">Nothing of this kind yet.</Typography>}
      <Box component="ol" sx={{ m: 0, p: 0 }}>
        {entries.slice(0, limit).map(({ at, icon, content, caption, undoableActionId }, index) => (
          <Box
            key={`${at} ${index}`}
            component="li"
            sx={{
              display: 'grid',
              gridTemplateColumns: '140px 16px minmax(0, 1fr) auto',
              alignItems: 'start',
              columnGap: 1.25,
              py: 0.75,
              '& > svg': { mt: '2px' },
              '&:not(:hover, :focus-within) > button': { opacity: 0 },
            }}
          >
            <Typography variant="body2" color="textSecondary" sx={{ mt: '1px', fontVariantNumeric: 'tabular-nums' }}>
              <Time timeUs={at} />
            </Typography>
            {icon}
            <Box sx={{ overflowWrap: 'anywhere' }}>
              {content}
              <Typography variant="caption" component="div" color="textSecondary">
                {caption}
              </Typography>
            </Box>
            {undoableActionId && (
              <Button onClick={() => perform(client.history.undo.mutate({ actionId: undoableActionId }))}>Undo</Button>
            )}
          </Box>
        ))}
      </Box>
      {entries.length > limit && <Button onClick={() => setLimit(limit + PAGE_SIZE)}>Show more</Button>}
      {isAdding && (
        <TextDialog
          title="Add an event"
          fields={{
            'What happened': '',
            [`When (${timeFormatter.zone})`]: timeFormatter.format(
              caseView.extent.first ?? caseView.createdAt,
              'minute',
            ),
          }}
          onClose={() => setIsAdding(false)}
          send={([text, eventTime]) => client.cases.addNote.mutate({ id: caseView.id, text, when: eventTime })}
        />
      )}
    </Panel>
  );
}
