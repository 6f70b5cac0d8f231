import { formatCount } from '../../../shared/format/format.ts';
import { markdown } from '../../../shared/format/markdown.ts';
import { computeSum } from '../../../shared/sums.ts';
import type { Chart } from '../model.ts';
import { escapeUnsafeCharacters } from './marking.ts';

const WIDTH = 640;
const PLOT_TOP = 28;
const PLOT_HEIGHT = 130;
const BAR_PITCH = 20;
/** The approximate width of a label's character. */
const CHARACTER_WIDTH = 6.2;

export function escapeXml(text: string): string {
  return markdown.utils.escapeHtml(escapeUnsafeCharacters(text));
}

function renderText(x: number, y: number, text: string, anchor: 'start' | 'middle' | 'end'): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}">${escapeXml(text)}</text>`;
}

function renderRect(color: string, ...geometry: [x: number, y: number, width: number, height: number]): string {
  const [x, y, width, height] = geometry.map((value) => value.toFixed(1));
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${color}"/>`;
}

/** Calls `draw` for each segment of a stack, with the sum of the preceding segments. */
function renderStack(
  { series }: Chart,
  index: number,
  draw: (color: string, stackOffset: number, value: number) => string,
): string {
  let sum = 0;
  return series
    .map(({ color, values }) =>
      values[index] > 0 ? draw(color, (sum += values[index]) - values[index], values[index]) : '',
    )
    .join('');
}

function renderColumns(chart: Chart, totals: number[]): string[] {
  const maxTotal = Math.max(...totals);
  const power = 10 ** Math.max(0, Math.floor(Math.log10(maxTotal / 4)));
  const step = power * ([1, 2, 5].find((multiple) => maxTotal / (power * multiple) <= 4) ?? 10);
  const gridLineCount = Math.ceil(maxTotal / step);
  const left = 44;
  const scale = PLOT_HEIGHT / (gridLineCount * step);
  const width = (WIDTH - left) / totals.length;
  const labelWidth = chart.labels[0].length * CHARACTER_WIDTH;
  const labelInterval = Math.ceil((labelWidth + 20) / width);
  const grid = Array.from({ length: gridLineCount + 1 }, (_, line) => {
    const y = PLOT_TOP + PLOT_HEIGHT - line * step * scale;
    return (
      renderRect('#d9dde5', left, y, WIDTH - left, 0.8) + renderText(left - 6, y + 4, formatCount(line * step), 'end')
    );
  });
  const stacks = chart.labels.map((text, index) => {
    const middle = left + (index + 0.5) * width;
    const columnWidth = Math.min(width * 0.8, 48);
    const hasLabel = index % labelInterval === 0 && middle + labelWidth / 2 <= WIDTH;
    return (
      renderStack(chart, index, (color, stackOffset, value) =>
        renderRect(
          color,
          middle - columnWidth / 2,
          PLOT_TOP + PLOT_HEIGHT - (stackOffset + value) * scale,
          columnWidth,
          value * scale,
        ),
      ) + (hasLabel ? renderText(middle, PLOT_TOP + PLOT_HEIGHT + 16, text, 'middle') : '')
    );
  });
  return [...grid, ...stacks];
}

function renderBars(chart: Chart, totals: number[]): string[] {
  const left = Math.max(...chart.labels.map(({ length }) => length)) * CHARACTER_WIDTH + 12;
  const scale = (WIDTH - left - 56) / Math.max(...totals);
  return chart.labels.map((text, index) => {
    const y = PLOT_TOP + index * BAR_PITCH;
    return (
      renderText(left - 8, y + 11, text, 'end') +
      renderStack(chart, index, (color, stackOffset, value) =>
        renderRect(color, left + stackOffset * scale, y, value * scale, 14),
      ) +
      renderText(left + totals[index] * scale + 6, y + 11, formatCount(totals[index]), 'start')
    );
  });
}

export function renderChartSvg(chart: Chart): { svg: string; width: number; height: number } {
  const totals = chart.labels.map((_, index) => chart.series.reduce((sum, { values }) => sum + values[index], 0));
  const height = PLOT_TOP + (chart.layout === 'columns' ? PLOT_HEIGHT + 22 : totals.length * BAR_PITCH);
  const legend = chart.series.map(({ name, color, values }, index) => {
    const text = `${name} (${formatCount(computeSum(values))})`;
    return renderRect(color, index * 106, 4, 9, 9) + renderText(index * 106 + 14, 12.5, text, 'start');
  });
  const elements = [...legend, ...(chart.layout === 'columns' ? renderColumns : renderBars)(chart, totals)].join('');
  const fontAttributes =
    'font-family="Arial, Liberation Sans, Helvetica, DejaVu Sans, Noto Sans, sans-serif" font-size="11" fill="#4a5263"';
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${escapeXml(chart.title)}" ${fontAttributes}>${elements}</svg>`;
  return { svg, width: WIDTH, height };
}
