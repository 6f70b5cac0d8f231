import { isPrivate } from '../../shared/flows/addresses.ts';
import { VERDICT_TITLES } from '../../shared/flows/verdicts.ts';
import { pluralize } from '../../shared/format/format.ts';
import { type CaseRecord, isOwnAddress, type Observable } from '../cases/index.ts';

/**
 * The observables that are shared with other organisations: indicators, the external endpoints of flagged flows, and
 * those that analysts added. Internal hosts, users and unflagged traffic are withheld unless marked as indicators.
 */
export function selectSharedObservables({ observables, hosts, flows, outcome }: CaseRecord): Observable[] {
  const ownAddresses = new Set<string | null>(hosts.filter(isOwnAddress).map(({ address }) => address));
  const peersOfOwnHosts = new Set(flows.filter(({ host }) => ownAddresses.has(host)).map(({ peer }) => peer));
  // If neither endpoint of a flow is known to be local, either may be our own.
  const internalAddresses = new Set(
    hosts.flatMap(({ role, address }) =>
      role === 'host' || ownAddresses.has(address) || !peersOfOwnHosts.has(address) ? address : [],
    ),
  );
  const isInternal = ({ type, value }: Observable): boolean =>
    type === 'user' || type === 'other' || (type === 'ip' && (internalAddresses.has(value) || isPrivate(value)));
  // A false or benign positive must not cause receivers to block anything.
  const isCleared = outcome === 'false' || outcome === 'authorised';
  return observables
    .filter(
      (observable) =>
        observable.indicator || (!isInternal(observable) && (observable.flows === 0 || observable.verdicts.length > 0)),
    )
    .map((observable) => ({ ...observable, indicator: observable.indicator && !isCleared }));
}

export function describeObservableContext({ verdicts, flows }: Observable): string {
  if (verdicts.length === 0) return 'Listed by an analyst.';
  const titles = verdicts.map((verdict) => VERDICT_TITLES[verdict]).join(', ');
  return `Seen in ${pluralize(flows, 'flow')}; flagged as ${titles}.`;
}
