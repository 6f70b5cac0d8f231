import { type FlowBatch, getNumber, getText } from '../../../shared/flows/batch.ts';
import { FEATURES } from '../../../shared/flows/features.ts';
import { TCP, UDP } from '../../../shared/flows/protocols.ts';
import { formatCsvLine } from '../../../shared/format/csv.ts';

const IDENTITY = ['Flow ID', 'Src IP', 'Src Port', 'Dst IP', 'Dst Port', 'Protocol', 'Timestamp'];

export const CICFLOWMETER_HEADER: string = formatCsvLine([
  ...IDENTITY,
  ...FEATURES.map(({ header }) => header),
  'Label',
]);

/** Day first, on a 12-hour clock, in UTC. */
function formatTimestamp(micros: number | null): string | null {
  if (micros === null) return null;
  const [year, month, day, hour, minute, second] = new Date(micros / 1000).toISOString().split(/[-T:.]/);
  const clockHour = String(Number(hour) % 12 || 12).padStart(2, '0');
  return `${day}/${month}/${year} ${clockHour}:${minute}:${second} ${Number(hour) < 12 ? 'AM' : 'PM'}`;
}

function getIdentityCells(
  { numbers, texts }: FlowBatch,
  flow: number,
  isReversed: boolean,
): (string | number | null)[] {
  const proto = getNumber(numbers.proto, flow);
  const hasPorts = proto === TCP || proto === UDP;
  const [source, destination] = (isReversed ? ['dst', 'src'] : ['src', 'dst']).map((end) => ({
    address: getText(texts[`${end}_ip`], flow),
    port: hasPorts ? (getNumber(numbers[`${end}_port`], flow) ?? 0) : 0,
  }));
  const protocol = hasPorts || proto === null ? proto : 0;
  const id = source.address && [source.address, destination.address, source.port, destination.port, protocol].join('-');
  return [id, source.address, source.port, destination.address, destination.port, protocol];
}

/** A rate over zero duration is written as Java prints it. */
function getFeatureCells({ numbers }: FlowBatch, row: number): (string | number | null)[] {
  const hasZeroDuration = numbers.flow_duration?.[row] === 0;
  const hasPayload = Boolean(numbers.fwd_payload?.[row] || numbers.bwd_payload?.[row]);
  return FEATURES.map(({ name }) => {
    if (hasZeroDuration && name === 'payload_rate') return hasPayload ? 'Infinity' : 'NaN';
    return hasZeroDuration && name === 'packet_rate' ? 'Infinity' : getNumber(numbers[name], row);
  });
}

/** Yields CICFlowMeter's CSV lines: one for each window of a capture, or for each row of a table. */
export function* formatCicflowmeterRows(batch: FlowBatch): Generator<string> {
  const rows = batch.windows?.cicflowmeter ?? batch;
  if (!rows.numbers.flow_duration) {
    throw new Error("it has neither packets nor CICFlowMeter's statistics, so it cannot be written in that format");
  }
  let chunk = '';
  for (let row = 0; row < rows.length; row++) {
    const identityCells = getIdentityCells(
      batch,
      rows.numbers.flow_row?.[row] ?? row,
      rows.numbers.reversed?.[row] === 1,
    );
    chunk += formatCsvLine([
      ...identityCells,
      formatTimestamp(getNumber(rows.numbers.start, row)),
      ...getFeatureCells(rows, row),
      'NeedManualLabel',
    ]);
    if (row % 128 < 127) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
