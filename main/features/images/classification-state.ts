import type { JobResult } from '../../platform/jobs/job-definition.ts';
import { SingleFlightCache } from '../../platform/jobs/single-flight-cache.ts';
import { formatError } from '../../shared/errors.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import type { Context } from '../api/index.ts';
import { readTiles } from './gallery.ts';
import { checkImageBackendJob, classifyImagesJob, mapImagesJob, scoreImagesJob } from './jobs.ts';
import {
  computeClassificationRevision,
  isClassificationCurrent,
  readClassifierConfig,
  updateClassifierConfig,
} from './repository/classifier-config.ts';

/**
 * Imports and classifications share one queue, so a classification covers every import that was requested before it.
 */
export const CLASSIFICATION_QUEUE = 'images';

/** Cached and pending job results for one open workspace. */
interface JobResultCache {
  /**
   * The classification's error message, or null. A failure is cached until the revision changes or the analyst retries.
   */
  classification: SingleFlightCache<string | null>;
  map: SingleFlightCache<JobResult<typeof mapImagesJob>>;
  scores: SingleFlightCache<JobResult<typeof scoreImagesJob>>;
  nativeBackend: SingleFlightCache<boolean>;
}

const cachesByDatabase = new WeakMap<Database, JobResultCache>();

function getJobResultCache(db: Database): JobResultCache {
  const cache = cachesByDatabase.get(db) ?? {
    classification: new SingleFlightCache(),
    map: new SingleFlightCache(),
    scores: new SingleFlightCache(),
    nativeBackend: new SingleFlightCache(),
  };
  cachesByDatabase.set(db, cache);
  return cache;
}

async function runClassification({ jobs, workspace }: Context, isListed: boolean): Promise<string | null> {
  const { db, directory } = workspace;
  if (isClassificationCurrent(db)) return null;
  const options = { queue: CLASSIFICATION_QUEUE, keepProcess: true, title: isListed ? 'Classify images' : undefined };
  return jobs.start(classifyImagesJob, { workspace: directory }, options).result.then(() => null, formatError);
}

/**
 * Classifies the images if the predictions are out of date, and returns the error message or null. `isListed` shows the
 * job in the job list, for slow runs such as re-embedding after a change of network.
 */
export function ensureClassified(context: Context, { isListed = false } = {}): Promise<string | null> {
  const { db } = context.workspace;
  return getJobResultCache(db).classification.get(
    () => computeClassificationRevision(db),
    () => runClassification(context, isListed),
  );
}

export async function retryClassification(ctx: Context): Promise<void> {
  getJobResultCache(ctx.workspace.db).classification = new SingleFlightCache();
  await ensureClassified(ctx, { isListed: true });
}

export async function getImageMap(
  ctx: Context,
): Promise<
  (JobResult<typeof mapImagesJob>[number] &
    Pick<ReturnType<typeof readTiles>[number], 'name' | 'standing' | 'category'>)[]
> {
  const { db, directory } = ctx.workspace;
  await ensureClassified(ctx);
  const points = await getJobResultCache(db).map.get(
    () => computeClassificationRevision(db),
    () => ctx.jobs.start(mapImagesJob, { workspace: directory }, { queue: 'image-map' }).result,
  );
  return points.flatMap((point) =>
    readTiles(db, [point.id]).map(({ name, standing, category }) => ({ ...point, name, standing, category })),
  );
}

export async function getImageScores(ctx: Context): Promise<JobResult<typeof scoreImagesJob>> {
  const { db, directory } = ctx.workspace;
  await ensureClassified(ctx);
  return getJobResultCache(db).scores.get(
    () => computeClassificationRevision(db),
    () => ctx.jobs.start(scoreImagesJob, { workspace: directory }, { queue: 'image-scores' }).result,
  );
}

export function chooseNetwork(
  ctx: Context,
  input: { usesSiameseNetwork: boolean },
): ReturnType<typeof runAuditedAction<void>> {
  const { db } = ctx.workspace;
  if (input.usesSiameseNetwork && !readClassifierConfig(db).siameseNetwork)
    throw new Error("Train the paper's network first");
  const summary = `Chose the ${input.usesSiameseNetwork ? "paper's" : 'default'} network for images`;
  const actionResult = runAuditedAction(db, { kind: 'images.network', summary }, () =>
    updateClassifierConfig(db, input),
  );
  void ensureClassified(ctx, { isListed: true });
  return actionResult;
}

export function isNativeBackend({ jobs, workspace }: Context): Promise<boolean> {
  return getJobResultCache(workspace.db).nativeBackend.get(
    () => 'constant',
    () => jobs.start(checkImageBackendJob, undefined, { queue: 'image-backend' }).result,
  );
}
