import AddIcon from '@mui/icons-material/Add';
import { Box, Button, IconButton, Stack, Tooltip } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { formatPercent } from '../../../../main/shared/format/format.ts';
import { useCommands } from '../../../components/commands.tsx';
import { ShortcutKeys } from '../../../components/ShortcutKeys.tsx';
import { ClassDialog } from '../../labels/ClassDialog.tsx';
import { ClassName } from '../../labels/ClassName.tsx';
import type { LabellingState } from '../labelling-state.ts';
import type { LoadedQueueItem } from './queue-session.ts';
import type { LabelReply } from './use-label-queue.ts';

/** Letters that no other command on this screen uses. */
const FREE_LETTERS = [...'qweryuiopdfhbnm'];
const CLASS_KEYS = [...'1234567890', ...FREE_LETTERS, ...FREE_LETTERS.map((letter) => `shift+${letter}`)];

interface AnswerBarProps {
  labelling: LabellingState;
  disabled: boolean;
  /** The predicted class probabilities of the current flow, drawn as a bar under each class. */
  probabilities?: LoadedQueueItem['probabilities'];
  onAnswer: (reply: LabelReply) => void;
}

/** A button and a keyboard shortcut for each answer. */
export function AnswerBar({ labelling, disabled, probabilities, onAnswer }: AnswerBarProps): ReactNode {
  const { classes } = labelling.summary;
  const [isAdding, setIsAdding] = useState(false);
  const classAnswers = classes.map(({ name }, index) => ({
    name,
    key: CLASS_KEYS[index],
    run: () => onAnswer({ answer: 'label', class: name }),
  }));
  const otherAnswers = [
    { name: 'Cannot tell', key: 'c', run: () => onAnswer({ answer: 'unsure' }) },
    { name: 'Skip', key: 's', run: () => onAnswer({ answer: 'skip' }) },
  ];
  useCommands('Label', [
    ...classAnswers.map(({ name, key, run }) => ({ title: `Label as ${name}`, keys: [key], run, disabled })),
    ...otherAnswers.map(({ name, key, run }) => ({ title: name, keys: [key], run, disabled })),
    { title: 'Add a class of your own', run: () => setIsAdding(true) },
  ]);
  const renderButton = ({ name, key, run }: (typeof classAnswers)[number]): ReactNode => (
    <Button
      key={name}
      disabled={disabled}
      onClick={run}
      sx={{ gap: 0.75, pl: 0.75, height: 32, flexShrink: 0, overflow: 'hidden' }}
    >
      <ShortcutKeys keys={key} />
      <ClassName name={name} classes={classes} />
      <Box
        component="span"
        sx={{ position: 'absolute', left: 0, bottom: 0, height: 3, bgcolor: 'primary.main' }}
        style={{
          width: formatPercent(probabilities?.find((prediction) => prediction.class === name)?.probability ?? 0),
        }}
      />
    </Button>
  );
  return (
    <Stack
      role="toolbar"
      aria-label="Answers"
      direction="row"
      sx={{ gap: 0.75, px: 2, py: 1, borderBottom: 1, borderColor: 'divider' }}
    >
      <Box sx={{ display: 'flex', flex: 1, flexWrap: 'wrap', alignItems: 'center', gap: 0.75 }}>
        {classAnswers.map(renderButton)}
        <Tooltip title="Your own classes">
          <IconButton onClick={() => setIsAdding(true)}>
            <AddIcon fontSize="small" />
          </IconButton>
        </Tooltip>
      </Box>
      {otherAnswers.map(renderButton)}
      {isAdding && <ClassDialog labelling={labelling} onClose={() => setIsAdding(false)} />}
    </Stack>
  );
}
