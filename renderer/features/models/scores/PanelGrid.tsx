import { styled } from '@mui/material';

/** Lays out panels side by side, or stacked if the container is narrow. */
export const PanelGrid = styled('div')(({ theme }) => ({
  display: 'grid',
  gridTemplateColumns: 'repeat(auto-fit, minmax(260px, 1fr))',
  gap: theme.spacing(1.5),
}));
