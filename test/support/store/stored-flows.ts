import * as fc from 'fast-check';
import { createTextColumn, type FlowBatch } from '../../../main/shared/flows/batch.ts';
import { SEVERITIES, VERDICTS } from '../../../main/shared/flows/verdicts.ts';
import type { Query } from '../../../main/shared/query/tree.ts';
import { runTransaction } from '../../../main/storage/database.ts';
import { encodeRepeatedColumns } from '../../../main/storage/duckdb/segment-files.ts';
import { reserveIds } from '../../../main/storage/segments.ts';
import { saveSource } from '../../../main/storage/sources.ts';
import { Staging } from '../../../main/storage/staging.ts';
import type { Workspace } from '../../../main/storage/workspace.ts';

export type PlainFlow = Record<string, string | number | null>;

const ADDRESSES = [
  '10.0.0.1',
  '10.0.1.255',
  '10.255.0.2',
  '11.0.0.0',
  '192.168.1.7',
  '2001:db8::1',
  '2001:db9::1',
  '::1',
];
const NETWORKS = ['10.0.0.0/8', '10.0.1.0/24', '10.0.0.0/23', '0.0.0.0/0', '2001:db8::/32', '2001:db8::/31', '::/0'];
const NAMES = [
  'a.example',
  'A.Example',
  'b_example',
  '100%',
  'it\'s "so"',
  '*.example',
  'c:\\d',
  '',
  'or',
  'ÉCOLE (1)',
  "'; --",
];
const START = Date.UTC(2024, 2, 9) * 1000;

const address = fc.constantFrom(...ADDRESSES);
const NUMBER_ARBITRARIES = {
  start: fc.integer({ min: -20, max: 20 }).map((step) => START + step * 7_000_001),
  dst_port: fc.constantFrom(0, 53, 443, 9001),
  proto: fc.constantFrom(6, 17, 99),
  bytes: fc.constantFrom(0, 1000, 1_000_001, 5e9),
  duration: fc.constantFrom(0, 1500, 2e6),
  score: fc.constantFrom(0.001, 0.5, 0.97),
  iat_mean: fc.constantFrom(0.25, 1e6),
};
const TEXT_ARBITRARIES = {
  src_ip: address,
  dst_ip: address,
  server_name: fc.constantFrom(...NAMES),
  cert_subject: fc.constantFrom(...NAMES),
  severity: fc.constantFrom(...SEVERITIES),
  verdict: fc.constantFrom(...VERDICTS),
};

export const flowArbitrary: fc.Arbitrary<PlainFlow> = fc
  .record(
    Object.fromEntries(
      Object.entries({ ...NUMBER_ARBITRARIES, ...TEXT_ARBITRARIES }).map(([name, value]) => [
        name,
        fc.option<string | number>(value),
      ]),
    ),
  )
  .map((flow) => ({ ...flow, verdict: flow.verdict ?? 'benign', host: flow.proto === 6 ? flow.src_ip : flow.dst_ip }));

const createTermArbitrary = (kind: string, field: string, rest: object) =>
  fc.record({ kind: fc.constant(kind), field: fc.constant(field), ...rest });
const pattern = fc.constantFrom('*.example', 'A*', '?.EXAMPLE', '*_*', '*%', '\\**', '*\\\\*', '*"*', 'éc*');
const terms = [
  ...Object.entries({ ...NUMBER_ARBITRARIES, ...TEXT_ARBITRARIES }).flatMap(([field, value]) => [
    createTermArbitrary('is', field, { values: fc.array<string | number>(value, { minLength: 1, maxLength: 3 }) }),
    createTermArbitrary('exists', field, {}),
  ]),
  ...Object.entries(NUMBER_ARBITRARIES).map(([field, value]) =>
    createTermArbitrary('compare', field, { comparison: fc.constantFrom('<', '<=', '>', '>='), value }),
  ),
  ...['src_ip', 'dst_ip', 'host'].map((field) =>
    createTermArbitrary('within', field, { cidr: fc.constantFrom(...NETWORKS) }),
  ),
  ...['server_name', 'cert_subject'].map((field) => createTermArbitrary('like', field, { pattern })),
];

export const queryArbitrary = fc.letrec((tie) => ({
  query: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(...terms),
    fc.record({ kind: fc.constant('not'), of: tie('query') }),
    fc.record({ kind: fc.constantFrom('and', 'or'), of: fc.array(tie('query'), { maxLength: 3 }) }),
  ),
})).query as fc.Arbitrary<Query>;

/** Omits a column that is null in every flow, as readers do. */
export function createFlowBatch(flows: PlainFlow[]): FlowBatch {
  const batch: FlowBatch = { length: flows.length, numbers: {}, texts: {}, lists: {} };
  for (const name of Object.keys(flows[0])) {
    const values = flows.map((flow) => flow[name]);
    if (values.some((value) => typeof value === 'string')) batch.texts[name] = createTextColumn(values as string[]);
    else if (values.some((value) => value !== null))
      batch.numbers[name] = Float64Array.from(values, (value) => Number(value ?? NaN));
  }
  return batch;
}

/** Stores already scored flows as one source, and returns them with their ids. */
export async function storeFlows(workspace: Workspace, flows: PlainFlow[]): Promise<(PlainFlow & { id: number })[]> {
  using staging = new Staging(workspace);
  const batch = createFlowBatch(flows);
  const id = reserveIds(workspace.db, 'source');
  const scores = { scores: batch, repeated: encodeRepeatedColumns(batch), sourceName: 'made' };
  const segment = await staging.addScores(await staging.addFlows(id, batch), scores, 'test');
  const ingestStats = {
    format: 'made',
    unit: 'rows' as const,
    read: 0,
    used: 0,
    flows: 0,
    skipped: [],
    warnings: [],
    visibilityNote: '',
  };
  runTransaction(workspace.db, () => {
    saveSource(workspace.db, { id, name: 'made', path: null, sha256: null, size: null, relatedLogs: [], ingestStats });
    staging.publish([segment]);
  });
  return flows.map((flow, row) => ({ ...flow, id: segment.firstId + row }));
}
