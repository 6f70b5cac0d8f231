import { IconButton, Tooltip } from '@mui/material';
import type { ReactNode } from 'react';
import type { Icon } from '../../components/EmptyState.tsx';

export function RowButton({
  title,
  icon: IconComponent,
  onClick,
}: {
  title: string;
  icon: Icon;
  onClick: () => unknown;
}): ReactNode {
  return (
    <Tooltip title={title}>
      <IconButton onClick={onClick}>
        <IconComponent fontSize="small" />
      </IconButton>
    </Tooltip>
  );
}
