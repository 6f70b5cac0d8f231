import { Typography, useTheme } from '@mui/material';
import type { ReactNode } from 'react';
import { formatBytes, formatCount, formatDuration } from '../../../main/shared/format/format.ts';

interface PacketSizeChartProps {
  /** Payload sizes, negative from the destination. */
  sizes: number[] | null | undefined;
  /** Microseconds from the flow's start. */
  times?: number[] | null;
  color?: string;
  height?: number;
  /** Omits the captions, for use in a grid of small charts. */
  hideCaptions?: boolean;
}

const MIN_SLOTS = 32;
const LABEL_HEIGHT = 16;

/** Bar chart of a flow's first packet sizes: sent above the axis, received below it. */
export function PacketSizeChart({ sizes, times, color, height = 120, hideCaptions }: PacketSizeChartProps): ReactNode {
  const { palette } = useTheme();
  if (!sizes?.length) {
    return (
      <Typography variant="body2" color="textSecondary">
        No packet sizes are known for this flow.
      </Typography>
    );
  }
  const maxSize = Math.max(...sizes.map(Math.abs));
  const slotWidthPercent = 100 / Math.max(sizes.length, MIN_SLOTS);
  const axisY = height / 2;
  return (
    <svg
      role="img"
      aria-label={`Sizes of the first ${sizes.length} packets`}
      width="100%"
      height={height}
      fontSize={10.5}
      fill={palette.text.secondary}
      display="block"
    >
      {!hideCaptions && (
        <>
          <text y={10}>↑ Sent by the source</text>
          <text y={height - 3}>↓ Received</text>
          <text x="100%" y={10} textAnchor="end">
            Largest {formatBytes(maxSize)}
          </text>
          <text x="100%" y={height - 3} textAnchor="end">
            {times && `${sizes.length} shown, over ${formatDuration(times.at(-1))}`}
          </text>
        </>
      )}
      <line x2="100%" y1={axisY} y2={axisY} stroke={palette.divider} />
      {sizes.map((size, index) => {
        // A square-root scale keeps small control packets visible next to full-size ones.
        const barHeight = Math.max(
          2,
          Math.sqrt(Math.abs(size) / maxSize) * (axisY - (hideCaptions ? 1 : LABEL_HEIGHT)),
        );
        return (
          <rect
            key={index}
            x={`${index * slotWidthPercent}%`}
            y={size > 0 ? axisY - 1 - barHeight : axisY + 1}
            width={`${slotWidthPercent * 0.68}%`}
            height={barHeight}
            rx={1.5}
            fill={color ?? palette.primary.main}
            opacity={size > 0 ? 1 : 0.55}
          >
            <title>{`${formatCount(Math.abs(size))} bytes ${size > 0 ? 'sent' : 'received'}${times ? ` at ${formatDuration(times[index])}` : ''}`}</title>
          </rect>
        );
      })}
    </svg>
  );
}
