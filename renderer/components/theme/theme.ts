import { createTheme } from '@mui/material';
import { overrides } from './overrides.ts';
import { DARK_PALETTE, LIGHT_PALETTE } from './palettes.ts';

export const MONO_FONT_FAMILY = '"JetBrains Mono Variable", ui-monospace, monospace';

export const theme = createTheme({
  colorSchemes: { dark: { palette: DARK_PALETTE }, light: { palette: LIGHT_PALETTE } },
  shape: { borderRadius: 6 },
  typography: {
    fontFamily: '"Inter Variable", system-ui, sans-serif',
    fontSize: 12,
    h1: { fontSize: 15, fontWeight: 600, lineHeight: 1.4, letterSpacing: '-0.01em' },
    h2: { fontSize: 13, fontWeight: 600, lineHeight: 1.4 },
    h3: { fontSize: 12, fontWeight: 600, lineHeight: 1.4 },
    h4: { fontSize: 24, fontWeight: 600, lineHeight: 1.2, letterSpacing: '-0.02em' },
    h5: { fontSize: 18, fontWeight: 600, lineHeight: 1.3, letterSpacing: '-0.015em' },
    h6: { fontSize: 15, fontWeight: 600, lineHeight: 1.4 },
    subtitle1: { fontSize: 14, fontWeight: 550 },
    subtitle2: { fontSize: 13, fontWeight: 550 },
    body1: { fontSize: 13, lineHeight: 1.5 },
    body2: { fontSize: 12.5, lineHeight: 1.5 },
    caption: { fontSize: 11.5, lineHeight: 1.45 },
    overline: { fontSize: 10.5, fontWeight: 600, lineHeight: 1.6, letterSpacing: '0.06em' },
    button: { fontSize: 12.5, fontWeight: 550, textTransform: 'none' },
  },
  components: overrides,
});
