import { defineJob } from '../../platform/jobs/job-definition.ts';
import { describeOverlap } from '../../shared/flows/ingest-stats.ts';
import { pluralize } from '../../shared/format/format.ts';
import { computeSum } from '../../shared/sums.ts';
import type { ImportOutcome } from './import-outcome.ts';

/** A log that a sensor writes beside its connections, and that holds no flows. Skipping it is expected. */
export function isAuxiliaryLog(outcome: ImportOutcome): boolean {
  return outcome.state === 'ignored' && outcome.code === 'auxiliary-log';
}

function summarizeImport(outcomes: ImportOutcome[]): string {
  const stats = outcomes.flatMap((outcome) => (outcome.state === 'imported' ? outcome.ingestStats : []));
  const flowCount = computeSum(stats.map(({ flows }) => flows));
  const repeated = computeSum(stats.map(({ overlap }) => overlap?.repeated ?? 0));
  const joined = computeSum(stats.map(({ overlap }) => overlap?.joined ?? 0));
  const overlapText =
    repeated + joined > 0 ? ` (${describeOverlap({ flows: flowCount, overlap: { repeated, joined } })})` : '';
  const skippedCount = outcomes.filter(isAuxiliaryLog).length;
  return `Imported ${pluralize(flowCount, 'flow')}${overlapText}${skippedCount > 0 ? `; skipped ${pluralize(skippedCount, 'log')} without connections` : ''}`;
}

export const importFilesJob = defineJob({
  name: 'importFiles',
  process: 'ingest',
  isLowPriority: true,
  load: async () => (await import('./import-files.ts')).runImportFilesJob,
  summarize: summarizeImport,
});

export const previewTableJob = defineJob({
  name: 'previewTable',
  process: 'ingest',
  load: async () => (await import('./preview.ts')).runPreviewTableJob,
});
