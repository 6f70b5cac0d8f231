import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Embedder } from '../../main/features/images/embedding/embedder.ts';
import { decodeImage } from '../../main/features/images/recognition/decode.ts';
import type { CategorySamples } from '../../main/features/images/recognition/episodes.ts';
import { createCloseUp } from '../../main/features/images/siamese/augment.ts';
import { Random } from '../../main/ml/random.ts';
import { getRealDataPath } from './real-data.ts';

export const getBackbonePath = () => getRealDataPath('models/mobilenet_v1_0.75_224_tfjs');

/** Extracts the Grocery Store dataset, and returns its categories with their shuffled `train_` and `test_` files. */
export function extractGroceryDataset(directory: string) {
  const root = path.join(directory, 'grocery');
  fs.mkdirSync(directory, { recursive: true });
  if (!fs.existsSync(root)) execFileSync('tar', ['-xf', getRealDataPath('images/grocery.tar'), '-C', directory]);
  const random = new Random(1);
  const listShuffledFiles = (name: string, split: string) =>
    random.shuffle(fs.globSync(path.join(root, name, `${split}_*`)).sort());
  return fs
    .readdirSync(root, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .sort()
    .map((name) => ({ name, train: listShuffledFiles(name, 'train'), test: listShuffledFiles(name, 'test') }));
}

export const decodePixels = (files: string[]) =>
  Promise.all(files.map(async (file) => (await decodeImage(fs.readFileSync(file))).pixels));

/** Embeds examples from `train_` (the first `closeUps` also as a close-up) and queries from `test_`. */
export async function embedCategorySamples(
  categories: ReturnType<typeof extractGroceryDataset>,
  embedder: Embedder,
  sizes: { examples: number; closeUps: number; queries: number },
) {
  const samples: Required<CategorySamples>[] = [];
  for (const { train, test } of categories) {
    const examplePixels = await decodePixels(train.slice(0, sizes.examples));
    const closeUps = await embedder.embed(examplePixels.slice(0, sizes.closeUps).map(createCloseUp));
    samples.push({
      examples: (await embedder.embed(examplePixels)).map((embedding, index) => [
        embedding,
        ...closeUps.slice(index, index + 1),
      ]),
      queries: await embedder.embed(await decodePixels(test.slice(0, sizes.queries))),
    });
  }
  return samples;
}

/** Writes the input of `nightjar images classify`, and returns its arguments. */
export function writeClassifyInput(
  directory: string,
  categories: ReturnType<typeof extractGroceryDataset>,
  { ways, shots, queries }: Record<string, number>,
) {
  const copyFiles = (files: string[], subdirectory: string) =>
    files.forEach((file) => fs.cpSync(file, path.join(directory, subdirectory, path.basename(file))));
  for (const { name, train } of categories.slice(0, ways)) copyFiles(train.slice(0, shots), `examples/${name}`);
  for (const { test } of categories) copyFiles(test.slice(0, queries), 'queries');
  return [path.join(directory, 'queries'), '--examples', path.join(directory, 'examples'), '--format', 'json'];
}

/** From the output of `nightjar images classify`, computes the accuracy and the recall of known and unknown images. */
export function evaluatePredictions(
  lines: { file: string; category: string; known: boolean }[],
  knownCategories: { name: string }[],
) {
  const getTrueCategory = (file: string) => path.basename(file).split('_')[1];
  const computeFraction = (subset: typeof lines, isCorrect: (line: (typeof lines)[number]) => boolean) =>
    subset.filter(isCorrect).length / subset.length;
  const { true: knownLines = [], false: unknownLines = [] } = Object.groupBy(lines, ({ file }) =>
    String(knownCategories.some(({ name }) => name === getTrueCategory(file))),
  );
  return {
    naming: computeFraction(knownLines, ({ file, category }) => category === getTrueCategory(file)),
    known: computeFraction(knownLines, ({ known }) => known),
    unknown: computeFraction(unknownLines, ({ known }) => !known),
  };
}
