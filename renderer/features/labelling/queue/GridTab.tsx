import { Box, Checkbox, Paper, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { Verdict } from '../../../../main/shared/flows/verdicts.ts';
import { formatPercent, pluralize } from '../../../../main/shared/format/format.ts';
import { PacketSizeChart } from '../../../components/charts/PacketSizeChart.tsx';
import { useCommands } from '../../../components/commands.tsx';
import { Mono } from '../../../components/Mono.tsx';
import { ShortcutKeys } from '../../../components/ShortcutKeys.tsx';
import { VerdictChip } from '../../../components/VerdictChip.tsx';
import { asNonEmptyList, formatFlowSummary, formatFlowTitle } from '../flow-text.ts';
import type { LabellingState } from '../labelling-state.ts';
import { AnswerBar } from './AnswerBar.tsx';
import type { LoadedQueueItem } from './queue-session.ts';
import { QueueFrame } from './QueueFrame.tsx';
import { type LabelReply, useLabelQueue } from './use-label-queue.ts';

const TILE_COUNT = 12;

interface TileProps {
  item: LoadedQueueItem;
  isSelected: boolean;
  isCurrent: boolean;
  onToggle: () => void;
}

function Tile({ item: { flow, probabilities, reason }, isSelected, isCurrent, onToggle }: TileProps): ReactNode {
  const sizes = asNonEmptyList(flow.packet_sizes);
  return (
    <Paper
      component="label"
      variant="outlined"
      ref={(element: HTMLElement | null) => void (isCurrent && element?.scrollIntoView({ block: 'nearest' }))}
      title={reason.text}
      sx={{
        p: 1,
        minWidth: 0,
        borderRadius: '8px',
        cursor: 'pointer',
        borderColor: isCurrent ? 'primary.main' : 'divider',
        ...(isSelected && { bgcolor: 'action.selected' }),
      }}
    >
      <Stack direction="row" sx={{ alignItems: 'center', gap: 0.75, typography: 'body2' }}>
        <Checkbox
          checked={isSelected}
          onChange={onToggle}
          sx={{ p: 0 }}
          slotProps={{ input: { 'aria-label': formatFlowTitle(flow) } }}
        />
        <VerdictChip verdict={flow.verdict as Verdict} />
        <Typography variant="body2" color="textSecondary" noWrap sx={{ flex: 1, textAlign: 'right' }}>
          {probabilities.length > 0 &&
            `Model: ${formatPercent(probabilities[0].probability)} ${probabilities[0].class}`}
        </Typography>
      </Stack>
      <Typography variant="caption" component="p" noWrap title={formatFlowTitle(flow)} sx={{ mt: 0.5 }}>
        <Mono>{formatFlowTitle(flow)}</Mono>
      </Typography>
      <Typography
        variant="caption"
        component="p"
        color="textSecondary"
        noWrap
        title={formatFlowSummary(flow)}
        sx={{ mb: 0.5 }}
      >
        {formatFlowSummary(flow)}
      </Typography>
      {sizes && <PacketSizeChart sizes={sizes} height={52} hideCaptions />}
    </Paper>
  );
}

export function GridTab({ labelling }: { labelling: LabellingState }): ReactNode {
  const { task, method, flaggedOnly } = labelling;
  const queue = useLabelQueue({ task, ...method, flaggedOnly }, 'grid');
  const items = queue.items.slice(0, TILE_COUNT);
  const [selectedIds, setSelectedIds] = useState<number[]>([]);
  const [cursorIndex, setCursorIndex] = useState(0);
  const currentIndex = Math.max(0, Math.min(cursorIndex, items.length - 1));
  const selectedItems = items.filter(({ flowId }) => selectedIds.includes(flowId));
  const toggleSelection = (id: number): void =>
    setSelectedIds(selectedIds.includes(id) ? selectedIds.filter((other) => other !== id) : [...selectedIds, id]);
  const toggleAll = (): void =>
    setSelectedIds(selectedItems.length === items.length ? [] : items.map(({ flowId }) => flowId));
  useCommands('Grid', [
    { title: 'Next flow', keys: ['j', 'arrowright'], isRepeatable: true, run: () => setCursorIndex(currentIndex + 1) },
    {
      title: 'Previous flow',
      keys: ['k', 'arrowleft'],
      isRepeatable: true,
      run: () => setCursorIndex(currentIndex - 1),
    },
    {
      title: 'Select the flow',
      keys: ['x', 'space'],
      run: () => toggleSelection(items[currentIndex].flowId),
      disabled: items.length === 0,
    },
    { title: 'Select all, or none', keys: ['a'], run: toggleAll },
  ]);

  function submitAnswer(reply: LabelReply): void {
    const targets = selectedItems.length > 0 ? selectedItems : [items[currentIndex]];
    queue.submitAnswer(targets, reply, { pinnedCount: items.length - targets.length });
    setSelectedIds([]);
  }

  return (
    <>
      <AnswerBar labelling={labelling} disabled={items.length === 0} onAnswer={submitAnswer} />
      <QueueFrame queue={queue} labelling={labelling}>
        <Typography variant="body2" color="textSecondary" sx={{ display: 'flex', alignItems: 'center', gap: 0.75 }}>
          <Box component="span" sx={{ flex: 1 }}>
            An answer goes to{' '}
            {selectedItems.length > 0 ? `the ${pluralize(selectedItems.length, 'selected flow')}` : 'the outlined flow'}
            .
          </Box>
          <ShortcutKeys keys="j k" /> move <ShortcutKeys keys="x" /> select <ShortcutKeys keys="a" /> all
        </Typography>
        <Box
          role="group"
          aria-label="Flows"
          sx={{ display: 'grid', gridTemplateColumns: 'repeat(auto-fill, minmax(240px, 1fr))', gap: 1 }}
        >
          {items.map((item, index) => (
            <Tile
              key={item.flowId}
              item={item}
              isSelected={selectedItems.includes(item)}
              isCurrent={index === currentIndex}
              onToggle={() => toggleSelection(item.flowId)}
            />
          ))}
        </Box>
      </QueueFrame>
    </>
  );
}
