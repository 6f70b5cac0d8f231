import { alpha, type Theme } from '@mui/material';

/** Creates an ECharts theme from the MUI theme. */
export function createChartTheme({ palette, typography }: Theme): object {
  const textStyle = { color: palette.text.secondary, fontFamily: typography.fontFamily, fontSize: 11 };
  const axis = {
    axisLine: { lineStyle: { color: palette.divider } },
    axisTick: { show: false },
    axisLabel: { ...textStyle, hideOverlap: true },
    nameTextStyle: textStyle,
    splitLine: { lineStyle: { color: alpha(palette.divider, 0.7) } },
  };
  return {
    color: palette.series,
    animation: false,
    textStyle,
    grid: { left: 4, right: 8, top: 12, bottom: 4, outerBoundsMode: 'same', outerBoundsContain: 'all' },
    categoryAxis: axis,
    valueAxis: axis,
    timeAxis: axis,
    logAxis: axis,
    legend: {
      textStyle,
      icon: 'roundRect',
      itemWidth: 9,
      itemHeight: 9,
      itemGap: 14,
      inactiveColor: palette.text.disabled,
    },
    visualMap: { textStyle },
    tooltip: {
      backgroundColor: palette.background.raised,
      borderColor: palette.divider,
      padding: [6, 10],
      textStyle: { ...textStyle, color: palette.text.primary, fontSize: 12 },
      axisPointer: { shadowStyle: { color: palette.action.hover }, lineStyle: { color: palette.text.disabled } },
    },
  };
}
