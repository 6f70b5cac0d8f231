import fs from 'node:fs';
import { loadModelFile } from '../../../ml/model-file.ts';
import type { JobContext } from '../../../platform/job-context.ts';
import { type Database, runTransaction } from '../../../storage/database.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { mobileNetSchema, siameseNetworkSchema } from '../network-schemas.ts';
import { decodeImage, type Pixels } from '../recognition/decode.ts';
import type { EmbeddedExample } from '../recognition/few-shot.ts';
import { getNetworkPath, readClassifierConfig } from '../repository/classifier-config.ts';
import { createEmbeddingCache, type EmbeddingCache, type ImageView } from '../repository/embeddings.ts';
import { getImageById, getVerifiedOriginalPath } from '../repository/images.ts';
import { createCloseUp, MAX_CLOSE_UPS_PER_CATEGORY } from '../siamese/augment.ts';
import { createSiameseEmbedder } from '../siamese/network.ts';
import { createFrozenEmbedder, type Embedder } from './embedder.ts';

export interface StoredExample {
  id: number;
  categoryId: number;
  label: number;
  /** Position among its category's examples, from 1. */
  rank: number;
}

const EMBED_BATCH_SIZE = 8;
const SAVE_BATCH_SIZE = 128;

/** Cached because a long-lived process classifies repeatedly, and TensorFlow does not garbage-collect weights. */
const embeddersByFile = new Map<string | undefined, Embedder>();

export function getWorkspaceEmbedder(workspace: Workspace): Embedder {
  const { backbone, siameseNetwork, usesSiameseNetwork } = readClassifierConfig(workspace.db);
  const fileName = (usesSiameseNetwork ? siameseNetwork : backbone)?.file;
  const cachedEmbedder = embeddersByFile.get(fileName);
  if (cachedEmbedder) return cachedEmbedder;
  const network = fileName && loadModelFile(getNetworkPath(workspace, fileName));
  const embedder = usesSiameseNetwork
    ? createSiameseEmbedder(siameseNetworkSchema.parse(network))
    : createFrozenEmbedder(mobileNetSchema.optional().parse(network));
  embeddersByFile.set(fileName, embedder);
  return embedder;
}

export function listStoredExamples(db: Database): StoredExample[] {
  const sql = `SELECT id, category_id AS categoryId, dense_rank() OVER (ORDER BY category_id) - 1 AS label,
    row_number() OVER (PARTITION BY category_id ORDER BY id) AS rank FROM sortable_images WHERE category_id NOT NULL`;
  return db.prepare<[], StoredExample>(sql).all();
}

export async function readImagePixels(workspace: Workspace, id: number): Promise<Pixels> {
  const file = await getVerifiedOriginalPath(workspace, getImageById(workspace.db, id));
  return (await decodeImage(await fs.promises.readFile(file))).pixels;
}

/** Embeds the requested views that are not cached. A cancellation loses at most one save batch. */
export async function fillEmbeddingCache(
  workspace: Workspace,
  requiredViews: { id: number; view: ImageView }[],
  jobContext: JobContext,
): Promise<EmbeddingCache> {
  const embedder = getWorkspaceEmbedder(workspace);
  const cache = createEmbeddingCache(workspace.db, embedder.key);
  const missing = requiredViews.filter(({ id, view }) => !cache.has(id, view));
  for (let start = 0; start < missing.length; start += SAVE_BATCH_SIZE) {
    const batch = missing.slice(start, start + SAVE_BATCH_SIZE);
    const vectors: Float32Array[] = [];
    while (vectors.length < batch.length) {
      jobContext.onProgress?.({ stage: 'Embedding images', fraction: (start + vectors.length) / missing.length });
      const pendingPixels = batch.slice(vectors.length, vectors.length + EMBED_BATCH_SIZE).map(async ({ id, view }) => {
        const pixels = await readImagePixels(workspace, id);
        return view === 'whole' ? pixels : createCloseUp(pixels);
      });
      vectors.push(...(await embedder.embed(await Promise.all(pendingPixels))));
    }
    runTransaction(workspace.db, () => batch.forEach(({ id, view }, index) => cache.put(id, view, vectors[index])));
  }
  return cache;
}

export async function embedStoredExamples(
  workspace: Workspace,
  stored: StoredExample[],
  jobContext: JobContext,
): Promise<EmbeddedExample[]> {
  const listViews = ({ rank }: StoredExample): ImageView[] =>
    rank <= MAX_CLOSE_UPS_PER_CATEGORY ? ['whole', 'close-up'] : ['whole'];
  const requiredViews = stored.flatMap((example) => listViews(example).map((view) => ({ id: example.id, view })));
  const cache = await fillEmbeddingCache(workspace, requiredViews, jobContext);
  return stored.map((example) => ({
    label: example.label,
    views: listViews(example).map((view) => cache.get(example.id, view)),
  }));
}
