import path from 'node:path';
import { z } from 'zod';
import { epochSchema } from '../../../detection/training/card-schemas.ts';
import type { EpochMetrics } from '../../../platform/job-context.ts';
import { computeSha256 } from '../../../platform/sha256.ts';
import { decodeJson, defineRecord, encodeJson } from '../../../shared/stored-schema.ts';
import type { Database } from '../../../storage/database.ts';
import { ensureSubdirectory, type Workspace } from '../../../storage/workspace.ts';

/** The networks that the workspace classifies images with. Each is a file in `images/networks`. */
export interface ImageClassifierConfig {
  backbone: { file: string; from: string; sha256: string } | null;
  /** The paper's Siamese network. */
  siameseNetwork: { file: string; examples: number; trainedAt: number; epochs: EpochMetrics[] } | null;
  usesSiameseNetwork: boolean;
}

const backboneSchema = defineRecord<NonNullable<ImageClassifierConfig['backbone']>>({
  file: ['file', z.string()],
  from: ['from', z.string()],
  sha256: ['sha256', z.string()],
}).nullable();

const siameseMetadataSchema = defineRecord<NonNullable<ImageClassifierConfig['siameseNetwork']>>({
  file: ['file', z.string()],
  examples: ['examples', z.number()],
  trainedAt: ['trainedAt', z.number()],
  epochs: ['epochs', z.array(epochSchema)],
}).nullable();

export function getNetworkPath(workspace: Workspace, fileName: string): string {
  return path.join(ensureSubdirectory(workspace, 'images/networks'), fileName);
}

export function readClassifierConfig(db: Database): ImageClassifierConfig {
  const select = db.prepare('SELECT backbone, twins, uses_twins FROM image_sorter').raw();
  const [backbone, siameseNetwork, usesSiameseNetwork] = select.get() as [string | null, string | null, number];
  return {
    backbone: decodeJson(backboneSchema, backbone ?? 'null'),
    siameseNetwork: decodeJson(siameseMetadataSchema, siameseNetwork ?? 'null'),
    usesSiameseNetwork: usesSiameseNetwork === 1,
  };
}

/** Must be called inside an audited action. */
export function updateClassifierConfig(db: Database, change: Partial<ImageClassifierConfig>): void {
  const { backbone, siameseNetwork, usesSiameseNetwork } = { ...readClassifierConfig(db), ...change };
  const columnValues = [
    encodeJson(backboneSchema, backbone),
    encodeJson(siameseMetadataSchema, siameseNetwork),
    Number(usesSiameseNetwork),
  ];
  db.prepare('UPDATE image_sorter SET backbone = ?, twins = ?, uses_twins = ?').run(columnValues);
}

/** A digest of everything that predictions depend on: the images, their labels and the selected network. */
export function computeClassificationRevision(db: Database): string {
  const images = db.prepare("SELECT group_concat(concat(id, ':', category_id)) FROM sortable_images").pluck().get();
  const { backbone, siameseNetwork, usesSiameseNetwork } = readClassifierConfig(db);
  const network = usesSiameseNetwork ? siameseNetwork?.file : backbone?.file;
  return computeSha256(JSON.stringify([images, network]));
}

export function isClassificationCurrent(db: Database): boolean {
  return db.prepare('SELECT sorted_revision FROM image_sorter').pluck().get() === computeClassificationRevision(db);
}
