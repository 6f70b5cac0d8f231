import { z } from 'zod';
import type { JobStatus } from '../platform/jobs/runner.ts';
import type { SerializedError } from '../shared/errors.ts';

export const callSchema = z.object({
  id: z.int(),
  type: z.enum(['query', 'mutation']),
  path: z.string(),
  input: z.unknown().optional(),
});
export type Call = z.infer<typeof callSchema>;

export type ServiceMessage =
  | { type: 'result'; id: number; data: unknown }
  | { type: 'failure'; id: number; error: SerializedError }
  | { type: 'jobs'; jobs: JobStatus[] }
  | { type: 'changed' };
