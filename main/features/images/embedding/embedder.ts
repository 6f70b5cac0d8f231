import { concatArrays } from '../../../ml/dataset.ts';
import { loadTensorFlow } from '../../../ml/tensorflow.ts';
import type { Pixels } from '../recognition/decode.ts';
import { computeHistogramEmbedding } from './histograms.ts';
import { createMobileNetExtractor } from './mobilenet.ts';
import type { MobileNetWeights } from './weights.ts';

/** Maps images to vectors, such that similar images have nearby vectors. */
export interface Embedder {
  /** Cache key. Embedders with equal keys produce equal vectors. */
  key: string;
  embed(images: Pixels[]): Promise<Float32Array[]>;
}

/** Increment on any change to the vectors. */
const EMBEDDING_VERSION = 1;
/** MobileNet is trained to be invariant to colour and fine texture, so histograms supplement it, at a lower weight. */
const HISTOGRAM_WEIGHT = 0.55;

/** Concatenates MobileNet features and histograms. Without `weights`, uses the histograms only. */
export function createFrozenEmbedder(weights?: MobileNetWeights): Embedder {
  if (!weights)
    return { key: `histograms ${EMBEDDING_VERSION}`, embed: async (images) => images.map(computeHistogramEmbedding) };
  let extractFeatures: ReturnType<typeof createMobileNetExtractor> | undefined;
  return {
    key: `mobilenet ${EMBEDDING_VERSION} ${weights.sha256}`,
    async embed(images) {
      if (images.length === 0) return [];
      extractFeatures ??= createMobileNetExtractor(await loadTensorFlow(), weights);
      return extractFeatures(images).map((vector, index) =>
        concatArrays([vector, computeHistogramEmbedding(images[index]).map((value) => HISTOGRAM_WEIGHT * value)]),
      );
    },
  };
}
