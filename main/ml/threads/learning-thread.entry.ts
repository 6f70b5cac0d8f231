import { parentPort } from 'node:worker_threads';
import { type ParallelJob, runParts, type Task, type TaskName } from './tasks.ts';

const TASKS: Record<TaskName, () => Promise<Task<never, unknown>>> = {
  growForest: async () => (await import('../trees/grow-forest.ts')).growForest,
  growBoost: async () => (await import('../trees/grow-boost.ts')).growBoost,
  evaluateCandidates: async () => (await import('../model-selection.ts')).evaluateCandidates,
  sumLeaves: async () => (await import('../trees/sum-leaves.ts')).sumLeaves,
  countVotes: async () => (await import('../neighbors/voting.ts')).countVotes,
  fitFold: async () => (await import('../stacking.ts')).fitFold,
};

parentPort?.on(
  'message',
  (job: ParallelJob) => void runParts(TASKS[job.task], job, (report) => parentPort?.postMessage(report)),
);
