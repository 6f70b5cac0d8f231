import { Box, Stack } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { useCommands } from '../../../components/commands.tsx';
import type { LabellingState } from '../labelling-state.ts';
import { AnswerBar } from './AnswerBar.tsx';
import { Duplicates } from './Duplicates.tsx';
import { FlowCard } from './FlowCard.tsx';
import { HostActivity, usePrefetchedActivity } from './HostActivity.tsx';
import { PredictionPanel } from './PredictionPanel.tsx';
import { QueueFrame } from './QueueFrame.tsx';
import { type LabelReply, useLabelQueue } from './use-label-queue.ts';

export function QueueTab({ labelling }: { labelling: LabellingState }): ReactNode {
  const { task, method, flaggedOnly, summary } = labelling;
  const queue = useLabelQueue({ task, ...method, flaggedOnly }, 'queue');
  const item = queue.items.at(0);
  const [duplicatesFlowId, setDuplicatesFlowId] = useState<number>();
  const includesDuplicates = item !== undefined && duplicatesFlowId === item.flowId;
  const toggleDuplicates = (): void => setDuplicatesFlowId(includesDuplicates ? undefined : item?.flowId);
  usePrefetchedActivity(queue.items.at(1)?.flow);
  useCommands('Label', [
    { title: 'Label its duplicates too', keys: ['t'], run: toggleDuplicates, disabled: !item?.duplicateIds.length },
  ]);
  const submitAnswer = (reply: LabelReply): void =>
    queue.submitAnswer(queue.items.slice(0, 1), reply, { includesDuplicates });
  return (
    <>
      <AnswerBar labelling={labelling} disabled={!item} probabilities={item?.probabilities} onAnswer={submitAnswer} />
      <QueueFrame queue={queue} labelling={labelling}>
        {item && (
          <>
            <FlowCard item={item}>
              {item.duplicateIds.length > 0 && (
                <Duplicates ids={item.duplicateIds} isSelected={includesDuplicates} onToggle={toggleDuplicates} />
              )}
            </FlowCard>
            <Box
              sx={{
                display: 'grid',
                gridTemplateColumns: 'repeat(auto-fit, minmax(300px, 1fr))',
                gap: 1.5,
                alignItems: 'start',
              }}
            >
              <Stack sx={{ minWidth: 0 }}>
                <PredictionPanel item={item} classes={summary.classes} />
              </Stack>
              {item.flow.host && <HostActivity flow={item.flow} />}
            </Box>
          </>
        )}
      </QueueFrame>
    </>
  );
}
