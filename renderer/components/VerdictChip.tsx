import ProxyIcon from '@mui/icons-material/AltRoute';
import AttackIcon from '@mui/icons-material/Bolt';
import I2pIcon from '@mui/icons-material/HubOutlined';
import NotFlaggedIcon from '@mui/icons-material/Remove';
import TorIcon from '@mui/icons-material/TrackChanges';
import VpnIcon from '@mui/icons-material/VpnKeyOutlined';
import { alpha, lighten, styled, useTheme } from '@mui/material';
import type { ReactNode } from 'react';
import { type Verdict, VERDICT_TITLES } from '../../main/shared/flows/verdicts.ts';
import type { Icon } from './EmptyState.tsx';

const VERDICT_ICONS: Record<Verdict, Icon> = {
  benign: NotFlaggedIcon,
  tor: TorIcon,
  vpn: VpnIcon,
  i2p: I2pIcon,
  proxy: ProxyIcon,
  attack: AttackIcon,
};

const ChipRoot = styled('span')({
  display: 'inline-flex',
  alignItems: 'center',
  flexShrink: 0,
  gap: 4,
  height: 20,
  padding: '0 7px 0 5px',
  borderRadius: 5,
  fontSize: 11.5,
  fontWeight: 600,
  verticalAlign: 'middle',
  whiteSpace: 'nowrap',
});

export function VerdictIcon({ verdict, size = 14 }: { verdict: Verdict; size?: number }): ReactNode {
  const IconComponent = VERDICT_ICONS[verdict];
  return <IconComponent sx={{ fontSize: size, color: `verdict.${verdict}` }} />;
}

export function VerdictChip({ verdict }: { verdict: Verdict }): ReactNode {
  const { palette } = useTheme();
  const color = palette.verdict[verdict];
  return (
    <ChipRoot style={{ color, background: palette.mode === 'dark' ? alpha(color, 0.11) : lighten(color, 0.9) }}>
      <VerdictIcon verdict={verdict} />
      {VERDICT_TITLES[verdict]}
    </ChipRoot>
  );
}
