import { Box, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { StageCard } from '../../../../main/detection/training/model.ts';
import { Panel } from '../../../components/Panel.tsx';
import { formatMetricPercent } from '../metric-format.ts';

/** `importance` must be in descending order. */
export function FeatureImportance({ importance }: { importance: NonNullable<StageCard['importance']> }): ReactNode {
  const maxNameLength = Math.max(...importance.map(({ feature }) => feature.length));
  const columns = `calc(${maxNameLength}ch + 120px) 2`;
  return (
    <Panel title="Feature importance" subtitle="Each feature’s share of what moves the predictions">
      <Box component="ol" sx={{ m: 0, p: 0, columns, columnGap: 4 }}>
        {importance.map(({ feature, fraction }) => (
          <Box component="li" key={feature} sx={{ display: 'flex', alignItems: 'center', gap: 1, py: 0.25 }}>
            <Typography variant="body2" noWrap title={feature} sx={{ flex: 1 }}>
              {feature}
            </Typography>
            <Box sx={{ width: '24%' }}>
              <Box
                style={{ width: `${(100 * fraction) / importance[0].fraction}%` }}
                sx={{ height: 8, minWidth: 2, borderRadius: '2px', bgcolor: 'primary.main' }}
              />
            </Box>
            <Typography variant="caption" color="textSecondary" sx={{ width: 38, textAlign: 'right' }}>
              {formatMetricPercent(fraction)}
            </Typography>
          </Box>
        ))}
      </Box>
    </Panel>
  );
}
