import { useTheme } from '@mui/material';
import type { DefaultLabelFormatterCallbackParams, EChartsOption } from 'echarts';
import { BarChart, LineChart, SankeyChart, ScatterChart } from 'echarts/charts';
import { BrushComponent, GridComponent, LegendComponent, TooltipComponent } from 'echarts/components';
import { type ECElementEvent, type EChartsType, init, use as register } from 'echarts/core';
import { SVGRenderer } from 'echarts/renderers';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { createChartTheme } from './chart-theme.ts';

register([
  BarChart,
  LineChart,
  SankeyChart,
  ScatterChart,
  BrushComponent,
  GridComponent,
  LegendComponent,
  TooltipComponent,
  SVGRenderer,
]);

export type ChartItem = DefaultLabelFormatterCallbackParams;

interface ChartProps {
  /** Must be memoised: a new object redraws the chart. */
  option: EChartsOption;
  /** The accessible name. */
  label: string;
  height?: number | string;
  /** Returns the tooltip lines of a data item, heading first. They are rendered as text, never as markup. */
  getTooltipLines?: (item: ChartItem) => string[];
  onClick?: (item: ECElementEvent) => void;
  /** Enables brushing along the x axis. Receives both ends of the selection, in axis values. */
  onBrush?: (from: number, to: number) => void;
}

function createTooltipElement(lines: string[]): HTMLElement {
  const element = document.createElement('div');
  element.append(...lines.map((line) => Object.assign(document.createElement('div'), { textContent: line })));
  element.firstElementChild?.setAttribute('style', 'font-weight: 600');
  return element;
}

export function Chart({ option, label, height = '100%', getTooltipLines, onClick, onBrush }: ChartProps): ReactNode {
  const theme = useTheme();
  const container = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<EChartsType>();
  const handleClick = useEffectEvent((item: ECElementEvent) => onClick?.(item));
  const handleBrush = useEffectEvent((from: number, to: number) => onBrush?.(from, to));
  const renderTooltip = useEffectEvent((item: ChartItem) => createTooltipElement(getTooltipLines?.(item) ?? []));
  const hasBrush = onBrush !== undefined;
  const hasTooltip = getTooltipLines !== undefined;

  useEffect(() => {
    const instance = init(container.current, createChartTheme(theme), { renderer: 'svg' });
    instance.on('click', (item) => handleClick(item));
    instance.on('brushEnd', (event) => {
      const [area] = (event as { areas: { coordRange: [number, number] }[] }).areas;
      instance.dispatchAction({ type: 'brush', areas: [] });
      if (area) handleBrush(...area.coordRange);
    });
    const observer = new ResizeObserver(([{ target }]) => {
      // The observer also fires once at the start, when a resize would only draw the chart twice.
      if (target.clientWidth !== instance.getWidth() || target.clientHeight !== instance.getHeight()) instance.resize();
    });
    observer.observe(instance.getDom());
    setChart(instance);
    return () => {
      observer.disconnect();
      instance.dispose();
    };
  }, [theme]);

  useEffect(() => {
    if (!chart || chart.isDisposed()) return;
    const formatter = hasTooltip
      ? (items: ChartItem | ChartItem[]): HTMLElement => renderTooltip([items].flat()[0])
      : undefined;
    const brushStyle = { color: theme.palette.action.selected, borderColor: theme.palette.primary.main };
    chart.setOption(
      {
        ...option,
        tooltip: { confine: true, borderColor: theme.palette.divider, ...option.tooltip, formatter },
        ...(hasBrush && { brush: { xAxisIndex: 0, brushStyle, outOfBrush: { colorAlpha: 0.4 } } }),
      },
      { notMerge: true },
    );
    if (hasBrush) chart.dispatchAction({ type: 'takeGlobalCursor', key: 'brush', brushOption: { brushType: 'lineX' } });
  }, [chart, option, theme, hasBrush, hasTooltip]);

  return <div ref={container} role="img" aria-label={label} style={{ height, minWidth: 0, overflow: 'hidden' }} />;
}
