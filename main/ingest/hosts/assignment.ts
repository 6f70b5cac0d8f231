import { DAY } from '../../shared/format/format.ts';

/**
 * The owner of an address for a period, in epoch microseconds; null is unbounded. With no name, user or MAC, it is
 * unassigned.
 */
export interface AddressAssignment {
  address: string;
  name: string | null;
  user: string | null;
  mac: string | null;
  since: number | null;
  until: number | null;
}

export interface ParsedAssignments {
  kind: 'assets' | 'leases';
  assignments: AddressAssignment[];
  assumedTimeZone?: string;
}

/** The assumed duration of a lease that has only a start or only an end. */
const DEFAULT_LEASE_US = DAY;

export function completeLeasePeriod(
  since: number | null,
  until: number | null,
): Pick<AddressAssignment, 'since' | 'until'> {
  return {
    since: since ?? (until === null ? null : until - DEFAULT_LEASE_US),
    until: until ?? (since === null ? null : since + DEFAULT_LEASE_US),
  };
}

/** An assignment that marks the address as unassigned from `endTime`. */
export function createLeaseEnd(endTime: number): Omit<AddressAssignment, 'address'> {
  return { name: null, user: null, mac: null, since: endTime, until: endTime };
}
