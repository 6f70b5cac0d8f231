import { getNumber, getText } from '../../shared/flows/batch.ts';
import { matchAll, matchAny, matchTimeRange, matchValue, type Query } from '../../shared/query/tree.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import type { FlowSnapshot } from './snapshots.ts';

const ENDPOINT_FIELDS = ['src_ip', 'src_port', 'dst_ip', 'dst_port'];
const POSITION_FIELDS = ['file', 'record_number'];
const COLUMNS = [...ENDPOINT_FIELDS, ...POSITION_FIELDS, 'proto', 'start', 'bytes'];
/** A spreadsheet may drop the seconds of a time. */
const TOLERANCE_US = 60e6;

const getKey = (flow: FlowSnapshot, fields: string[]): string => JSON.stringify(fields.map((field) => flow[field]));

function buildCandidateQuery(rows: FlowSnapshot[]): Query {
  const values = (field: string): (string | number)[] => [...new Set(rows.flatMap((row) => row[field] ?? []))];
  const starts = Float64Array.from(values('start'), Number).sort();
  const timeRange = matchTimeRange(
    starts.length > 0 ? { from: starts[0] - TOLERANCE_US, to: starts[starts.length - 1] + TOLERANCE_US } : {},
  );
  return matchAny(
    matchAll(matchValue('src_ip', values('src_ip')), matchValue('dst_ip', values('dst_ip')), timeRange),
    matchAll(...POSITION_FIELDS.map((field) => matchValue(field, values(field)))),
  );
}

/** The id of the matching flow, `several` if ambiguous, or null. */
function selectMatch(
  row: FlowSnapshot,
  samePosition: FlowSnapshot[],
  sameEndpoints: FlowSnapshot[],
): number | 'several' | null {
  const agrees = (flow: FlowSnapshot, field: string): boolean => row[field] == null || row[field] === flow[field];
  const positionMatch = samePosition.find((flow) =>
    [...ENDPOINT_FIELDS, 'bytes'].every((field) => agrees(flow, field)),
  );
  if (positionMatch) return Number(positionMatch.id);
  const getTimeGap = (flow: FlowSnapshot): number =>
    row.start == null ? 0 : Math.abs(Number(flow.start) - Number(row.start));
  const near = sameEndpoints.filter((flow) => agrees(flow, 'proto') && getTimeGap(flow) < TOLERANCE_US);
  const closest = [0, 1e6, TOLERANCE_US]
    .map((maxGap) => near.filter((flow) => getTimeGap(flow) <= maxGap))
    .find(({ length }) => length > 0);
  if (!closest) return null;
  return closest.length === 1 ? Number(closest[0].id) : 'several';
}

/** Matches rows to stored flows by file and record number, or else by endpoints and start time. */
export async function matchFlows(store: FlowStore, rows: FlowSnapshot[]): Promise<ReturnType<typeof selectMatch>[]> {
  const indexes = [POSITION_FIELDS, ENDPOINT_FIELDS].map((fields) => ({
    fields,
    flows: new Map(
      rows.filter((row) => row[fields[0]] != null).map((row): [string, FlowSnapshot[]] => [getKey(row, fields), []]),
    ),
  }));
  for await (const { length, numbers, texts } of store.batches({
    where: buildCandidateQuery(rows),
    columns: COLUMNS,
  })) {
    for (let row = 0; row < length; row++) {
      const flow: FlowSnapshot = Object.fromEntries(
        ['id', ...COLUMNS].map((name) => [name, getText(texts[name], row) ?? getNumber(numbers[name], row)]),
      );
      for (const { fields, flows } of indexes) flows.get(getKey(flow, fields))?.push(flow);
    }
  }
  return rows.map((row) => {
    const [samePosition, sameEndpoints] = indexes.map(({ fields, flows }) => flows.get(getKey(row, fields)) ?? []);
    return selectMatch(row, samePosition, sameEndpoints);
  });
}
