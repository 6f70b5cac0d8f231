import { createContext, type ReactNode, use, useState } from 'react';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import type { ObservableType } from '../../../main/shared/api/cases.ts';
import { VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { findField } from '../../../main/shared/query/fields.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { client, type Inputs } from '../../bridge/api.ts';
import { CaseDialog, type CaseRequest } from './CaseDialog.tsx';

const CaseDialogContext = createContext<(request: CaseRequest) => void>(() => {});

/** Renders the dialog above the screens, so that it stays open after the menu or row that opened it unmounts. */
export function CaseDialogProvider({ children }: { children: ReactNode }): ReactNode {
  const [request, setRequest] = useState<CaseRequest>();
  return (
    <CaseDialogContext value={setRequest}>
      {children}
      {request && <CaseDialog request={request} onClose={() => setRequest(undefined)} />}
    </CaseDialogContext>
  );
}

export function useCaseDialog(): (request: CaseRequest) => void {
  return use(CaseDialogContext);
}

/** `loadedAlerts` are those of `alertIds` that the screen has loaded. */
export function createEscalationRequest(alertIds: number[], loadedAlerts: Alert[]): CaseRequest {
  const services = [...new Set(loadedAlerts.map(({ service, verdict }) => service ?? VERDICT_TITLES[verdict]))];
  const hosts = [...new Set(loadedAlerts.map(({ host, source }) => host ?? source))];
  const hostText =
    loadedAlerts.length < alertIds.length
      ? 'many hosts'
      : hosts.length > 1
        ? pluralize(hosts.length, 'host')
        : hosts[0];
  return {
    title: alertIds.length > 1 ? `Escalate ${pluralize(alertIds.length, 'alert')}` : 'Escalate this alert',
    submitLabel: 'Escalate',
    suggestedTitle: `${services.length > 2 ? 'Flagged traffic' : services.join(' and ')} on ${hostText}`,
    address: hosts.length === 1 ? loadedAlerts[0].host : null,
    send: (to) => client.cases.escalate.mutate({ to, alertIds }),
  };
}

export function createAddFlowsRequest(
  search: Omit<Inputs['cases']['addFlows'], 'destination'>,
  flowCount: number,
): CaseRequest {
  return {
    title: `Add ${pluralize(flowCount, 'flow')} to a case`,
    submitLabel: 'Add',
    description: 'The case keeps its own copy, with the verdicts and reasons as they stand now.',
    send: (destination) => client.cases.addFlows.mutate({ ...search, destination }),
  };
}

const OBSERVABLE_TYPES_BY_FIELD: Partial<Record<string, ObservableType>> = {
  server_name: 'domain',
  ja3: 'ja3',
  ja4: 'ja4',
};

export function createAddObservableRequest(field: string, value: string | number): CaseRequest {
  const type = findField(field)?.type === 'address' ? 'ip' : (OBSERVABLE_TYPES_BY_FIELD[field] ?? 'other');
  const observable = { type, value: type === 'other' ? printEqualityTerm(field, value) : String(value) };
  return {
    title: 'Add to a case',
    submitLabel: 'Add',
    description: `${observable.value} becomes an observable, which links the case to any other that has it.`,
    send: (to) => client.cases.observe.mutate({ to, observable }),
  };
}
