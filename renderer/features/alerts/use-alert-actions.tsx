import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { AlertPeer } from '../../../main/features/alerts/detail.ts';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { type Resolution, RESOLUTION_TITLES, RESOLUTIONS } from '../../../main/shared/api/triage.ts';
import { DAY, HOUR } from '../../../main/shared/format/format.ts';
import { getNowMicros } from '../../../main/shared/format/time.ts';
import { client } from '../../bridge/api.ts';
import { createEscalationRequest, useCaseDialog } from '../../components/cases/case-requests.tsx';
import type { Command } from '../../components/commands.tsx';
import { createHuntLink } from '../../components/time-range.ts';
import { type UndoableResult, useUndoableAction } from '../../components/use-action.ts';
import { useSavePackets } from '../../components/use-save-packets.ts';
import { buildSuppressionScopes } from './alert-queries.ts';
import { SanctionDialog } from './suppressions/SanctionDialog.tsx';
import { SuppressDialog } from './suppressions/SuppressDialog.tsx';
import type { AlertQueue } from './use-alert-queue.ts';

const SNOOZE_OPTIONS = [
  { title: 'Snooze for an hour', durationUs: HOUR },
  { title: 'Snooze for a day', durationUs: DAY, keys: ['s'] },
  { title: 'Snooze for a week', durationUs: 7 * DAY, keys: ['shift+s'] },
];

/** For more alerts than this, a suppression must be written as a query. */
const MAX_ALERTS_PER_SUPPRESSION = 50;

interface AlertActions {
  closeCommands: (Command & { resolution: Resolution; keys: string[] })[];
  reopen: Command;
  escalate: Command;
  /** Every command except `closeCommands`. */
  otherCommands: Command[];
  /** The dialog that a command has opened, if any. */
  dialog: ReactNode;
}

export function isAwaitingTriage({ status }: Alert): boolean {
  return status === 'open' || status === 'snoozed';
}

export function isClosable(alert: Alert): boolean {
  return isAwaitingTriage(alert) || alert.status === 'escalated';
}

/**
 * Applies a decision to the target alerts, and advances the cursor without waiting, so that the next key press applies
 * to the next alert.
 */
function useApplyDecision({
  ids,
  cursorIndex,
  targetIds,
  moveCursor,
  setSelected,
}: AlertQueue): (decision: (ids: number[]) => Promise<UndoableResult>) => void {
  const perform = useUndoableAction();
  return (decision) => {
    const decidedIds = new Set(targetIds);
    const nextId = [...ids.slice(cursorIndex), ...ids.slice(0, cursorIndex).reverse()].find(
      (id) => !decidedIds.has(id),
    );
    void perform(decision(targetIds), () => moveCursor(targetIds[0]));
    setSelected(ids, false);
    if (nextId !== undefined) moveCursor(nextId);
  };
}

/** Returns the commands that apply to the queue's target alerts. */
export function useAlertActions(queue: AlertQueue, alert: Alert, peers: AlertPeer[]): AlertActions {
  const navigate = useNavigate();
  const applyDecision = useApplyDecision(queue);
  const askForCase = useCaseDialog();
  const savePackets = useSavePackets();
  const [dialog, setDialog] = useState<ReactNode>();
  const onClose = (): void => setDialog(null);
  const targetAlerts =
    queue.selectedIds.size > 0 ? queue.alerts.filter(({ id }) => queue.selectedIds.has(id)) : [alert];
  const canBuildQuery =
    targetAlerts.length === queue.targetIds.length && targetAlerts.length <= MAX_ALERTS_PER_SUPPRESSION;
  const endpoints = peers.flatMap(({ peer, port, proto }) =>
    proto === null ? [] : [{ gateway: peer, port: port || null, proto }],
  );

  const closeCommands = RESOLUTIONS.map((resolution) => ({
    resolution,
    title: `Close as ${RESOLUTION_TITLES[resolution].toLowerCase()}`,
    keys: [resolution[0]],
    disabled: !isClosable(alert),
    run: () => applyDecision((ids) => client.alerts.close.mutate({ ids, resolution })),
  }));
  const reopen = {
    title: 'Reopen',
    keys: ['r'],
    disabled: alert.status !== 'closed' && alert.status !== 'snoozed',
    run: () => applyDecision((ids) => client.alerts.reopen.mutate({ ids })),
  };
  const escalate = {
    title: 'Escalate to a case…',
    keys: ['e'],
    disabled: alert.status === 'suppressed',
    run: () => askForCase(createEscalationRequest(queue.targetIds, targetAlerts)),
  };
  const otherCommands: Command[] = [
    escalate,
    ...SNOOZE_OPTIONS.map(({ durationUs, ...command }) => ({
      ...command,
      disabled: !isAwaitingTriage(alert),
      run: () => applyDecision((ids) => client.alerts.snooze.mutate({ ids, until: getNowMicros() + durationUs })),
    })),
    reopen,
    {
      title: 'Suppress…',
      keys: ['m'],
      disabled: !canBuildQuery,
      run: () => setDialog(<SuppressDialog scopes={buildSuppressionScopes(targetAlerts, peers)} onClose={onClose} />),
    },
    {
      title: 'Sanction this VPN…',
      keys: ['v'],
      disabled: alert.verdict !== 'vpn' || endpoints.length === 0,
      // Only the busiest gateway is suggested, because the host may also use a private VPN of the same protocol.
      run: () =>
        setDialog(
          <SanctionDialog
            suggestedEndpoints={endpoints.filter(({ gateway }) => gateway === endpoints[0].gateway)}
            onClose={onClose}
          />,
        ),
    },
    {
      title: 'Hunt these flows',
      keys: ['h'],
      disabled: !canBuildQuery,
      run: () => void navigate(createHuntLink(Object.values(buildSuppressionScopes(targetAlerts, []))[0])),
    },
    { title: 'Save packets…', keys: ['p'], run: () => savePackets('alert', { alertIds: queue.targetIds }) },
  ];
  return { closeCommands, reopen, escalate, otherCommands, dialog };
}
