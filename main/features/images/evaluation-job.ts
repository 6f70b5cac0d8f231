import { loadModelFile } from '../../ml/model-file.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { withWorkspace } from '../../storage/workspace.ts';
import { embedStoredExamples, listStoredExamples } from './embedding/stored-embeddings.ts';
import { siameseNetworkSchema } from './network-schemas.ts';
import { evaluateEpisodes, type FewShotScore, filterEligibleCategories } from './recognition/episodes.ts';
import { getNetworkPath, readClassifierConfig } from './repository/classifier-config.ts';
import { groupRowsByCategory } from './siamese/pairs.ts';

/** The rows and columns of the paper's table. Ways are capped at the number of eligible categories. */
const WAYS = [10, 25, 55];
const SHOTS = [1, 5, 20];
/** Episodes are sampled until ways × episodes reaches this. */
const TARGET_CATEGORY_SAMPLES = 60;
const MAX_EPISODES = 10;

/** Evaluates N-way K-shot accuracy on the analyst's examples. */
export function runScoreImagesJob(input: { workspace: string }, jobContext: JobContext = {}): Promise<FewShotScore[]> {
  return withWorkspace(input.workspace, async (workspace) => {
    const { siameseNetwork, usesSiameseNetwork } = readClassifierConfig(workspace.db);
    const distanceThreshold =
      siameseNetwork && usesSiameseNetwork
        ? siameseNetworkSchema.parse(loadModelFile(getNetworkPath(workspace, siameseNetwork.file))).distanceThreshold
        : undefined;
    const examples = await embedStoredExamples(workspace, listStoredExamples(workspace.db), jobContext);
    const categories = groupRowsByCategory(examples.map(({ label }) => label)).map((rows) => ({
      examples: rows.map((row) => examples[row].views),
    }));
    return SHOTS.flatMap((shots) => {
      const feasibleWays = new Set(
        WAYS.map((ways) => Math.min(ways, filterEligibleCategories(categories, shots).length)),
      );
      return [...feasibleWays]
        .filter((ways) => ways > 1)
        .map((ways) =>
          evaluateEpisodes(
            categories,
            { ways, shots },
            { episodeCount: Math.min(MAX_EPISODES, Math.ceil(TARGET_CATEGORY_SAMPLES / ways)), distanceThreshold },
          ),
        );
    });
  });
}
