import type { IngestStats, SkippedRecords } from '../shared/flows/ingest-stats.ts';

const MAX_EXAMPLES = 20;

/** Counts the packets or rows that a reader uses and skips. */
export class IngestCounters {
  usedCount = 0;
  flowCount = 0;
  /** The file being read, where a source has several. */
  currentFile: string | undefined;
  readonly #skipped = new Map<string, SkippedRecords>();
  readonly #warnings = new Set<string>();

  /** `position` is the line or packet number, from 1. */
  skip(reason: string, position: number, count = 1): void {
    let skipped = this.#skipped.get(reason);
    if (!skipped)
      this.#skipped.set(
        reason,
        (skipped = { reason, count: 0, examples: [], ...(this.currentFile && { file: this.currentFile }) }),
      );
    skipped.count += count;
    if (skipped.examples.length < MAX_EXAMPLES && skipped.file === this.currentFile) skipped.examples.push(position);
  }

  /** Duplicate warnings are ignored. */
  readonly warn = (warning: string): void => void this.#warnings.add(warning);

  /** For feeds, which report their counts incrementally. */
  reset(): void {
    this.usedCount = this.flowCount = 0;
    this.#skipped.clear();
    this.#warnings.clear();
  }

  toStats(source: Pick<IngestStats, 'format' | 'unit' | 'visibilityNote' | 'assumedTimeZone'>): IngestStats {
    const skipped = [...this.#skipped.values()];
    const readCount = skipped.reduce((sum, { count }) => sum + count, this.usedCount);
    return {
      ...source,
      read: readCount,
      used: this.usedCount,
      flows: this.flowCount,
      skipped,
      warnings: [...this.#warnings],
    };
  }
}
