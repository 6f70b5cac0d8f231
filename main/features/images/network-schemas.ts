// The stored form of the image networks' model files.
import { z } from 'zod';
import { denseSchema, float, float32s, uint } from '../../ml/state-schemas.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import type { Convolution, MobileNetWeights } from './embedding/weights.ts';
import type { SiameseHead } from './siamese/head.ts';
import type { SiameseNetwork } from './siamese/network.ts';

const convolutionSchema = defineRecord<Convolution>({
  shape: ['shape', z.tuple([uint, uint, uint, uint])],
  kernel: ['kernel', float32s],
  biases: ['biases', float32s],
});
const blockSchema = defineRecord<MobileNetWeights['blocks'][number]>({
  depthwise: ['depthwise', convolutionSchema],
  pointwise: ['pointwise', convolutionSchema],
});

export const mobileNetSchema = defineRecord<MobileNetWeights>({
  sha256: ['sha256', z.string()],
  stem: ['stem', convolutionSchema],
  blocks: ['blocks', z.array(blockSchema)],
});

export const siameseNetworkSchema = defineRecord<SiameseNetwork>({
  weights: ['weights', z.array(float32s)],
  distanceThreshold: ['distanceThreshold', float],
});

export const cachedHeadSchema = defineRecord<{ embedderKey: string; exampleCount: number; head: SiameseHead }>({
  embedderKey: ['embedder', z.string()],
  exampleCount: ['exampleCount', uint],
  head: ['head', defineRecord<SiameseHead>({ centre: ['centre', float32s], axes: ['axes', denseSchema] })],
});
