/** Where TensorFlow.js's makers publish MobileNet v1, at width 0.75. */
export const MOBILENET_URL = 'https://storage.googleapis.com/tfjs-models/tfjs/mobilenet_v1_0.75_224/model.json';

/** The number of training epochs in the paper. */
export const PAPER_EPOCHS = 100;

/** The most images that one action can add to a case. */
export const MAX_IMAGES_ADDED = 200;

/** The gallery also has one filter for each category. */
export const GALLERY_FILTERS = ['all', 'uncertain', 'unknown', 'quarantined'] as const;
