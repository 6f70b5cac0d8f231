import { type FlowBatch, getText, type TextColumn } from '../../shared/flows/batch.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { Analyzer, DetectionContext, Finding } from '../analyzer.ts';

/** Returns a constructor for observed findings of one kind and verdict. */
export function createFindingFactory(
  kind: string,
  verdict: Verdict,
): (service: string, confidence: number, text: string) => Finding {
  return (service, confidence, text) => ({
    verdict,
    service,
    reason: { kind, basis: 'observation', text, confidence },
  });
}

export type RowReporter = (row: number, finding: Finding) => void;

/** An analyzer that evaluates each flow independently. */
export function createStatelessAnalyzer(
  requiredColumns: string[],
  analyzeBatch: (batch: FlowBatch, report: RowReporter, context: DetectionContext) => void,
): Analyzer {
  return {
    requiredColumns,
    createSession: (context) => ({
      processBatch: (batch, first) =>
        analyzeBatch(batch, (row, finding) => context.report(first + row, finding), context),
    }),
  };
}

/** Calls `matchText` once for each distinct value of `column`, and `visit` for each row whose value matched. */
export function forEachTextMatch<Match>(
  column: TextColumn | undefined,
  matchText: (text: string) => Match | null | undefined | false,
  visit: (row: number, match: Match) => void,
): void {
  const matches = column?.values.map((text) => matchText(text));
  if (!column || !matches?.some(Boolean)) return;
  for (let row = 0; row < column.codes.length; row++) {
    const match = column.codes[row] >= 0 && matches[column.codes[row]];
    if (match) visit(row, match);
  }
}

/** A missing value is NaN, so that every comparison with it is false. */
export function getNumberOrNaN(batch: FlowBatch, column: string, row: number): number {
  return batch.numbers[column]?.[row] ?? NaN;
}

export function hasProtocolTag(tags: string | null, tag: string): boolean {
  return tags !== null && tags.split(',').includes(tag);
}

export function isNameLookup(app: string | null): boolean {
  return app === 'dns' || app === 'llmnr' || app === 'mdns';
}

/** Whether the destination is known to have sent nothing, or only a refusal. */
export function isUnanswered(batch: FlowBatch, row: number): boolean {
  const replyCount = getNumberOrNaN(batch, 'dst_packets', row);
  const isRefused =
    getNumberOrNaN(batch, 'proto', row) === TCP && (replyCount === 1 || getNumberOrNaN(batch, 'dst_bytes', row) === 0);
  return replyCount === 0 || isRefused;
}

/** The columns that `isUnanswered` reads. */
export const ANSWER_COLUMNS = ['proto', 'dst_packets', 'dst_bytes'];

/** Whether an outside address opened the flow to a local one. */
export function isInbound({ texts }: FlowBatch, row: number, context: DetectionContext): boolean {
  const source = getText(texts.src_ip, row);
  const destination = getText(texts.dst_ip, row);
  return source !== null && destination !== null && !context.isLocal(source) && context.isLocal(destination);
}
