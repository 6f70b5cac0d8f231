import { Box, Typography } from '@mui/material';
import type { ReactNode } from 'react';

/** Text from a capture, such as an ALPN list, can be kilobytes long. The tooltip shows the full text. */
const LINE_CLAMP_STYLE = {
  display: '-webkit-box',
  WebkitBoxOrient: 'vertical',
  WebkitLineClamp: 3,
  maxWidth: 420,
  overflow: 'hidden',
  overflowWrap: 'anywhere',
} as const;

function isLongText(value: ReactNode): value is string {
  return typeof value === 'string' && value.length > 200;
}

/** A grid of labelled values. Null and undefined values are omitted. */
export function DescriptionList({
  items,
  columnCount = 2,
}: {
  items: Record<string, ReactNode>;
  columnCount?: number;
}): ReactNode {
  return (
    <Box
      component="dl"
      sx={{ display: 'grid', gridTemplateColumns: `repeat(${columnCount}, auto)`, gap: '8px 16px', m: 0 }}
    >
      {Object.entries(items)
        .filter(([, value]) => value != null)
        .map(([label, value]) => (
          <div key={label}>
            <Typography component="dt" variant="caption" color="textSecondary">
              {label}
            </Typography>
            <Typography
              component="dd"
              variant="body2"
              sx={isLongText(value) ? LINE_CLAMP_STYLE : { overflowWrap: 'anywhere' }}
              title={isLongText(value) ? value : undefined}
            >
              {value}
            </Typography>
          </div>
        ))}
    </Box>
  );
}
