import ClosedIcon from '@mui/icons-material/ChevronRight';
import OpenIcon from '@mui/icons-material/ExpandMore';
import FeedIcon from '@mui/icons-material/SensorsOutlined';
import { Alert, Box, Button, IconButton, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api, client, type Outputs } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { Time } from '../../components/Time.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { FlowCount } from '../sources/ImportsPanel.tsx';
import { SourceDetail } from '../sources/SourceDetail.tsx';
import { AddFeedButtons } from './AddFeedButtons.tsx';
import { SkippedFiles } from './SkippedFiles.tsx';

type Feed = Outputs['feeds']['list'][number];

const NUMERIC_TITLES = ['Flows', 'Flagged'];
const COLUMN_TITLES = ['', 'Feed', 'State', 'Format', 'Last flow received', ...NUMERIC_TITLES, ''];
const RUNNING_LABELS = { folder: 'Watching', collector: 'Listening', stream: 'Reading' };
/** Polls, because a feed process that exits writes nothing to the workspace. */
const POLL_INTERVAL_MS = 1000;

function describeFeedState({ kind, isRunning, isEnabled, errorMessage }: Feed): [label: string, color: string] {
  if (isRunning && !errorMessage)
    return [RUNNING_LABELS[kind] + (isEnabled ? '' : ', from the command line'), 'success.main'];
  if (!isEnabled && !isRunning) return ['Stopped', 'text.disabled'];
  return errorMessage ? ['Failed; retrying', 'error.main'] : ['Starting', 'warning.main'];
}

function FeedRows({
  feed,
  isExpanded,
  onToggle,
}: {
  feed: Feed;
  isExpanded: boolean;
  onToggle: () => void;
}): ReactNode {
  const { id, kind, target, source, isEnabled, isRunning } = feed;
  const [stateLabel, stateColor] = describeFeedState(feed);
  const toastOnError = useToastOnError();
  return (
    <>
      <TableRow selected={isExpanded}>
        <TableCell padding="checkbox">
          <IconButton aria-label={`Details of ${target}`} aria-expanded={isExpanded} onClick={onToggle}>
            {isExpanded ? <OpenIcon /> : <ClosedIcon />}
          </IconButton>
        </TableCell>
        <TableCell onClick={onToggle} sx={{ overflowWrap: 'anywhere', fontWeight: 500, cursor: 'pointer' }}>
          {kind === 'collector' ? `UDP ${target}` : target}
        </TableCell>
        <TableCell sx={{ whiteSpace: 'nowrap' }}>
          <Box
            component="span"
            sx={{ display: 'inline-block', width: 8, height: 8, mr: 1, borderRadius: 4, bgcolor: stateColor }}
          />
          {stateLabel}
          {feed.skippedFiles.length > 0 && (
            <Typography variant="caption" component="div" color="warning" sx={{ pl: 2 }}>
              {pluralize(feed.skippedFiles.length, 'unread file')}
            </Typography>
          )}
        </TableCell>
        <TableCell>{source.ingestStats.format}</TableCell>
        <TableCell>{feed.lastIngestedAt === null ? 'None yet' : <Time timeUs={feed.lastIngestedAt} />}</TableCell>
        <TableCell align="right">
          <FlowCount count={source.flows} query={`source:${id}`} />
        </TableCell>
        <TableCell align="right">
          <FlowCount count={source.flagged} query={`source:${id} AND NOT verdict:benign`} />
        </TableCell>
        <TableCell align="right" sx={{ py: 0.5 }}>
          {(isEnabled || !isRunning) && (
            <Button
              aria-label={`${isEnabled ? 'Stop' : 'Start'} ${target}`}
              onClick={() => toastOnError(client.feeds.switch.mutate({ id, on: !isEnabled }))}
            >
              {isEnabled ? 'Stop' : 'Start'}
            </Button>
          )}
        </TableCell>
      </TableRow>
      {(isExpanded || feed.errorMessage) && (
        <TableRow>
          <TableCell colSpan={COLUMN_TITLES.length}>
            {feed.errorMessage && (
              <Alert severity="error" sx={{ ml: 4.5, overflowWrap: 'anywhere' }}>
                {feed.errorMessage}
              </Alert>
            )}
            {isExpanded && <SkippedFiles feed={feed} />}
            {isExpanded && <SourceDetail source={{ ...source, stale: false }} />}
          </TableCell>
        </TableRow>
      )}
    </>
  );
}

export function FeedsPanel(): ReactNode {
  const { data: feeds } = useSuspenseQuery(
    api.feeds.list.queryOptions(undefined, { refetchInterval: POLL_INTERVAL_MS }),
  );
  const [selectedId, setSelectedId] = useState<number | null>();
  const expandedId = selectedId === undefined ? feeds.at(-1)?.id : selectedId;
  return (
    <Panel
      title="Live feeds"
      subtitle="They run while this workspace is open."
      disablePadding
      actions={<AddFeedButtons />}
    >
      {feeds.length === 0 ? (
        <EmptyState icon={FeedIcon} title="No feeds">
          Watch the folder where Zeek, Suricata or a capture ring writes, or collect NetFlow and IPFIX. A pipe shows
          here too: <Mono>tcpdump -U -w - | nightjar import -</Mono>
        </EmptyState>
      ) : (
        <Table>
          <TableHeader titles={COLUMN_TITLES} numericTitles={NUMERIC_TITLES} />
          <TableBody>
            {feeds.map((feed) => (
              <FeedRows
                key={feed.id}
                feed={feed}
                isExpanded={feed.id === expandedId}
                onToggle={() => setSelectedId(feed.id === expandedId ? null : feed.id)}
              />
            ))}
          </TableBody>
        </Table>
      )}
    </Panel>
  );
}
