import fs from 'node:fs';
import { loadModelFile, saveModelFile } from '../../ml/model-file.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import {
  embedStoredExamples,
  fillEmbeddingCache,
  getWorkspaceEmbedder,
  listStoredExamples,
  type StoredExample,
} from './embedding/stored-embeddings.ts';
import { cachedHeadSchema } from './network-schemas.ts';
import { classifyQueries, type EmbeddedExample, type FewShotResult, type QuerySet } from './recognition/few-shot.ts';
import { computeClassificationRevision, getNetworkPath } from './repository/classifier-config.ts';
import { writeProjections } from './repository/embeddings.ts';

/** The head is retrained only when the example count has grown or shrunk by this factor. */
const RETRAIN_FACTOR = 1.25;

async function classifyWithCachedHead(
  workspace: Workspace,
  examples: EmbeddedExample[],
  querySet: QuerySet,
  jobContext: JobContext,
): Promise<FewShotResult> {
  const file = getNetworkPath(workspace, 'head.model');
  const { key } = getWorkspaceEmbedder(workspace);
  const cached = fs.existsSync(file) ? cachedHeadSchema.parse(loadModelFile(file)) : undefined;
  const isCacheValid =
    cached?.embedderKey === key &&
    examples.length < RETRAIN_FACTOR * cached.exampleCount &&
    cached.exampleCount < RETRAIN_FACTOR * examples.length;
  const result = classifyQueries(examples, querySet, { ...jobContext, head: isCacheValid ? cached.head : undefined });
  if (!isCacheValid)
    await saveModelFile(
      file,
      cachedHeadSchema.encode({ embedderKey: key, exampleCount: examples.length, head: result.head }),
    );
  return result;
}

function writePredictions(
  db: Database,
  examples: StoredExample[],
  queryIds: number[],
  { predictions }: Pick<FewShotResult, 'predictions'>,
): void {
  const categoryIdsByLabel = new Map(examples.map(({ label, categoryId }) => [label, categoryId]));
  db.exec('DELETE FROM image_guesses');
  const insert = db.prepare('INSERT INTO image_guesses SELECT id, ?, ?, ?, ?, ? FROM images WHERE id = ?');
  predictions.forEach(({ label, score, isKnown, runnerUpLabels, nearestExampleIndices }, index) => {
    const idLists = [
      runnerUpLabels.map((other) => categoryIdsByLabel.get(other)),
      nearestExampleIndices.map((example) => examples[example].id),
    ];
    insert.run(
      categoryIdsByLabel.get(label),
      score,
      Number(isKnown),
      ...idLists.map((list) => JSON.stringify(list)),
      queryIds[index],
    );
  });
}

/** Classifies every unlabelled image from the current examples. */
export function runClassifyImagesJob(input: { workspace: string }, jobContext: JobContext = {}): Promise<void> {
  return withWorkspace(input.workspace, async (workspace) => {
    const { db } = workspace;
    const [revision, storedExamples, queryIds] = db.transaction(() => {
      const selectUnlabelled = db
        .prepare<[], number>('SELECT id FROM sortable_images WHERE category_id IS NULL')
        .pluck();
      return [computeClassificationRevision(db), listStoredExamples(db), selectUnlabelled.all()] as const;
    })();
    const examples = await embedStoredExamples(workspace, storedExamples, jobContext);
    const cache = await fillEmbeddingCache(
      workspace,
      queryIds.map((id) => ({ id, view: 'whole' })),
      jobContext,
    );
    const querySet: QuerySet = { size: queryIds.length, getEmbedding: (row) => cache.get(queryIds[row], 'whole') };
    const isEmpty = storedExamples.length + queryIds.length === 0;
    const result = isEmpty
      ? { predictions: [], projections: [] }
      : await classifyWithCachedHead(workspace, examples, querySet, jobContext);
    runTransaction(db, () => {
      writePredictions(db, storedExamples, queryIds, result);
      writeProjections(db, [...storedExamples.map(({ id }) => id), ...queryIds], result.projections);
      db.prepare('UPDATE image_sorter SET sorted_revision = ?').run(revision);
    });
  });
}
