import type { TimeFormatter } from '../format/time.ts';

/** A device or user that had an IP address, according to the file `source`. A null bound is open. */
interface AddressOwner {
  name: string | null;
  user: string | null;
  mac: string | null;
  source: string;
  since: number | null;
  until: number | null;
}

/** Inclusive bounds. Both are null for flows without times. */
export interface Period {
  first: number | null;
  last: number | null;
}

type LeasePeriod = Pick<AddressOwner, 'since' | 'until'>;

/** True if the lease overlaps the period. */
export function isHeldDuring({ since, until }: LeasePeriod, { first, last }: Period): boolean {
  return (since === null || (last !== null && since <= last)) && (until === null || (first !== null && until > first));
}

export function formatOwnerName({ name, user, mac }: AddressOwner): string {
  return [name, user].filter(Boolean).join(', ') || `MAC ${mac}`;
}

/** Empty if both bounds are open. */
export function formatLeasePeriod({ since, until }: LeasePeriod, clock: TimeFormatter): string {
  const bounds = Object.entries({ since, until }).filter(([, time]) => time !== null);
  return bounds.map(([end, time]) => `${end} ${clock.format(time, 'minute')}`).join(' ');
}

/** Formats each owner with its source file, and with its dates unless it is the only owner for the whole period. */
export function formatOwners(owners: AddressOwner[], { first, last }: Period, clock: TimeFormatter): string[] {
  const groups = [...Map.groupBy(owners, (owner) => `${formatOwnerName(owner)} ${owner.source}`).values()];
  return groups.map((leases) => {
    const getBound = (end: keyof LeasePeriod, pick: typeof Math.min): number | null =>
      leases.some((lease) => lease[end] === null) ? null : pick(...leases.map((lease) => Number(lease[end])));
    const leasePeriod = { since: getBound('since', Math.min), until: getBound('until', Math.max) };
    const isSoleOwner =
      groups.length === 1 && [first, last].every((time) => isHeldDuring(leasePeriod, { first: time, last: time }));
    const notes = [`from ${leases[0].source}`, !isSoleOwner && formatLeasePeriod(leasePeriod, clock)];
    return `${formatOwnerName(leases[0])} (${notes.filter(Boolean).join(', ')})`;
  });
}
