import type { JobContext } from '../job-context.ts';
import type { ProcessKind } from '../platform.ts';

/** Work that runs in a process of its own. Its input and result are JSON, and it may be killed at any moment. */
export interface JobDefinition<Input = never, Result = unknown> {
  /** Unique among all jobs. */
  name: string;
  process: ProcessKind;
  /** For long work: it runs at a lower operating system priority, so that screens stay responsive. */
  isLowPriority?: boolean;
  /** Imports the job's code. Only the job's process calls it. */
  load(): Promise<(input: Input, jobContext: JobContext) => Promise<Result>>;
  /** The message for a result, or undefined to show none. The default is “<title>: done”. */
  summarize?(result: NoInfer<Result>): string | undefined;
}

export type JobResult<Definition> = Definition extends JobDefinition<never, infer Result> ? Result : never;

export function defineJob<Input, Result>(definition: JobDefinition<Input, Result>): JobDefinition<Input, Result> {
  return definition;
}
