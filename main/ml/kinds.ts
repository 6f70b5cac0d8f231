import type { Learner } from './learner.ts';

/** Every kind of model, each loaded only when it is used. The keys are released: `--kind` and model files use them. */
const LEARNERS = {
  auto: async () => (await import('./auto.ts')).auto,

  // Trees
  forest: async () => (await import('./trees/forest.ts')).forest,
  tree: async () => (await import('./trees/forest.ts')).tree,
  boost: async () => (await import('./trees/boost.ts')).boost,
  c45: async () => (await import('./trees/c45.ts')).c45,
  'ratio-trees': async () => (await import('./ratio-trees.ts')).ratioTrees,

  // Neighbours
  'local-knn': async () => (await import('./neighbors/knn.ts')).localKnn,
  knn: async () => (await import('./neighbors/knn.ts')).knn,
  'weighted-knn': async () => (await import('./neighbors/knn.ts')).weightedKnn,
  enn: async () => (await import('./neighbors/enn.ts')).enn,
  centroid: async () => (await import('./neighbors/centroid.ts')).centroid,

  // Linear and kernel models, and ensembles
  svm: async () => (await import('./gradient/svm.ts')).svm,
  logistic: async () => (await import('./gradient/logistic.ts')).logistic,
  'naive-bayes': async () => (await import('./naive-bayes.ts')).naiveBayes,
  stacking: async () => (await import('./stacking.ts')).stacking,

  // Neural networks
  anfis: async () => (await import('./anfis/anfis.ts')).anfis,
  mlp: async () => (await import('./gradient/logistic.ts')).perceptron,
  dnn: async () => (await import('./neural/networks.ts')).dnn,
  'flatten-dnn': async () => (await import('./neural/networks.ts')).flattenDnn,
  bilstm: async () => (await import('./neural/networks.ts')).bilstm,
} satisfies Record<string, () => Promise<Learner>>;

export type ModelKind = keyof typeof LEARNERS;
export const MODEL_KINDS = Object.keys(LEARNERS) as ModelKind[];

export function loadLearner(kind: ModelKind): Promise<Learner> {
  return LEARNERS[kind]();
}
