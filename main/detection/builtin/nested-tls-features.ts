import { type FlowBatch, getList } from '../../shared/flows/batch.ts';
import { getFlightBytes, skipOuterHandshake, splitIntoFlights } from '../evidence/flights.ts';
import type { CandidateRows, ModelSpec } from './model.ts';

const CLIENT_HELLO = { min: 230, max: 2900 };
const SERVER_FLIGHT = { min: 1500, max: 9500 };

/** Distinguishes a TLS handshake inside TLS (Trojan, VLESS, HTTPS proxies) from an ordinary request and response. */
export const NESTED_TLS = {
  name: 'nested-tls',
  classes: ['benign', 'proxy'],
  features: [
    'hello',
    'hello_records',
    'answer',
    'finish',
    'finish_first',
    'finish_records',
    'response',
    'response_first',
  ],
} as const satisfies ModelSpec;

export const NESTED_TLS_COLUMNS = ['tls_records'];

function computeNestedTlsFeatures(records: Float32Array): number[] | null {
  const flights = splitIntoFlights(skipOuterHandshake(records), 4);
  const hello = getFlightBytes(flights, 0);
  const answer = getFlightBytes(flights, 1);
  if (flights.length < 4 || hello < CLIENT_HELLO.min || hello > CLIENT_HELLO.max) return null;
  if (answer < SERVER_FLIGHT.min || answer > SERVER_FLIGHT.max) return null;
  const [{ partCount }, , finish, response] = flights;
  return [
    hello,
    partCount,
    answer,
    finish.bytes,
    finish.firstSize,
    finish.partCount,
    -response.bytes,
    response.firstSize,
  ];
}

/** TLS flows whose first exchange is as large as a handshake's. */
export function findNestedTlsCandidates({ length, lists }: FlowBatch): CandidateRows {
  const candidates: CandidateRows = { rows: [], features: [] };
  const offsets = lists.tls_records?.offsets;
  for (let row = 0; offsets && row < length; row++) {
    const records = offsets[row + 1] - offsets[row] >= 4 && getList(lists.tls_records, row);
    const features = records && computeNestedTlsFeatures(records);
    if (!features) continue;
    candidates.rows.push(row);
    candidates.features.push(features);
  }
  return candidates;
}
