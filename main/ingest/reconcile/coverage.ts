import { isReversed, type RecordKey } from './conversations.ts';

/** The fraction of a record's traffic that no earlier record of its conversation has, in the record's own directions. */
export interface NewFraction {
  sent: number;
  received: number;
}

/**
 * Each direction is covered separately, since a tap may write one file for each. A record that overlaps an earlier one
 * only in part gets a fraction in proportion to time, which is an estimate.
 */
function computeCaptureFractions(records: RecordKey[]): NewFraction[] {
  const coveredUntil = [-Infinity, -Infinity];
  return records.map((record) => {
    const { start, end, packets, sentPackets } = record;
    const takeFraction = (direction: number, packetCount: number): number => {
      const covered = coveredUntil[direction];
      if (packetCount === 0 || end <= covered) return 0;
      coveredUntil[direction] = end;
      return start >= covered ? 1 : (end - covered) / (end - start);
    };
    const sentDirection = Number(isReversed(record, records[0]));
    return {
      sent: takeFraction(sentDirection, sentPackets),
      received: takeFraction(1 - sentDirection, packets - sentPackets),
    };
  });
}

/** `records` is a conversation from `groupConversations`. */
export function computeNewFractions(records: RecordKey[]): NewFraction[] {
  if (records[0].kind === 'capture') return computeCaptureFractions(records);
  return records.map(({ packets, start }, index) => {
    const isNew = index === 0 || (packets < 0 && (records[0].packets >= 0 || start !== records[index - 1].start));
    return { sent: Number(isNew), received: Number(isNew) };
  });
}

export function addsTraffic({ sent, received }: NewFraction): boolean {
  return sent > 0 || received > 0;
}

export function isEstimate({ sent, received }: NewFraction): boolean {
  return sent % 1 !== 0 || received % 1 !== 0;
}

/** The records that are not mere repeats. */
export function selectContributors<Key extends RecordKey>(records: Key[]): Key[] {
  const fractions = computeNewFractions(records);
  return records.filter((_, index) => index === 0 || addsTraffic(fractions[index]));
}
