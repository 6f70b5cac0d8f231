import { useTheme } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import { useNavigate } from 'react-router';
import type { Route } from '../../../main/features/overview/overview.ts';
import { Chart, type ChartItem } from '../../components/charts/Chart.tsx';
import { createHuntLink, type TimeRange } from '../../components/time-range.ts';
import { formatAmount, type Measure } from './measures.ts';
import { createRouteChartOption, type RouteItem } from './route-chart-option.ts';

export interface RoutesProps {
  routes: Route[];
  measure: Measure;
  range: TimeRange;
}

export function RouteChart({ routes, measure, range }: RoutesProps): ReactNode {
  const { palette } = useTheme();
  const navigate = useNavigate();
  const option = useMemo(() => createRouteChartOption(routes, measure, palette), [routes, measure, palette]);
  const getRouteItem = ({ data }: Pick<ChartItem, 'data'>): RouteItem => data as RouteItem;
  return (
    <Chart
      option={option}
      label="Flagged traffic from each host, through each kind of tunnel, to its estimated category"
      getTooltipLines={(item) => [getRouteItem(item).title, formatAmount(getRouteItem(item).value, measure)]}
      onClick={(item) => navigate(createHuntLink(getRouteItem(item).query, range))}
    />
  );
}
