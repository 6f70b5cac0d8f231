import { defineJob } from '../../platform/jobs/job-definition.ts';
import { pluralize } from '../../shared/format/format.ts';

export const exportCaseJob = defineJob({
  name: 'exportCase',
  process: 'ingest',
  load: async () => (await import('./case-file-jobs.ts')).runCaseExport,
});

export const importCaseJob = defineJob({
  name: 'importCase',
  process: 'ingest',
  load: async () => (await import('./case-file-jobs.ts')).runCaseImport,
});

function summarizePackets({ packets, flows }: { packets: number; flows: number }): string {
  return `Saved ${pluralize(packets, 'packet')} of ${pluralize(flows, 'flow')}`;
}

export const savePacketsJob = defineJob({
  name: 'savePackets',
  process: 'ingest',
  load: async () => (await import('./save-packets.ts')).runSavePacketsJob,
  summarize: summarizePackets,
});

export const saveCasePacketsJob = defineJob({
  name: 'saveCasePackets',
  process: 'ingest',
  load: async () => (await import('./save-packets.ts')).runSaveCasePacketsJob,
  summarize: summarizePackets,
});
