import { createTextColumn, type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { FEATURE_NAMES } from '../../shared/flows/features.ts';

/** By `app`: the ports that only its servers send from. */
const SERVER_PORTS = new Map([
  ['dns', [53]],
  ['llmnr', [5355]],
  ['http', [80]],
  ['http-proxy', [80, 3128, 8080]],
  ['tls', [443]],
  ['quic', [443]],
]);
const MIN_CLIENT_PORT = 1024;
const REVERSED_LOCAL_ENDS: Partial<Record<string, string>> = { src: 'dst', dst: 'src', both: 'both' };

function findReversedRows({ length, numbers, texts: { app } }: FlowBatch): Set<number> {
  const { src_port: sourcePorts, dst_port: destinationPorts } = numbers;
  const rows = new Set<number>();
  if (!app || !sourcePorts || !destinationPorts) return rows;
  const portsByCode = app.values.map((name) => SERVER_PORTS.get(name));
  for (let row = 0; row < length; row++) {
    if (app.codes[row] < 0 || !(destinationPorts[row] >= MIN_CLIENT_PORT)) continue;
    const ports = portsByCode[app.codes[row]];
    if (ports?.includes(sourcePorts[row]) && !ports.includes(destinationPorts[row])) rows.add(row);
  }
  return rows;
}

/**
 * Makes the client the source of each record that names the server first, as a logged response does. Batches with
 * per-direction statistics are returned unchanged: their meter chose the direction from the packets.
 */
export function orientRecords(batch: FlowBatch): FlowBatch {
  if (batch.lists.packet_sizes || batch.windows || FEATURE_NAMES.values().some((name) => batch.numbers[name]))
    return batch;
  const rows = findReversedRows(batch);
  if (rows.size === 0) return batch;
  const numbers = { ...batch.numbers };
  const texts = { ...batch.texts };
  for (const [side, opposite] of [
    ['src', 'dst'],
    ['dst', 'src'],
  ]) {
    for (const field of ['port', 'packets', 'bytes']) {
      const ownColumn = batch.numbers[`${side}_${field}`];
      const oppositeColumn = batch.numbers[`${opposite}_${field}`];
      if (!ownColumn && !oppositeColumn) continue;
      const column = ownColumn?.slice() ?? new Float64Array(batch.length).fill(NaN);
      for (const row of rows) column[row] = oppositeColumn?.[row] ?? NaN;
      numbers[`${side}_${field}`] = column;
    }
    const ownColumn = batch.texts[`${side}_ip`];
    const oppositeColumn = batch.texts[`${opposite}_ip`];
    texts[`${side}_ip`] = createTextColumn(
      Array.from({ length: batch.length }, (_, row) => getText(rows.has(row) ? oppositeColumn : ownColumn, row)),
    );
  }
  if (batch.texts.local_ends) {
    const localEnds = Array.from({ length: batch.length }, (_, row) => getText(batch.texts.local_ends, row));
    texts.local_ends = createTextColumn(
      localEnds.map((value, row) => (rows.has(row) ? REVERSED_LOCAL_ENDS[value ?? ''] : value)),
    );
  }
  return { ...batch, numbers, texts };
}
