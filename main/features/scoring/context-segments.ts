import type { FlowBatch } from '../../shared/flows/batch.ts';
import { readFlowFiles } from '../../storage/duckdb/segment-files.ts';
import { listLinkedSourceIds } from '../../storage/flow-records.ts';
import { listSegments, type Segment } from '../../storage/segments.ts';
import type { Workspace } from '../../storage/workspace.ts';

const MIN_CONTEXT_FLOWS = 1 << 18;

/** The `candidates` nearest in time to `scored`, up to a number of flows that follows the size of `scored`. */
export function selectContextSegments(
  scored: Pick<Segment, 'length' | 'firstStart' | 'lastStart'>[],
  candidates: Segment[],
): Segment[] {
  const first = scored.reduce((time, { firstStart }) => Math.min(time, firstStart ?? Infinity), Infinity);
  const last = scored.reduce((time, { lastStart }) => Math.max(time, lastStart ?? -Infinity), -Infinity);
  const getDistance = ({ firstStart, lastStart }: Segment): number =>
    Math.max(0, first - (lastStart ?? -Infinity), (firstStart ?? Infinity) - last);
  let remaining = MIN_CONTEXT_FLOWS + scored.reduce((sum, { length }) => sum + length, 0);
  return candidates
    .toSorted((a, b) => getDistance(a) - getDistance(b))
    .filter(({ length }) => (remaining -= length) >= 0);
}

/** Flows of the sources that share conversations with this one, which are host context for its own. */
export async function* readContextBatches(
  { db, catalog }: Workspace,
  sourceId: number,
  columns: ReadonlySet<string>,
): AsyncGenerator<FlowBatch> {
  const candidates = listLinkedSourceIds(db, sourceId).flatMap((id) => listSegments(db, id));
  for (const segment of candidates.length > 0 ? selectContextSegments(listSegments(db, sourceId), candidates) : []) {
    try {
      yield await readFlowFiles(catalog.resolvePath, segment, columns);
    } catch (error) {
      // A feed may have replaced it meanwhile.
      if (listSegments(db, segment.sourceId).some(({ flowFile }) => flowFile === segment.flowFile)) throw error;
    }
  }
}
