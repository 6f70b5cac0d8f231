import type { BinnedMatrix } from './bins.ts';

/**
 * Concatenated trees, each in preorder with one integer per node. A leaf is the bitwise complement of its row in
 * `leaves`. A branch packs its feature, the fraction of training rows that went left (in 256ths), and the last bin that
 * goes left.
 */
export interface Trees {
  nodes: Int32Array;
  /** Row-major, one value per class. */
  leaves: Float32Array;
}

/** The input of a tree-growing task. Hyperparameter properties, in subtypes too, must equal the keys of `defaults`. */
export interface GrowJob extends BinnedMatrix {
  y: Uint16Array;
  weights?: Float32Array;
  classCount: number;
  seed: number;
  featuresPerSplit: number;
  maxDepth: number;
}

export const FEATURE_SHIFT = 16;
export const BIN_MASK = 0xff;

export function packBranch(feature: number, bin: number, leftFraction: number): number {
  return (feature << FEATURE_SHIFT) | (Math.min(255, Math.floor(leftFraction * 256)) << 8) | bin;
}

export function unpackLeftFraction(node: number): number {
  return (((node >> 8) & 0xff) + 0.5) / 256;
}

export function concatTrees(parts: Trees[], classCount: number): Trees {
  const nodes = new Int32Array(parts.reduce((sum, part) => sum + part.nodes.length, 0));
  const leaves = new Float32Array(parts.reduce((sum, part) => sum + part.leaves.length, 0));
  let index = 0;
  let leafRowCount = 0;
  for (const part of parts) {
    for (let sourceIndex = 0; sourceIndex < part.nodes.length; sourceIndex++) {
      const node = part.nodes[sourceIndex];
      nodes[index++] = node - (leafRowCount & (node >> 31));
    }
    leaves.set(part.leaves, leafRowCount * classCount);
    leafRowCount += part.leaves.length / classCount;
  }
  return { nodes, leaves };
}

/** Returns the index of each tree's root, and of each branch's right child. A left child follows its parent. */
export function computeTreeLinks(nodes: Int32Array): { roots: Int32Array; right: Int32Array } {
  const roots: number[] = [];
  const right = new Int32Array(nodes.length);
  const pendingParents: number[] = [];
  for (let index = 0; index < nodes.length; index++) {
    if (index === 0 || nodes[index - 1] < 0) {
      const parent = pendingParents.pop();
      if (parent === undefined) roots.push(index);
      else right[parent] = index;
    }
    if (nodes[index] >= 0) pendingParents.push(index);
  }
  if (pendingParents.length > 0) throw new Error('The model is damaged: one of its trees is incomplete');
  return { roots: Int32Array.from(roots), right };
}
