import { Box } from '@mui/material';
import type { ReactNode } from 'react';
import type { LabelEntry } from '../../../main/features/labels/label-queries.ts';
import type { LabelClass } from '../../../main/shared/api/labels.ts';
import { VerdictIcon } from '../../components/VerdictChip.tsx';

/** A class name, with the icon of its verdict. */
export function ClassName({ name, classes }: { name: string; classes: LabelClass[] }): ReactNode {
  const verdict = classes.find((labelClass) => labelClass.name === name)?.verdict;
  return (
    <Box
      component="span"
      sx={{ display: 'inline-flex', alignItems: 'center', gap: 0.5, whiteSpace: 'nowrap', verticalAlign: 'bottom' }}
    >
      {verdict && <VerdictIcon verdict={verdict} />}
      {name}
    </Box>
  );
}

/** An answer's class, or the reason that it has none. */
export function AnswerName({ entry, classes }: { entry: LabelEntry; classes: LabelClass[] }): ReactNode {
  if (entry.class) return <ClassName name={entry.class} classes={classes} />;
  return <span>{entry.answer === 'skip' ? 'Skipped' : 'Cannot tell'}</span>;
}
