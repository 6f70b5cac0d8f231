import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { getText, type TextColumn } from '../../shared/flows/batch.ts';
import { toMicros, toZonedDateTime } from '../../shared/format/time.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { openRawTable } from '../tables/containers.ts';
import { toHeaderKey } from '../tables/layout.ts';
import { MAX_BATCH_ROWS, type RawTable, RowBuffer } from '../tables/raw-table.ts';
import { TimeParser } from '../text/times.ts';
import { type AddressAssignment, completeLeasePeriod, createLeaseEnd, type ParsedAssignments } from './assignment.ts';
import { createLeaseTimeParser, INFINITE_LEASE_US, LEASE_TIME_HEADER, UNLIMITED } from './lease-time.ts';

/** Patterns for the header key (lower case, no punctuation) of each role, in order of preference. */
const HEADER_PATTERNS = {
  address: [/^(client|host|assigned|leased?)?ip(v[46])?(addr(ess(es)?)?|s)?$/, /^(assigned)?addr(ess)?$/],
  name: [/^(client)?(host|computer|device|machine|asset|dns)(name)?$/, /^(name|fqdn|clientname)$/],
  user: [/^(primary|assigned|last|loggedon)?user(name)?$/, /^(owner|assignedto|employee|person|account)$/],
  mac: [/^(client)?(mac|hw|hardware|physical)(addr(ess)?)?$/],
  since: [/^(lease|valid)?(starts?|from|since|begin|obtained)(time|date)?$/, /^(ts|timestamp|datetime|time|date)$/],
  until: [/^(lease|valid)?(ends?|to|until|expires?|expiry|expiration)(time|date)?$/],
  seconds: [LEASE_TIME_HEADER],
  clock: [/^time$/],
  event: [/^(dhcp)?(event|action|message|msg)(type|name)?$/, /^description$/],
};

type ColumnRole = keyof typeof HEADER_PATTERNS;
type HostRow = Partial<Record<ColumnRole, string>> & { line: number };

const NO_END = /^(never|infinite|infinity|unlimited|forever|n\/?a|-|reservation.*)$/i;
/** Events other than lease grants that a DHCP server's log, such as that of Windows, records. */
const LEASE_END_EVENT = /^(dhcp)?(released?|declined?|deleted|expired)$/i;
const NON_LEASE_EVENT = /^(dhcp)?(discover|offer|request|inform|nac?k|denied|conflict|dns (update|record) .*)$/i;

function findColumnRoles({ headers }: RawTable): [ColumnRole, number][] {
  const keys = headers.map(toHeaderKey);
  const columnRoles = Object.entries(HEADER_PATTERNS).flatMap(([role, patterns]): [ColumnRole, number][] => {
    // A `time` column is the time of day only if there is also a `date` column.
    const candidateKeys = keys.map((key) =>
      key === 'time' && keys.includes('date') !== (role === 'clock') ? '' : key,
    );
    const column = patterns
      .map((pattern) => candidateKeys.findIndex((key) => pattern.test(key)))
      .find((index) => index >= 0);
    return column === undefined ? [] : [[role as ColumnRole, column]];
  });
  const hasRole = (...roles: ColumnRole[]): boolean => columnRoles.some(([role]) => roles.includes(role));
  if (hasRole('address') && hasRole('name', 'user', 'mac')) return columnRoles;
  throw new Error(
    `it needs a column of IP addresses, and one of host names, users or MAC addresses; it has ${headers.slice(0, 12).join(', ')}`,
  );
}

async function readHostRows(
  table: RawTable,
  columns: [ColumnRole, number][],
  counters: IngestCounters,
  options: ReadOptions,
): Promise<HostRow[]> {
  const buffer = new RowBuffer(
    columns.map(([, column]) => ({ column, valueType: 'text' })),
    MAX_BATCH_ROWS,
  );
  const rows: HostRow[] = [];
  for (const rowBatch of [
    ...(await Array.fromAsync(table.readRows(buffer, counters, options))),
    ...buffer.readyBatches,
    buffer.getPartialBatch(),
  ]) {
    for (let row = 0; row < rowBatch.length; row++) {
      const line = rowBatch.lines[row];
      const skipReason = rowBatch.rowErrors.get(row);
      const cells = columns.map(([role], index) => [
        role,
        getText(rowBatch.columns[index] as TextColumn, row) ?? undefined,
      ]);
      if (cells.some(([, text]) => text?.includes('\ufffd')))
        throw new Error(`line ${line} is not UTF-8 text. Save the file as “CSV UTF-8”`);
      if (skipReason) counters.skip(skipReason, line);
      else rows.push({ ...Object.fromEntries(cells), line });
    }
  }
  return rows;
}

/** Returns a reader of each row's period. An unreadable time is NaN, and an end without limit is Infinity. */
function createPeriodReader(
  rows: HostRow[],
  leaseTimeHeader: string,
  timeParser: TimeParser,
  timeZone = 'UTC',
): (row: HostRow) => Pick<AddressAssignment, 'since' | 'until'> {
  const parseLeaseTime = createLeaseTimeParser(
    leaseTimeHeader,
    rows.flatMap(({ seconds }) => seconds ?? []),
  );
  const readTime = (text?: string): number | null => (text && !NO_END.test(text) ? timeParser.parse(text) : null);
  // A spreadsheet stores a date as its midnight.
  const hasDateEnds = rows.every(({ until = '' }) => !/[1-9]\d?:\d\d|:\d?[1-9]/.test(until));

  /** An end that is a date includes that whole day. */
  function readEnd(text = ''): number | null {
    const end = UNLIMITED.test(text) ? Infinity : readTime(text);
    if (end === null || !Number.isFinite(end) || /^\d{9}/.test(text) || (text.includes(':') && !hasDateEnds))
      return end;
    const day = toZonedDateTime(end, timeZone);
    return day.equals(day.startOfDay()) ? toMicros(day.add({ days: 1 }).startOfDay()) : end;
  }

  return (row) => {
    const since = readTime(row.since && [row.since, row.clock].join(' ').trim());
    const until = readEnd(row.until);
    const durationUs = row.seconds && !/^(n\/?a|-)$/i.test(row.seconds) ? parseLeaseTime(row.seconds) : 0;
    if (durationUs === 0 || (since !== null && until !== null)) return { since, until };
    // Kea gives only the expiry, as the start plus the lease time, even for an infinite lease.
    if (durationUs === INFINITE_LEASE_US && until !== Infinity && !Number.isNaN(until))
      return { since: since ?? (until === null ? null : until - durationUs), until: Infinity };
    if (since !== null) return { since, until: durationUs < 0 ? NaN : since + durationUs };
    return {
      since: until === null || durationUs === Infinity || until === Infinity ? null : until - durationUs,
      until,
    };
  };
}

/** Reads an asset list or a DHCP lease table. The headers determine which it is. */
export async function readHostTable(
  input: Input,
  counters: IngestCounters,
  options: ReadOptions,
): Promise<ParsedAssignments> {
  // The only numbers are lease times, which have their own rule for separators.
  const table = await openRawTable(input, { ...options, decimal: 'point' });
  const columns = findColumnRoles(table);
  const timeHeaders = columns
    .filter(([role]) => /since|until|seconds/.test(role))
    .map(([, index]) => toHeaderKey(table.headers[index]));
  const kind = timeHeaders.some((key) => /lease|expir|lifetime|^(ts|timestamp|datetime|time|date)$/.test(key))
    ? 'leases'
    : 'assets';
  const rows = await readHostRows(table, columns, counters, options);
  const timeParser = new TimeParser(options);
  const dates = rows.flatMap(({ since = '', until = '' }) => [since, until]);
  const ambiguousIndex = timeParser.inferDateOrder(dates);
  if (ambiguousIndex >= 0)
    throw new Error(`“${dates[ambiguousIndex]}” could have the day or the month first: save dates as 2024-03-09`);
  const readPeriod = createPeriodReader(
    rows,
    timeHeaders.find((key) => LEASE_TIME_HEADER.test(key)) ?? '',
    timeParser,
    options.timeZone,
  );
  const assignments = rows.flatMap((row) => {
    const { name = null, user = null, mac = null } = row;
    const addresses = (row.address ?? '')
      .split(/[\s,;|]+/)
      .flatMap((text) => canonicalizeAddress(text.replace(/\/(32|128)$/, '')) ?? []);
    const { since, until } = readPeriod(row);
    const event = kind === 'leases' && row.until === undefined ? (row.event ?? '') : '';
    const isLeaseEnd = since !== null && LEASE_END_EVENT.test(event);
    const skipConditions = {
      'has no IP address': addresses.length === 0,
      // Kea records a deleted lease by writing it again with a lifetime of 0.
      'grants no lease': !isLeaseEnd && (NON_LEASE_EVENT.test(event) || row.seconds === '0'),
      'names no host or user': !isLeaseEnd && !(name ?? user ?? mac),
      'has a time that cannot be read': Number.isNaN(since) || Number.isNaN(until),
    };
    const skipReason = Object.entries(skipConditions).find(([, isMet]) => isMet)?.[0];
    if (skipReason) counters.skip(skipReason, row.line);
    const period =
      until === Infinity
        ? { since, until: null }
        : kind === 'leases'
          ? completeLeasePeriod(since, until)
          : { since, until };
    const ownership = isLeaseEnd ? createLeaseEnd(since) : { name, user, mac, ...period };
    return skipReason ? [] : addresses.map((address) => ({ address, ...ownership }));
  });
  return { kind, assignments, assumedTimeZone: timeParser.assumedZone };
}
