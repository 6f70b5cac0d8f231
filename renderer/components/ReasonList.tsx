import EstimateIcon from '@mui/icons-material/QueryStats';
import ObservedIcon from '@mui/icons-material/VisibilityOutlined';
import { Box, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { formatConfidence, type Reason } from '../../main/shared/flows/verdicts.ts';

const REASON_GROUPS = [
  { basis: 'observation', title: 'Observed in the traffic', GroupIcon: ObservedIcon, border: 'solid' },
  { basis: 'inference', title: 'Estimated by a model', GroupIcon: EstimateIcon, border: 'dashed' },
];

/** Lists a verdict's reasons by descending confidence, with observations and model inferences in separate groups. */
export function ReasonList({ reasons }: { reasons: Reason[] }): ReactNode {
  const sorted = reasons.toSorted((a, b) => b.confidence - a.confidence);
  return (
    <Stack sx={{ gap: 1 }}>
      {REASON_GROUPS.filter(({ basis }) => sorted.some((reason) => reason.basis === basis)).map(
        ({ basis, title, GroupIcon, border }) => (
          <Box
            key={basis}
            sx={{ px: 1.25, py: 1, border: 1, borderStyle: border, borderColor: 'divider', borderRadius: 1 }}
          >
            <Typography
              variant="caption"
              color="textSecondary"
              sx={{ display: 'flex', alignItems: 'center', gap: 0.75 }}
            >
              <GroupIcon sx={{ fontSize: 14 }} /> {title}
            </Typography>
            <Box component="ul" aria-label={title} sx={{ m: 0, p: 0 }}>
              {sorted
                .filter((reason) => reason.basis === basis)
                .map((reason, index) => (
                  <Box component="li" key={index} sx={{ display: 'flex', alignItems: 'baseline', gap: 1.5, mt: 0.5 }}>
                    <Typography variant="body2" sx={{ flex: 1, overflowWrap: 'anywhere' }}>
                      {reason.text}
                    </Typography>
                    {reason.confidence > 0 && (
                      <Typography variant="caption" color="textSecondary">
                        {formatConfidence(reason.confidence)}
                      </Typography>
                    )}
                  </Box>
                ))}
            </Box>
          </Box>
        ),
      )}
    </Stack>
  );
}
