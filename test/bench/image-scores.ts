// Reproduces the nine cells of the paper's table on the Grocery Store photos. Excluded from `npm run bench` because it
// takes minutes.
import { createFrozenEmbedder } from '../../main/features/images/embedding/embedder.ts';
import { readMobileNet } from '../../main/features/images/embedding/weights.ts';
import { evaluateEpisodes } from '../../main/features/images/recognition/episodes.ts';
import { createSiameseEmbedder, trainSiameseNetwork } from '../../main/features/images/siamese/network.ts';
import { Random } from '../../main/ml/random.ts';
import { decodePixels, embedCategorySamples, extractGroceryDataset, getBackbonePath } from '../support/grocery.ts';
import { CACHE_DIRECTORY } from './measure.ts';

const EPISODES_BY_WAYS = { 10: 20, 25: 6, 55: 2 };
const SHOTS = [1, 5, 20];
const QUERY_COUNT = 15;

// All settings were tuned on the even-indexed categories. The others sort first, and fill the 10- and 25-way cells.
const allCategories = extractGroceryDataset(CACHE_DIRECTORY).map((category, index) => ({
  ...category,
  wasTunedOn: index % 2 === 0,
}));
const categories = new Random(1)
  .shuffle(allCategories.filter(({ train }) => train.length >= 20))
  .sort((a, b) => Number(a.wasTunedOn) - Number(b.wasTunedOn))
  .slice(0, 55);
const heldOutCount = categories.filter(({ wasTunedOn }) => !wasTunedOn).length;

async function printScoreTable(title: string, prepareSamples) {
  const rows = {};
  for (const shots of SHOTS) {
    const { samples, distanceThreshold } = await prepareSamples(shots);
    for (const [ways, episodeCount] of Object.entries(EPISODES_BY_WAYS)) {
      const config = { ways: Number(ways), shots };
      const { accuracy, pairAccuracy } = evaluateEpisodes(
        samples.slice(0, Math.max(heldOutCount, config.ways)),
        config,
        {
          episodeCount,
          distanceThreshold,
        },
      );
      (rows[`${ways}-way`] ??= {})[`${shots}-shot`] =
        `${(100 * pairAccuracy).toFixed(1)} / ${(100 * accuracy).toFixed(1)}`;
    }
  }
  console.log(`${title}: same-or-different / naming accuracy; ${heldOutCount} categories were never tuned on`);
  console.table(rows);
}

async function evaluateFrozenEmbedder(title: string, directory?: string) {
  const samples = await embedCategorySamples(categories, createFrozenEmbedder(directory && readMobileNet(directory)), {
    examples: 20,
    closeUps: 5,
    queries: QUERY_COUNT,
  });
  const limitExamples = (shots) =>
    samples.map(({ examples, queries }) => ({ examples: examples.slice(0, Math.max(5, shots)), queries }));
  await printScoreTable(title, (shots) => ({ samples: limitExamples(shots) }));
}

/** Trains one network on `shots` examples of each of the 55 categories. */
async function prepareSiameseSamples(shots: number) {
  const images = await decodePixels(categories.flatMap(({ train }) => train.slice(0, shots)));
  const labels = images.map((_, index) => Math.floor(index / shots));
  const network = await trainSiameseNetwork(images, labels, {});
  const sizes = { examples: shots, closeUps: 5, queries: QUERY_COUNT };
  return {
    samples: await embedCategorySamples(categories, createSiameseEmbedder(network), sizes),
    distanceThreshold: network.distanceThreshold,
  };
}

const NETWORKS = {
  mobilenet: () => evaluateFrozenEmbedder('MobileNet and the head', getBackbonePath()),
  simple: () => evaluateFrozenEmbedder('The simple embedding and the head'),
  paper: () => printScoreTable("The paper's network", prepareSiameseSamples),
};
const requestedNames = process.argv.slice(2);
for (const name of requestedNames.length > 0 ? requestedNames : Object.keys(NETWORKS)) await NETWORKS[name]();
