import { computeSum } from '../../shared/sums.ts';
import { listRecordFiles } from '../flow-records.ts';
import { listSegmentFiles } from '../segments.ts';
import { getSource } from '../sources.ts';
import type { Workspace } from '../workspace.ts';
import { openSegmentFile } from './segment-catalog.ts';

/** Verifies every column of every segment's files. Returns the flow count, or throws naming the corrupt files. */
export async function verifyFlowFiles({ db, catalog }: Workspace): Promise<number> {
  const segments = catalog.listSegments();
  const corruptFiles: string[] = [];
  for (const segment of [...segments, ...listRecordFiles(db)]) {
    for (const file of listSegmentFiles(segment)) {
      await openSegmentFile(catalog.resolvePath, segment, file, () => true).catch(() =>
        corruptFiles.push(`${file} (${getSource(db, segment.sourceId).name})`),
      );
    }
  }
  if (corruptFiles.length > 0)
    throw new Error(
      `missing or damaged: ${corruptFiles.join(', ')}. Copy them from a backup, or import those sources again`,
    );
  return computeSum(segments.map(({ length }) => length));
}
