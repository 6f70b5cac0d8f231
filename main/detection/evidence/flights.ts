export type SizeRange = readonly [min: number, max: number];

/** From this size up, a packet's size reflects the path MTU and not the message. */
export const FULL_SEGMENT_BYTES = 1200;

/** Consecutive data in one direction. Unlike packets, flights do not depend on the path MTU. */
export interface Flight {
  /** Negative from the destination. */
  bytes: number;
  /** The size of its first packet or record, and how many it has. */
  firstSize: number;
  partCount: number;
}

/** `sizes` are negative from the destination. */
export function splitIntoFlights(sizes: ArrayLike<number>, maxFlights: number): Flight[] {
  const flights: Flight[] = [];
  let flight: Flight | undefined;
  for (let index = 0; index < sizes.length; index++) {
    const size = sizes[index];
    if (flight && flight.bytes > 0 === size > 0) {
      flight.bytes += size;
      flight.partCount++;
    } else if (flights.length === maxFlights) break;
    else flights.push((flight = { bytes: size, firstSize: Math.abs(size), partCount: 1 }));
  }
  return flights;
}

/** Zero for a missing flight. */
export function getFlightBytes(flights: Flight[], index: number): number {
  return Math.abs(flights[index]?.bytes ?? 0);
}

/** Whether the first sizes lie in these ranges, one each. */
export function startsWithSizes(sizes: ArrayLike<number>, ranges: readonly SizeRange[]): boolean {
  return ranges.every(([min, max], index) => sizes[index] >= min && sizes[index] <= max);
}

/** A TLS 1.3 Finished message in its record, under SHA-256 and SHA-384. */
const FINISHED = [53, 69];

/** TLS 1.3 encrypts the end of its handshake, so the records up to the client's Finished are not application data. */
export function skipOuterHandshake(records: Float32Array): Float32Array {
  let at = 0;
  while (records[at] < 0) at++;
  if (FINISHED.includes(records[at])) at++;
  while (records[at] < 0) at++;
  return records.subarray(at);
}

/** Some ordinary flows match any size pattern, so a match flags a flow only when a built-in model agrees. */
export const SIZE_MATCH_CONFIDENCE = 0.4;
