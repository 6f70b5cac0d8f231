import type { SerializedError } from '../../shared/errors.ts';
import type { Progress } from '../job-context.ts';

export interface JobRequest {
  name: string;
  input: unknown;
}

export type JobMessage =
  | { type: 'progress'; progress: Progress }
  | { type: 'done'; result: unknown }
  | { type: 'warning'; warning: string }
  | { type: 'failed'; error: SerializedError };
