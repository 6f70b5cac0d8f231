import { styled } from '@mui/material';
import { MONO_FONT_FAMILY } from './theme/theme.ts';

/** Monospace text for addresses, hashes and queries. Bidi isolation stops captured text from reordering its context. */
export const Mono = styled('span')({
  fontFamily: MONO_FONT_FAMILY,
  fontSize: '0.94em',
  fontVariantLigatures: 'none',
  unicodeBidi: 'isolate',
});
