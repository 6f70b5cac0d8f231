import { z } from 'zod';
import type { IngestStats, OverlapCounts, SkippedRecords } from '../shared/flows/ingest-stats.ts';
import { defineRecord } from '../shared/stored-schema.ts';

const skippedSchema = defineRecord<SkippedRecords>({
  reason: ['reason', z.string()],
  count: ['count', z.number()],
  examples: ['examples', z.array(z.number())],
  file: ['file', z.string().optional()],
});

const overlapSchema = defineRecord<OverlapCounts>({
  repeated: ['repeated', z.number()],
  joined: ['joined', z.number()],
});

export const ingestStatsSchema = defineRecord<IngestStats>({
  format: ['format', z.string()],
  unit: ['unit', z.enum(['packets', 'rows'])],
  read: ['read', z.number()],
  used: ['used', z.number()],
  flows: ['flows', z.number()],
  overlap: ['overlap', overlapSchema.optional()],
  sensor: ['sensor', z.string().optional()],
  skipped: ['skipped', z.array(skippedSchema)],
  warnings: ['warnings', z.array(z.string())],
  assumedTimeZone: ['assumedTimeZone', z.string().optional()],
  visibilityNote: ['reveals', z.string()],
});

export const relatedFilesSchema = z.array(
  defineRecord<{ name: string; sha256: string }>({ name: ['name', z.string()], sha256: ['sha256', z.string()] }),
);
