import { createDetector, type DetectorSettings } from '../../main/detection/detector.ts';
import { createEmptyBatch, createTextColumn, type FlowBatch } from '../../main/shared/flows/batch.ts';
import type { Reason } from '../../main/shared/flows/verdicts.ts';
import { readFlowFile, toRows } from './flow-rows.ts';
import { START_US } from './traffic/packets.ts';

/** Scores the batches, and returns one object per flow with its scores. */
export async function scoreRows(batches: FlowBatch[], settings?: DetectorSettings) {
  const detector = createDetector(settings);
  batches.forEach((batch) => detector.processBatch(batch));
  const scores = [...(await detector.finalize())].flatMap(toRows);
  return batches.flatMap(toRows).map((flow, index) => {
    return { ...flow, ...scores[index], reasons: JSON.parse(scores[index].reasons) as Reason[] };
  });
}

/** The in-process equivalent of `nightjar scan --all`. */
export async function scanRows(file: string, settings?: DetectorSettings) {
  return scoreRows((await readFlowFile(file)).batches, settings);
}

/** Creates a batch of log-style flow records. Unset fields default to one TCP connection from 10.0.0.5. */
export function createRecordBatch(records: Record<string, string | number | null>[]) {
  const defaults = {
    src_ip: '10.0.0.5',
    src_port: 50_123,
    dst_ip: '198.51.100.7',
    dst_port: 443,
    proto: 6,
    start: START_US,
  };
  const counts = { duration: 2e6, packets: 40, dst_packets: 20, bytes: 30_000, src_bytes: 6000, dst_bytes: 24_000 };
  const rows: typeof records = records.map((record) => ({ ...defaults, ...counts, ...record }));
  const batch = createEmptyBatch(rows.length);
  for (const name of new Set(rows.flatMap(Object.keys))) {
    const values = rows.map((row) => row[name]);
    if (values.some((value) => typeof value === 'string')) batch.texts[name] = createTextColumn(values as string[]);
    else batch.numbers[name] = Float64Array.from(values, (value) => (value as number) ?? NaN);
  }
  return batch;
}
