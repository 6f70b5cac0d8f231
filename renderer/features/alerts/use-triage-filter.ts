import { useSearchParams } from 'react-router';
import { ALERT_ORDERS, ALERT_STATUSES, type AlertOrder, type AlertStatus } from '../../../main/shared/api/triage.ts';
import { SEVERITIES, type Severity, type Verdict, VERDICTS } from '../../../main/shared/flows/verdicts.ts';

export interface TriageFilter {
  status: AlertStatus;
  verdicts: Verdict[];
  severities: Severity[];
  order: AlertOrder;
  host?: string;
  /** The host, or one of the peers. */
  address?: string;
}

/** The queue's filter, which is stored in the URL: `/triage?status=closed&verdicts=tor,i2p&host=10.0.0.5`. */
export function useTriageFilter(): [TriageFilter, (changeFilter: Partial<TriageFilter>) => void] {
  const [params, setParams] = useSearchParams();
  const parseListParam = <Value extends string>(name: keyof TriageFilter, allowedValues: readonly Value[]): Value[] =>
    allowedValues.filter((value) => params.get(name)?.split(',').includes(value));

  function changeFilter(changes: Partial<TriageFilter>): void {
    const nextParams = new URLSearchParams(params);
    for (const [name, value] of Object.entries(changes)) {
      if (value?.length) nextParams.set(name, String(value));
      else nextParams.delete(name);
    }
    setParams(nextParams, { replace: true });
  }

  const filter = {
    status: parseListParam('status', ALERT_STATUSES)[0] ?? 'open',
    verdicts: parseListParam('verdicts', VERDICTS),
    severities: parseListParam('severities', SEVERITIES),
    order: parseListParam('order', ALERT_ORDERS)[0] ?? 'severity',
    host: params.get('host') ?? undefined,
    address: params.get('address') ?? undefined,
  };
  return [filter, changeFilter];
}
