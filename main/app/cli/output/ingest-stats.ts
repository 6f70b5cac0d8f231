import { MISSING_YEAR_WARNING } from '../../../ingest/tables/warnings.ts';
import type { ErrorCode } from '../../../shared/errors.ts';
import type { IngestStats } from '../../../shared/flows/ingest-stats.ts';
import { formatCount, pluralize } from '../../../shared/format/format.ts';
import { appendOptionHint } from './error-hints.ts';
import { printToStderr } from './terminal.ts';

const MAX_EXAMPLES = 5;

/** Prints to stderr how many packets or rows were read, used and skipped. */
export function printIngestStats(name: string, stats: IngestStats): void {
  const { format, unit, read, used, flows, skipped, warnings, assumedTimeZone } = stats;
  const formatUnits = (count: number): string => pluralize(count, unit.slice(0, -1));
  printToStderr(
    `${name}: ${format}, ${formatUnits(read)} read, ${formatCount(used)} used, ${pluralize(flows, 'flow')}`,
  );
  for (const { reason, count, examples, file } of skipped) {
    const positions = examples.slice(0, MAX_EXAMPLES).join(', ') + (count > MAX_EXAMPLES ? ', ...' : '');
    printToStderr(`  skipped ${formatUnits(count)}: ${reason} (at ${positions}${file ? ` in ${file}` : ''})`);
  }
  for (const warning of warnings)
    printToStderr(`  warning: ${warning}${warning === MISSING_YEAR_WARNING ? ' Use --year.' : ''}`);
  if (assumedTimeZone) printToStderr(`  times that name no zone were read as ${assumedTimeZone}`);
}

export function printIgnoredFile(name: string, reason: string, code?: ErrorCode): void {
  printToStderr(`${name}: ignored, as ${appendOptionHint(reason, code)}`);
}
