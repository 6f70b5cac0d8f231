import type { Palette } from '@mui/material';
import { CATEGORIES } from '../../../main/shared/flows/verdicts.ts';

export function getCategoryColor(palette: Palette, category: string | null): string {
  if (category === null) return palette.text.disabled;
  return palette.series[CATEGORIES.findIndex((other) => other === category)] ?? palette.text.secondary;
}
