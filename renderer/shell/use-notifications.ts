import { useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef } from 'react';
import { useNavigate } from 'react-router';
import { VERDICT_TITLES } from '../../main/shared/flows/verdicts.ts';
import { pluralize, toTitle } from '../../main/shared/format/format.ts';
import { api, client } from '../bridge/api.ts';
import { host } from '../bridge/host.ts';

const MAX_LISTED_ALERTS = 3;

/** Shows one desktop notification for each open alert that reaches high severity while the page is open. */
export function useNotifications(): void {
  const isEnabled = useQuery(api.settings.get.queryOptions()).data?.notify;
  const severeAlertIds = useQuery(api.alerts.highSeverityIds.queryOptions()).data;
  const seenIds = useRef<Set<number>>(null);
  const navigate = useNavigate();

  const notifyAboutAlerts = useEffectEvent(async (ids: number[]) => {
    const openAlerts = isEnabled ? await client.alerts.openAmong.query({ ids }) : [];
    if (openAlerts.length === 0 || (await Notification.requestPermission()) !== 'granted') return;
    // Some desktops interpret markup in the body, so it must contain no text from a sensor or packet.
    const lines = openAlerts.map(
      (alert) => `${VERDICT_TITLES[alert.verdict]} on ${alert.host ?? 'a host without an address'}`,
    );
    const title =
      openAlerts.length > 1
        ? `${pluralize(openAlerts.length, 'alert')} of high severity`
        : `${toTitle(openAlerts[0].severity)} severity alert`;
    new Notification(title, { body: lines.slice(0, MAX_LISTED_ALERTS).join('\n') }).onclick = (): void => {
      host.focusWindow();
      void navigate(`/triage?alert=${openAlerts[0].id}`);
    };
  });

  useEffect(() => {
    if (!severeAlertIds) return;
    const newIds = severeAlertIds.filter((id) => seenIds.current?.has(id) === false);
    seenIds.current = new Set([...(seenIds.current ?? []), ...severeAlertIds]);
    if (newIds.length > 0) void notifyAboutAlerts(newIds);
  }, [severeAlertIds]);
}
