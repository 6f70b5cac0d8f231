import fs from 'node:fs';
import path from 'node:path';
import { compareFileNames } from '../../../ingest/list-files.ts';
import { createFrozenEmbedder, type Embedder } from '../embedding/embedder.ts';
import { readMobileNet } from '../embedding/weights.ts';
import { type ImageReadOptions, readImageBatches } from '../importing/read-images.ts';
import { createCloseUp, MAX_CLOSE_UPS_PER_CATEGORY } from '../siamese/augment.ts';
import { createSiameseEmbedder, trainSiameseNetwork } from '../siamese/network.ts';
import type { Pixels } from './decode.ts';
import { classifyQueries, createQuerySet, type EmbeddedExample } from './few-shot.ts';

export interface ClassifyOptions extends ImageReadOptions {
  /** A directory with one subdirectory of images per category. */
  examplesDirectory: string;
  /** A directory with MobileNet's weights. */
  backboneDirectory?: string;
  /** If set, trains the paper's Siamese network on the examples for this many epochs, and classifies with it. */
  paperEpochs?: number;
}

export interface ClassifiedImage {
  file: string;
  category: string;
  score: number;
  known: boolean;
  /** Path of the most similar example. */
  nearest: string;
}

interface ExampleImage {
  origin: string;
  label: number;
  /** The image, optionally followed by its close-up. */
  views: Pixels[];
}

const EMBED_BATCH_SIZE = 4;

async function readExamples(
  options: ClassifyOptions,
): Promise<{ categories: string[]; exampleImages: ExampleImage[] }> {
  const { examplesDirectory, onSkipped } = options;
  const isDirectory = (entryPath: string): boolean =>
    fs.statSync(entryPath, { throwIfNoEntry: false })?.isDirectory() ?? false;
  if (!isDirectory(examplesDirectory)) throw new Error(`${examplesDirectory}: there is no such folder of examples`);
  const categories: string[] = [];
  const exampleImages: ExampleImage[] = [];
  for (const name of fs.readdirSync(examplesDirectory).sort(compareFileNames)) {
    const entryPath = path.join(examplesDirectory, name);
    if (name.startsWith('.')) continue;
    if (!isDirectory(entryPath)) {
      onSkipped(entryPath, "it is not in a category's folder");
      continue;
    }
    const images = (await Array.fromAsync(readImageBatches([{ path: entryPath, name: entryPath }], options))).flat();
    if (images.length === 0) onSkipped(entryPath, 'it holds no image');
    else categories.push(name);
    images.forEach(({ origin, pixels }, index) =>
      exampleImages.push({
        origin,
        label: categories.length - 1,
        views: index < MAX_CLOSE_UPS_PER_CATEGORY ? [pixels, createCloseUp(pixels)] : [pixels],
      }),
    );
  }
  if (exampleImages.length === 0)
    throw new Error(`${examplesDirectory}: it needs a folder of images for each category`);
  return { categories, exampleImages };
}

async function embedExamples(exampleImages: ExampleImage[], embedder: Embedder): Promise<EmbeddedExample[]> {
  const examples: EmbeddedExample[] = [];
  for (let start = 0; start < exampleImages.length; start += EMBED_BATCH_SIZE) {
    const batch = exampleImages.slice(start, start + EMBED_BATCH_SIZE);
    const embeddings = await embedder.embed(batch.flatMap(({ views }) => views));
    for (const { label, views } of batch) examples.push({ label, views: embeddings.splice(0, views.length) });
  }
  return examples;
}

async function trainSiameseEmbedder(
  exampleImages: ExampleImage[],
  { paperEpochs: epochs, ...jobContext }: ClassifyOptions,
): Promise<Embedder> {
  const images = exampleImages.map(({ views }) => views[0]);
  const labels = exampleImages.map(({ label }) => label);
  return createSiameseEmbedder(await trainSiameseNetwork(images, labels, { ...jobContext, epochs }));
}

/** Classifies every image under `inputPath`, without a workspace. */
export async function classifyImages(inputPath: string, options: ClassifyOptions): Promise<ClassifiedImage[]> {
  if (!fs.existsSync(inputPath)) throw new Error(`${inputPath}: there is no such file or folder`);
  const defaultEmbedder = createFrozenEmbedder(
    options.backboneDirectory === undefined ? undefined : readMobileNet(options.backboneDirectory),
  );
  const { categories, exampleImages } = await readExamples(options);
  const embedder = options.paperEpochs ? await trainSiameseEmbedder(exampleImages, options) : defaultEmbedder;
  const examples = await embedExamples(exampleImages, embedder);
  const files: string[] = [];
  const embeddings: Float32Array[] = [];
  for await (const images of readImageBatches([{ path: inputPath, name: inputPath }], options)) {
    files.push(...images.map(({ origin }) => origin));
    embeddings.push(...(await embedder.embed(images.map(({ pixels }) => pixels))));
  }
  if (files.length === 0) throw new Error(`${inputPath}: it holds no image that can be read`);
  return classifyQueries(examples, createQuerySet(embeddings), options).predictions.map(
    ({ label, score, isKnown, nearestExampleIndices }, index) => ({
      file: files[index],
      category: categories[label],
      score: Number(score.toFixed(4)),
      known: isKnown,
      nearest: exampleImages[nearestExampleIndices[0]].origin,
    }),
  );
}
