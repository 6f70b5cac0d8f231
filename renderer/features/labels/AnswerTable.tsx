import { Box, Button, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { AnsweredFlow, LabelEntry } from '../../../main/features/labels/label-queries.ts';
import { LABEL_SOURCE_TITLES, type LabelClass } from '../../../main/shared/api/labels.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { Mono } from '../../components/Mono.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { formatFlowSummary, formatFlowTitle } from '../labelling/flow-text.ts';
import type { LabellingState } from '../labelling/labelling-state.ts';
import type { LabelReply } from '../labelling/queue/use-label-queue.ts';
import { AnswerName, ClassName } from './ClassName.tsx';

function AnswerEntry({ entry, classes }: { entry: LabelEntry; classes: LabelClass[] }): ReactNode {
  const { how, analyst, at, isActive } = entry;
  return (
    <Box sx={{ display: 'flex', gap: 1.5, color: isActive ? undefined : 'text.secondary' }}>
      <Box sx={{ minWidth: 110, flexShrink: 0 }}>
        {!isActive && 'Was '}
        <AnswerName entry={entry} classes={classes} />
      </Box>
      <Box sx={{ color: 'text.secondary' }}>
        {LABEL_SOURCE_TITLES[how]} · {analyst} · <Time timeUs={at} />
      </Box>
    </Box>
  );
}

interface AnswerTableProps {
  label: string;
  labelling: LabellingState;
  flows: AnsweredFlow[];
  /** Returns a note on a flow, and the classes to offer as buttons. */
  getAdvice?: (flow: AnsweredFlow) => { note?: string; classes: string[] };
}

/** Lists flows with their answer history, and controls to change each answer. */
export function AnswerTable({ label, labelling: { task, summary }, flows, getAdvice }: AnswerTableProps): ReactNode {
  const perform = useUndoableAction();
  const { classes } = summary;

  function renderRow(answered: AnsweredFlow): ReactNode {
    const { snapshotId, flow, entries, duplicateCount, audit } = answered;
    const editAnswer = (reply: LabelReply): void =>
      void perform(client.labels.edit.mutate({ ...reply, task, snapshotIds: [snapshotId] }));
    const advice = getAdvice?.(answered);
    const choices = [
      ...classes.map(({ name }) => ({
        label: <ClassName name={name} classes={classes} />,
        run: () => editAnswer({ answer: 'label', class: name }),
      })),
      { label: 'Cannot tell', run: () => editAnswer({ answer: 'unsure' }) },
    ];
    return (
      <TableRow key={snapshotId} hover>
        <TableCell sx={{ py: 0.75, overflowWrap: 'anywhere' }}>
          <Mono>{formatFlowTitle(flow)}</Mono>
          <Typography variant="caption" component="p" color="textSecondary">
            {[
              formatFlowSummary(flow),
              duplicateCount > 0 && `with ${pluralize(duplicateCount, 'duplicate')}`,
              audit && 'holdout set',
            ]
              .filter(Boolean)
              .join(' · ')}
          </Typography>
        </TableCell>
        <TableCell sx={{ py: 0.75 }}>
          {entries.map((entry) => (
            <AnswerEntry key={entry.id} entry={entry} classes={classes} />
          ))}
          {advice?.note}
        </TableCell>
        <TableCell align="right" sx={{ whiteSpace: 'nowrap' }}>
          {advice?.classes.map((name) => (
            <Button key={name} onClick={() => editAnswer({ answer: 'label', class: name })} sx={{ mr: 0.75 }}>
              It is {name}
            </Button>
          ))}
          <MenuButton variant="text" options={choices}>
            Change
          </MenuButton>
        </TableCell>
      </TableRow>
    );
  }

  return (
    <Table aria-label={label}>
      <TableHeader titles={['Flow', 'Answers', '']} />
      <TableBody>{flows.map(renderRow)}</TableBody>
    </Table>
  );
}
