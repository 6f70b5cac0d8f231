import type { IngestStats, SkippedRecords } from '../../shared/flows/ingest-stats.ts';

const MAX_WARNINGS = 20;
const MAX_EXAMPLES = 20;

function mergeSkipped(total: SkippedRecords[], added: SkippedRecords[]): SkippedRecords[] {
  const reasons = new Map(total.map((skipped) => [skipped.reason, skipped]));
  for (const skipped of added) {
    const earlier = reasons.get(skipped.reason);
    const examples = [...(earlier && earlier.file === skipped.file ? earlier.examples : []), ...skipped.examples];
    const count = skipped.count + (earlier?.count ?? 0);
    reasons.set(skipped.reason, { ...skipped, count, examples: examples.slice(0, MAX_EXAMPLES) });
  }
  return [...reasons.values()];
}

function keepLatestByKey(texts: string[], getKey: (text: string) => string): string[] {
  return [...new Map(texts.filter(Boolean).map((text) => [getKey(text), text])).values()];
}

/** Adds a batch's statistics to a feed's totals. Flows are counted separately, when they are stored. */
export function mergeIngestStats(total: IngestStats, added: IngestStats): IngestStats {
  const warnings = keepLatestByKey([...total.warnings, ...added.warnings], (text) => text.replace(/“.*”|[\d,.]/g, ''));
  return {
    ...total,
    ...added,
    format: keepLatestByKey([...total.format.split(' + '), added.format], (format) => format.split(' ')[0]).join(' + '),
    read: total.read + added.read,
    used: total.used + added.used,
    flows: total.flows,
    skipped: mergeSkipped(total.skipped, added.skipped),
    warnings: warnings.slice(-MAX_WARNINGS),
  };
}
