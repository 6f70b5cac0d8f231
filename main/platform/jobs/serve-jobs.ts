import os from 'node:os';
import { serializeError } from '../../shared/errors.ts';
import type { Progress } from '../job-context.ts';
import type { JobDefinition } from './job-definition.ts';
import type { JobMessage, JobRequest } from './messages.ts';

const PROGRESS_INTERVAL_MS = 100;
/** Under CPU contention, this nice value gives a job a tenth of the time that a screen's query gets. */
const LOW_PRIORITY = 10;

/** Runs one request inside a job process, and sends its progress, warnings and result. */
export async function handleJobRequest(
  jobs: JobDefinition[],
  { name, input }: JobRequest,
  sendMessage: (message: JobMessage) => void,
): Promise<void> {
  let lastSent = { stage: '', time: 0 };
  const onProgress = (progress: Progress): void => {
    // Thousands of epochs can end each second, so all but the first of a training run are throttled.
    const mustSend = progress.stage !== lastSent.stage || (progress.epochMetrics && !(progress.epochMetrics.epoch > 1));
    if (!mustSend && Date.now() - lastSent.time < PROGRESS_INTERVAL_MS) return;
    lastSent = { stage: progress.stage, time: Date.now() };
    sendMessage({ type: 'progress', progress });
  };
  const onWarning = (warning: string): void => sendMessage({ type: 'warning', warning });
  try {
    const definition = jobs.find((job) => job.name === name);
    if (!definition) throw new Error(`No job is named ${name}`);
    if (definition.isLowPriority) os.setPriority(Math.max(os.getPriority(), LOW_PRIORITY));
    const runJob = await definition.load();
    sendMessage({ type: 'done', result: await runJob(input as never, { onProgress, onWarning }) });
  } catch (error) {
    sendMessage({ type: 'failed', error: serializeError(error) });
  }
}
