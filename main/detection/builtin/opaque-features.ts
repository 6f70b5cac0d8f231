import { type FlowBatch, getList } from '../../shared/flows/batch.ts';
import { UDP } from '../../shared/flows/protocols.ts';
import { getNumberOrNaN } from '../evidence/analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, startsWithUnexplainedCiphertext } from '../evidence/ciphertext.ts';
import { FULL_SEGMENT_BYTES, getFlightBytes, splitIntoFlights } from '../evidence/flights.ts';
import { isMtProtoSize } from '../evidence/tls-in-tls.ts';
import type { CandidateRows, ModelSpec } from './model.ts';

/** The inner protocol's handshake ends within this many flights. */
const FLIGHT_COUNT = 8;
/** An I2P tunnel message is 1,028 bytes, and tunnel building sends a little less. */
const I2P_MESSAGE = { min: 880, max: 1180 };

/** Classifies fully encrypted flows: obfs4, I2P, Shadowsocks, or an ordinary protocol. */
export const OPAQUE = {
  name: 'opaque',
  classes: ['benign', 'obfs4', 'i2p', 'shadowsocks'],
  features: [
    'udp',
    ...Array.from({ length: FLIGHT_COUNT }, (_, index) => `flight_${index + 1}`),
    'first_opening',
    'third_opening',
    'smallest_later_flight',
    'smallest_sent',
    'smallest_received',
    'small_share',
    'i2p_sized_share',
    'distinct_share',
  ],
} as const satisfies ModelSpec;

export const OPAQUE_COLUMNS = ['proto', ...FIRST_PAYLOAD_COLUMNS];

/** `sizes` are signed payload sizes, the first of them from the source. */
export function computeOpaqueFeatures(proto: number, sizes: Float32Array): number[] {
  const flights = splitIntoFlights(sizes, Infinity);
  // The last flight may go on beyond the packets that were kept.
  const later = flights.slice(FLIGHT_COUNT, -1).map(({ bytes }) => Math.abs(bytes));
  let smallestSent = Infinity;
  let smallestReceived = Infinity;
  let smallCount = 0;
  let i2pSizedCount = 0;
  for (const signed of sizes) {
    const size = Math.abs(signed);
    if (signed > 0) smallestSent = Math.min(smallestSent, size);
    else smallestReceived = Math.min(smallestReceived, size);
    if (size < 200) smallCount++;
    if (size >= I2P_MESSAGE.min && size <= I2P_MESSAGE.max) i2pSizedCount++;
  }
  return [
    Number(proto === UDP),
    ...Array.from({ length: FLIGHT_COUNT }, (_, index) => getFlightBytes(flights, index)),
    ...[0, 2].map((flightIndex) => Math.min(flights[flightIndex]?.firstSize ?? 0, FULL_SEGMENT_BYTES)),
    later.length > 0 ? Math.min(...later) : 0,
    smallestSent,
    smallestReceived,
    ...[smallCount, i2pSizedCount, new Set(sizes).size].map((count) => count / sizes.length),
  ];
}

/**
 * Flows of unknown protocol with random first payloads, where the source sends the first and third flights. Excludes
 * Telegram's sizes.
 */
export function findOpaqueCandidates(batch: FlowBatch): CandidateRows {
  const candidates: CandidateRows = { rows: [], features: [] };
  if (!batch.numbers.src_randomness) return candidates;
  for (let row = 0; row < batch.length; row++) {
    const sizes = startsWithUnexplainedCiphertext(batch, row) && getList(batch.lists.packet_sizes, row);
    if (!sizes || !(sizes[0] > 0)) continue;
    const [firstFlight, , thirdFlight] = splitIntoFlights(sizes, 3);
    if (!thirdFlight || [firstFlight, thirdFlight].every(({ firstSize }) => isMtProtoSize(firstSize))) continue;
    candidates.rows.push(row);
    candidates.features.push(computeOpaqueFeatures(getNumberOrNaN(batch, 'proto', row), sizes));
  }
  return candidates;
}
