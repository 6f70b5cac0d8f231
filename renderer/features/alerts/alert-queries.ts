import type { AlertPeer } from '../../../main/features/alerts/detail.ts';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';

/** Builds the query for flows with this alert's host, verdict, service and sensor, in any time range. */
export function buildAlertQuery({ host, sourceId, sensor, verdict, service }: Alert): string {
  const terms = [
    host === null ? printEqualityTerm('source', sourceId) : printEqualityTerm('host', host),
    printEqualityTerm('verdict', verdict),
    printEqualityTerm('service', service),
  ];
  return [...terms, ...(sensor === null ? [] : [printEqualityTerm('sensor', sensor)])].join(' AND ');
}

/** Returns suppression queries that cover `alerts`, by title, narrowest first. */
export function buildSuppressionScopes(alerts: Alert[], peers: AlertPeer[]): Record<string, string> {
  if (alerts.length > 1) return { 'These alerts': alerts.map((alert) => `(${buildAlertQuery(alert)})`).join(' OR ') };
  const [alert] = alerts;
  const scopes: Record<string, string> = { 'This alert': buildAlertQuery(alert) };
  if (alert.host !== null) scopes['Everything on this host'] = printEqualityTerm('host', alert.host);
  if (peers.length > 0) {
    const [{ peer }] = peers;
    scopes[`${VERDICT_TITLES[alert.verdict]} with ${peer}, on any host`] =
      `${printEqualityTerm('peer', peer)} AND ${printEqualityTerm('verdict', alert.verdict)}`;
  }
  return scopes;
}
