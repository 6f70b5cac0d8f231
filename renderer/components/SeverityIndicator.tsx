import { Box } from '@mui/material';
import type { ReactNode } from 'react';
import { SEVERITIES, type Severity } from '../../main/shared/flows/verdicts.ts';
import { toTitle } from '../../main/shared/format/format.ts';

/** Shows severity as one to four bars and a word, so that it does not depend on colour. `compact` omits the word. */
export function SeverityIndicator({ severity, compact = false }: { severity: Severity; compact?: boolean }): ReactNode {
  const level = SEVERITIES.indexOf(severity);
  return (
    <Box
      component="span"
      sx={{
        display: 'inline-flex',
        alignItems: 'center',
        gap: 0.75,
        verticalAlign: 'middle',
        color: `severity.${severity}`,
      }}
    >
      <svg width={15} height={12} fill="currentColor" role="img" aria-hidden={!compact}>
        {compact && <title>{`${toTitle(severity)} severity`}</title>}
        {SEVERITIES.map((barSeverity, barIndex) => (
          <rect
            key={barSeverity}
            x={barIndex * 4}
            y={9 - barIndex * 3}
            width={3}
            height={3 + barIndex * 3}
            rx={1}
            opacity={barIndex <= level ? 1 : 0.22}
          />
        ))}
      </svg>
      {!compact && toTitle(severity)}
    </Box>
  );
}
