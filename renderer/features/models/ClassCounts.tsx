import { Box, Chip, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { StageCard } from '../../../main/detection/training/model.ts';
import { formatCount } from '../../../main/shared/format/format.ts';

export function ClassCounts({
  stage,
}: {
  stage: Pick<StageCard, 'target' | 'classes' | 'mergedSpellings'>;
}): ReactNode {
  return (
    <div>
      <Typography variant="caption" component="p" color="textSecondary">
        Rows in each class of {stage.target}
      </Typography>
      <Box sx={{ display: 'flex', flexWrap: 'wrap', gap: 0.5, mt: 0.5 }}>
        {stage.classes.map(({ name, rowCount }) => (
          <Chip key={name} label={`${name} · ${formatCount(rowCount)}`} />
        ))}
      </Box>
      {stage.mergedSpellings.map((spellings) => (
        <Typography key={spellings[0]} variant="caption" component="p" color="textSecondary" sx={{ mt: 0.5 }}>
          Taken as one class: {spellings.map((text) => `“${text}”`).join(', ')}
        </Typography>
      ))}
    </div>
  );
}
