import { Box, Typography, useTheme } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import { pluralize } from '../../../main/shared/format/format.ts';
import type { Outputs } from '../../bridge/api.ts';
import { createHistogram } from '../../features/overview/Timeline.tsx';
import { TimeHistogram } from '../charts/TimeHistogram.tsx';
import type { TimeRange } from '../time-range.ts';

interface SearchTimelineProps {
  timeline: NonNullable<Outputs['flows']['summary']['timeline']>;
  /** The number of matching flows, including those without a start time. */
  flowCount: number;
  height: number;
  onZoom: (range: TimeRange) => void;
}

/** Histogram of a search's flows over time, by verdict. Clicking a bar or dragging across several zooms in. */
export function SearchTimeline({ timeline, flowCount, height, onZoom }: SearchTimelineProps): ReactNode {
  const { palette } = useTheme();
  const histogram = useMemo(() => createHistogram(timeline, 'flows', palette), [timeline, palette]);
  const untimedCount = timeline.buckets.reduce((remaining, bucket) => remaining - bucket.flows, flowCount);
  return (
    <Box sx={{ position: 'relative' }}>
      <TimeHistogram
        histogram={histogram}
        label="Flows over time, by verdict"
        height={height}
        onBarClick={onZoom}
        onBrush={onZoom}
      />
      {untimedCount > 0 && (
        <Typography variant="caption" color="textSecondary" sx={{ position: 'absolute', top: 0, right: 4 }}>
          Not drawn: {pluralize(untimedCount, 'flow')} with no time
        </Typography>
      )}
    </Box>
  );
}
