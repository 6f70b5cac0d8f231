import { defineJob } from '../../platform/jobs/job-definition.ts';

export const importImagesJob = defineJob({
  name: 'importImages',
  process: 'ingest',
  isLowPriority: true,
  load: async () => (await import('./import-images.ts')).runImportImagesJob,
});

export const classifyImagesJob = defineJob({
  name: 'classifyImages',
  process: 'infer',
  isLowPriority: true,
  load: async () => (await import('./classification-job.ts')).runClassifyImagesJob,
});

export const scoreImagesJob = defineJob({
  name: 'scoreImages',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./evaluation-job.ts')).runScoreImagesJob,
});

export const mapImagesJob = defineJob({
  name: 'mapImages',
  process: 'infer',
  load: async () => (await import('./rendering-jobs.ts')).computeImageMap,
});

export const enlargeImageJob = defineJob({
  name: 'enlargeImage',
  process: 'ingest',
  load: async () => (await import('./rendering-jobs.ts')).enlargeImage,
});

export const citeImagesJob = defineJob({
  name: 'citeImages',
  process: 'ingest',
  load: async () => (await import('./rendering-jobs.ts')).runCiteImagesJob,
});

export const addBackboneJob = defineJob({
  name: 'addBackbone',
  process: 'ingest',
  load: async () => (await import('./network-jobs.ts')).runAddBackboneJob,
});

export const checkImageBackendJob = defineJob({
  name: 'checkImageBackend',
  process: 'train',
  load: async () => (await import('./siamese/network.ts')).canTrainSiameseNetwork,
});

export const trainSiameseNetworkJob = defineJob({
  name: 'trainSiameseNetwork',
  process: 'train',
  isLowPriority: true,
  load: async () => (await import('./network-jobs.ts')).runTrainSiameseNetworkJob,
});
