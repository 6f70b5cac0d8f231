import { gatherRows, replaceRows, RowSelection, selectRows } from '../../ingest/gather-rows.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { createSourceDetector, type ScoringConfig } from '../scoring/index.ts';
import type { SegmentPage } from './pages.ts';

/** Host context covers this many of the newest flows. Flows in the newer half may be rescored. */
export const CONTEXT_FLOWS = 1 << 15;

function haveEqualScores(scores: FlowBatch, row: number, others: FlowBatch, otherRow: number): boolean {
  const same = (name: string): boolean => getText(scores.texts[name], row) === getText(others.texts[name], otherRow);
  return scores.numbers.score?.[row] === others.numbers.score?.[otherRow] && Object.keys(others.texts).every(same);
}

/** The addresses of the changed flows, either of which may be the host. */
function collectChangedAddresses(pages: SegmentPage[]): Set<string | null> {
  const addresses = new Set<string | null>();
  for (const { flows, changedRows } of pages) {
    for (const row of changedRows)
      addresses.add(getText(flows.texts.src_ip, row)).add(getText(flows.texts.dst_ip, row));
  }
  addresses.delete(null);
  return addresses;
}

/**
 * Scores the pages' changed flows with host context, and updates the provisional verdicts of those hosts' newer flows.
 * Returns why a user's model was skipped, or null.
 */
export async function scoreChangedFlows(
  pages: SegmentPage[],
  scoring: ScoringConfig,
  { areNewest }: { areNewest: boolean },
): Promise<string | null> {
  const hosts = collectChangedAddresses(pages);
  const selection = new RowSelection();
  const revisable = pages.map(() => [] as number[]);
  let age = pages.reduce((sum, { flows }) => sum + flows.length, 0);
  pages.forEach(({ flows, scores, storedSegments, changedRows }, page) => {
    const isStale = storedSegments.some(({ scoredWith }) => scoredWith !== scoring.key);
    for (let row = 0; row < flows.length; row++, age--) {
      const isDue = isStale || changedRows.has(row);
      if (!isDue && (age > CONTEXT_FLOWS || !hosts.has(getText(scores.texts.host, row)))) continue;
      if (isDue || (areNewest && age <= CONTEXT_FLOWS / 2)) revisable[page].push(selection.rows.length);
      selection.add(page, row);
    }
    pages[page].isRescored ||= isStale;
  });
  if (selection.rows.length === 0) return null;
  const skipped: string[] = [];
  const detector = createSourceDetector(scoring, (reason) => skipped.push(reason));
  detector.processBatch(
    gatherRows(
      pages.map(({ flows }) => flows),
      selection,
    ),
  );
  const [newScores] = await detector.finalize();
  pages.forEach((page, index) => {
    const differing = revisable[index].filter(
      (at) =>
        page.changedRows.has(selection.rows[at]) || !haveEqualScores(page.scores, selection.rows[at], newScores, at),
    );
    if (differing.length === 0) return;
    page.scores = replaceRows(
      page.scores,
      selectRows(newScores, differing),
      differing.map((at) => selection.rows[at]),
    );
    page.isRescored = true;
  });
  return skipped.join('. ') || null;
}
