import MapIcon from '@mui/icons-material/ScatterPlotOutlined';
import { Box, Stack, Typography, useTheme } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { EChartsOption } from 'echarts';
import { type ReactNode, useMemo, useState } from 'react';
import { formatCount } from '../../../main/shared/format/format.ts';
import { api, createJobQueryOptions, type Outputs } from '../../bridge/api.ts';
import { Chart } from '../../components/charts/Chart.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import type { GallerySummary } from './gallery/GalleryFilterList.tsx';
import { formatImageStatus } from './image-status.ts';
import { ImagePane } from './ImagePane.tsx';

type MapPoint = Outputs['imageClassification']['map'][number];

/** Combined with the palette, these distinguish forty categories. */
const SYMBOLS = ['circle', 'rect', 'triangle', 'diamond', 'arrow'];

function buildChartOption(
  points: MapPoint[],
  categories: string[],
  colours: string[],
  neutralColours: { muted: string; outline: string },
): EChartsOption {
  const axis = { show: false, min: 'dataMin', max: 'dataMax' };
  const seriesNames = [...new Set([...categories, ...points.map(formatImageStatus)])];
  const getSymbol = (index: number): string => SYMBOLS[Math.floor(index / colours.length) % SYMBOLS.length];
  return {
    animation: false,
    legend: {
      data: seriesNames.map((name, index) => ({ name, icon: getSymbol(index) })),
      orient: 'vertical',
      top: 12,
      left: 12,
      bottom: 12,
      itemGap: 8,
      textStyle: { width: 130, overflow: 'truncate' },
    },
    grid: { left: 190 * Math.ceil(seriesNames.length / 28), right: 24, top: 24, bottom: 24 },
    xAxis: axis,
    yAxis: axis,
    series: seriesNames.map((name, index) => ({
      type: 'scatter',
      name,
      symbol: getSymbol(index),
      symbolSize: 8,
      color: index < categories.length ? colours[index % colours.length] : neutralColours.muted,
      emphasis: { focus: 'series' },
      data: points
        .filter((point) => formatImageStatus(point) === name)
        .map(({ id, name: file, x, y, standing }) => ({
          name: file,
          value: [x, y, id],
          ...(standing === 'example' && {
            symbolSize: 11,
            itemStyle: { borderColor: neutralColours.outline, borderWidth: 1.25, opacity: 1 },
          }),
        })),
    })),
  };
}

export function MapTab({ summary: { counts, categories } }: { summary: GallerySummary }): ReactNode {
  const { palette } = useTheme();
  const { data: points, error } = useQuery(createJobQueryOptions(api.imageClassification.map, undefined));
  const [selectedId, setSelectedId] = useState<number>();
  const option = useMemo(() => {
    const neutralColours = { muted: palette.text.disabled, outline: palette.text.primary };
    return buildChartOption(
      points ?? [],
      categories.map(({ name }) => name),
      palette.series,
      neutralColours,
    );
  }, [points, categories, palette]);
  if (!points?.length) {
    const title = error?.message ?? (points ? 'No images to map' : 'Drawing the map…');
    return (
      <EmptyState icon={MapIcon} title={title}>
        Images that look alike lie close together on it.
      </EmptyState>
    );
  }
  return (
    <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
      <Stack sx={{ flex: 1, minWidth: 0 }}>
        <Typography variant="body2" color="textSecondary" sx={{ px: 1.5, pt: 1.5 }}>
          A t-SNE map of {points.length < counts.all && `${formatCount(points.length)} of the `}
          {formatCount(counts.all)} images: those that look alike lie close together. Examples have an outline. Click a
          point to see its image.
        </Typography>
        <Box sx={{ flex: 1, minHeight: 0 }}>
          <Chart
            option={option}
            label="A map of the images, by category"
            getTooltipLines={({ seriesName = '', name }) => [seriesName, name]}
            onClick={({ value }) => setSelectedId((value as number[])[2])}
          />
        </Box>
      </Stack>
      {selectedId !== undefined && <ImagePane id={selectedId} targetIds={[selectedId]} />}
    </Stack>
  );
}
