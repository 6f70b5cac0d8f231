import { defineJob } from '../../platform/jobs/job-definition.ts';

export const selectLabelRoundJob = defineJob({
  name: 'selectLabelRound',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./queue-job.ts')).runSelectLabelRoundJob,
});

export const reviewLabelsJob = defineJob({
  name: 'reviewLabels',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./review.ts')).runReviewLabelsJob,
});

export const trainCandidateJob = defineJob({
  name: 'trainCandidate',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./candidate.ts')).runTrainCandidateJob,
  // It runs automatically during labelling, where a toast would hide the last answer's Undo.
  summarize: () => undefined,
});

export const acceptCandidateJob = defineJob({
  name: 'acceptCandidate',
  process: 'infer',
  load: async () => (await import('./candidate.ts')).runAcceptCandidateJob,
});

export const simulateLabellingJob = defineJob({
  name: 'simulateLabelling',
  process: 'train',
  load: async () => (await import('./simulate.ts')).runSimulateLabellingJob,
});
