import type { PaletteOptions } from '@mui/material';
import { type Severity, type Verdict, VERDICT_COLORS } from '../../../main/shared/flows/verdicts.ts';

interface ProductColors {
  verdict: Record<Verdict, string>;
  severity: Record<Severity, string>;
  /** For chart series that are not verdicts. */
  series: string[];
}

declare module '@mui/material/styles' {
  interface Palette {
    verdict: ProductColors['verdict'];
    severity: ProductColors['severity'];
    series: ProductColors['series'];
  }
  interface TypeBackground {
    /** Background of the navigation. */
    frame: string;
    /** Background of menus, dialogs and tooltips. */
    raised: string;
  }
}

// Text, verdict and severity colours keep a contrast of 4.5:1 on every background of their scheme.
export const DARK_PALETTE: PaletteOptions & ProductColors = {
  primary: { main: '#85a5ff', light: '#a9bfff', dark: '#a0b9ff', contrastText: '#0b1020' },
  secondary: { main: '#a3abbd' },
  success: { main: '#5fd39a' },
  warning: { main: '#f5b94f' },
  error: { main: '#ff8a80' },
  info: { main: '#85a5ff' },
  background: { frame: '#090b0f', default: '#0f1116', paper: '#14171d', raised: '#1c2029' },
  text: { primary: '#e7e9ef', secondary: '#9ca5b7', disabled: '#697184' },
  divider: '#252a35',
  action: { active: '#9ca5b7', hover: 'rgba(160, 175, 215, 0.07)', selected: 'rgba(133, 165, 255, 0.13)' },
  verdict: { benign: '#9ca5b7', tor: '#bd9bff', vpn: '#3fd0c0', i2p: '#f0c24f', proxy: '#62b8ff', attack: '#ff8585' },
  severity: { low: '#9ca5b7', medium: '#e3c46b', high: '#ffa260', critical: '#ff8585' },
  series: ['#7c9cf5', '#e8a268', '#7cc48a', '#e287b5', '#6fc3dc', '#c9bd6a', '#a48fe0', '#d9827a'],
};

export const LIGHT_PALETTE: PaletteOptions & ProductColors = {
  primary: { main: '#3451c6', light: '#5570dc', dark: '#2941a6', contrastText: '#ffffff' },
  secondary: { main: '#535c6e' },
  success: { main: '#136f45' },
  warning: { main: '#8f5400' },
  error: { main: '#b92525' },
  info: { main: '#3451c6' },
  background: { frame: '#f0f1f5', default: '#fafafc', paper: '#ffffff', raised: '#ffffff' },
  text: { primary: '#191c24', secondary: '#565f71', disabled: '#8b92a1' },
  divider: '#e1e4eb',
  action: { active: '#565f71', hover: 'rgba(30, 45, 90, 0.045)', selected: 'rgba(52, 81, 198, 0.085)' },
  verdict: VERDICT_COLORS,
  severity: { low: '#565f71', medium: '#7f6200', high: '#a84400', critical: '#b92525' },
  series: ['#4f6fdb', '#cf7a2e', '#3f9a57', '#c9548f', '#2793b3', '#9a8c22', '#7f63cf', '#bf574d'],
};
