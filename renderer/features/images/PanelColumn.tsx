import { styled } from '@mui/material';

/** A scrolling vertical stack of panels. */
export const PanelColumn = styled('div')(({ theme }) => ({
  display: 'grid',
  alignContent: 'start',
  gridAutoRows: 'max-content',
  gap: theme.spacing(1.5),
  padding: theme.spacing(2),
  overflow: 'auto',
}));
