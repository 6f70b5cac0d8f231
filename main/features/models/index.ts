export { previewPromotion, type PromotionPreview, type VerdictChange } from './promotion-preview.ts';
export { registerTrainedModel } from './register.ts';
export { describeModel, promoteModel } from './repository.ts';
export { listIngestNotes } from './training-data.ts';
