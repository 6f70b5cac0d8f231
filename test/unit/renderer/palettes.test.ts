import { getContrastRatio } from '@mui/material/styles';
import { expect, test } from 'vitest';
import { DARK_PALETTE, LIGHT_PALETTE } from '../../../renderer/components/theme/palettes.ts';

test.each([
  ['dark', DARK_PALETTE],
  ['light', LIGHT_PALETTE],
])('every text colour has a contrast ratio of at least 4.5 on every background of the %s theme', (_, palette) => {
  const { text, primary, verdict, severity, background } = palette;
  const textColours = [
    text.primary,
    text.secondary,
    primary.main,
    ...Object.values(verdict),
    ...Object.values(severity),
  ];
  const lowContrastColours = textColours.filter((textColour) =>
    Object.values(background).some((backgroundColour) => getContrastRatio(textColour, backgroundColour) < 4.5),
  );
  expect(lowContrastColours).toEqual([]);
});
