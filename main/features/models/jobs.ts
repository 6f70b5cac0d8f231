import { defineJob } from '../../platform/jobs/job-definition.ts';

export const previewTrainingSetJob = defineJob({
  name: 'previewTrainingSet',
  process: 'train',
  load: async () => (await import('./preview-training-set.ts')).runPreviewTrainingSetJob,
});

export const trainModelJob = defineJob({
  name: 'trainModel',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./train.ts')).runTrainModelJob,
});

export const compareModelsJob = defineJob({
  name: 'compareModels',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./compare.ts')).runCompareModelsJob,
});

export const testModelJob = defineJob({
  name: 'testModel',
  process: 'infer',
  load: async () => (await import('./test-model.ts')).runTestModelJob,
});

export const addModelJob = defineJob({
  name: 'addModel',
  process: 'infer',
  load: async () => (await import('./register.ts')).runAddModelJob,
});

export const previewPromotionJob = defineJob({
  name: 'previewPromotion',
  process: 'infer',
  load: async () => (await import('./promotion-preview.ts')).runPreviewPromotionJob,
});
