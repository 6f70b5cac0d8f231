import type { Palette } from '@mui/material';
import type { EChartsOption } from 'echarts';
import type { Route } from '../../../main/features/overview/overview.ts';
import { VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { getCategoryColor } from './category-color.ts';
import { FLAGGED_QUERY, formatCategory, type Measure, sumByKey } from './measures.ts';

const MAX_HOST_NODES = 8;

/** The data of a Sankey node or link. */
export interface RouteItem {
  title: string;
  query: string;
  value: number;
}

interface RouteNode {
  /** The node's query term, which is also its unique id. */
  name: string;
  title: string;
  color: string;
}

function getRouteNodes({ host, verdict, category }: Route, topHosts: (string | null)[], palette: Palette): RouteNode[] {
  const color = palette.text.secondary;
  return [
    topHosts.includes(host)
      ? { name: printEqualityTerm('host', host), title: host ?? 'No addresses', color }
      : {
          name: `NOT (${topHosts.map((other) => printEqualityTerm('host', other)).join(' OR ')})`,
          title: 'Other hosts',
          color,
        },
    { name: printEqualityTerm('verdict', verdict), title: VERDICT_TITLES[verdict], color: palette.verdict[verdict] },
    {
      name: printEqualityTerm('category', category),
      title: formatCategory(category),
      color: getCategoryColor(palette, category),
    },
  ];
}

/** Creates the Sankey chart host → tunnel → category. Hosts beyond the top MAX_HOST_NODES share one node. */
export function createRouteChartOption(routes: Route[], measure: Measure, palette: Palette): EChartsOption {
  const topHosts = sumByKey(routes, measure, ({ host }) => host)
    .slice(0, MAX_HOST_NODES)
    .map(([host]) => host);
  const nodes = new Map<string, RouteItem & { name: string } & Record<string, unknown>>();
  const links = new Map<string, RouteItem & { source: string; target: string; lineStyle: object }>();
  for (const route of routes) {
    const value = route[measure];
    if (!value) continue;
    const routeNodes = getRouteNodes(route, topHosts, palette);
    routeNodes.forEach(({ name, title, color }, depth) => {
      const query = depth === 1 ? name : `${name} AND ${FLAGGED_QUERY}`;
      const label = { position: depth === 0 ? 'left' : 'right' };
      nodes.set(name, {
        name,
        title,
        query,
        depth,
        label,
        itemStyle: { color },
        value: value + (nodes.get(name)?.value ?? 0),
      });
    });
    for (const [from, to] of [routeNodes.slice(0, 2), routeNodes.slice(1)]) {
      const query = `${from.name} AND ${to.name}`;
      const link = {
        source: from.name,
        target: to.name,
        title: `${from.title} → ${to.title}`,
        lineStyle: { color: routeNodes[1].color },
      };
      links.set(query, { ...link, query, value: value + (links.get(query)?.value ?? 0) });
    }
  }
  return {
    series: {
      type: 'sankey',
      data: [...nodes.values()],
      links: [...links.values()],
      left: 112,
      right: 104,
      top: 8,
      bottom: 8,
      nodeWidth: 6,
      nodeGap: 13,
      draggable: false,
      itemStyle: { borderRadius: 2 },
      lineStyle: { opacity: 0.3 },
      emphasis: { focus: 'adjacency' },
      label: {
        color: palette.text.primary,
        fontSize: 11.5,
        width: 104,
        overflow: 'truncate',
        textBorderWidth: 0,
        formatter: ({ data }) => (data as RouteItem).title,
      },
    },
  };
}
