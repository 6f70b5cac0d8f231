import type { JobResult } from '../../platform/jobs/job-definition.ts';
import { SingleFlightCache } from '../../platform/jobs/single-flight-cache.ts';
import type { LabelTask } from '../../shared/api/labels.ts';
import type { Database } from '../../storage/database.ts';
import type { Context } from '../api/index.ts';
import { getLabelRevision, summarizeLabels } from '../labels/index.ts';
import { promoteModel } from '../models/index.ts';
import { computeScoringKey, listStaleSourceIds, scheduleRescore } from '../scoring/index.ts';
import { acceptCandidateJob, reviewLabelsJob, selectLabelRoundJob, trainCandidateJob } from './jobs.ts';
import {
  evaluatePromotionChecks,
  MIN_HOLDOUT_LABELS,
  type PromotionStatus,
  TEST_INTERVAL,
} from './promotion-checks.ts';
import type { LabellingOptions } from './queue.ts';
import { type Candidate, readCandidate } from './stored-candidate.ts';

const QUEUE_SIZE = 24;
/** A new candidate is trained when the labels have grown by both this fraction and this count. */
const RETRAIN_GROWTH = { fraction: 0.25, minLabels: 15 };

interface LabellingState {
  queue: SingleFlightCache<JobResult<typeof selectLabelRoundJob>>;
  review: SingleFlightCache<JobResult<typeof reviewLabelsJob>>;
  /** How many labels the last attempt at a candidate had, even if it failed. */
  lastAttemptLabelCounts: Partial<Record<LabelTask, number>>;
}

const statesByDatabase = new WeakMap<Database, LabellingState>();

function getLabellingState(db: Database): LabellingState {
  const state = statesByDatabase.get(db) ?? {
    queue: new SingleFlightCache(),
    review: new SingleFlightCache(),
    lastAttemptLabelCounts: {},
  };
  statesByDatabase.set(db, state);
  return state;
}

/** The candidate with its promotion checks, or null if the scoring has changed since it was evaluated. */
function readCurrentCandidate(db: Database, task: LabelTask): (Candidate & PromotionStatus) | null {
  const candidate = readCandidate(db, task);
  return candidate?.scoringKey === computeScoringKey(db)
    ? { ...candidate, ...evaluatePromotionChecks(db, task, candidate) }
    : null;
}

/** Changes whenever the queue could. */
export function getQueueRevision(db: Database, task: LabelTask): string {
  const flows = db
    .prepare('SELECT count(*), total(first_id), group_concat(DISTINCT scored_with) FROM segments')
    .raw()
    .get();
  return JSON.stringify([getLabelRevision(db, task), flows, readCandidate(db, task)?.file]);
}

/** Describes the labels that are still needed to train a candidate, or null. */
function getUnmetPrecondition(db: Database, task: LabelTask): string | null {
  const { classes, holdoutCount } = summarizeLabels(db, task);
  if (classes.filter(({ training }) => training >= TEST_INTERVAL).length < 2) {
    return `A model needs two classes with ${TEST_INTERVAL} labels each, besides the holdout set.`;
  }
  return holdoutCount < MIN_HOLDOUT_LABELS
    ? `A model is tested once the holdout set has ${MIN_HOLDOUT_LABELS} labels. It has ${holdoutCount}.`
    : null;
}

function startCandidateJob({ workspace, jobs }: Context, learning: LabellingOptions): void {
  if (jobs.hasActiveJob(trainCandidateJob.name)) return;
  getLabellingState(workspace.db).lastAttemptLabelCounts[learning.task] = summarizeLabels(
    workspace.db,
    learning.task,
  ).training;
  jobs.start(
    trainCandidateJob,
    { ...learning, workspace: workspace.directory },
    { title: 'Try a model from the labels', queue: 'label-candidate' },
  );
}

function isCandidateDue(db: Database, task: LabelTask): boolean {
  const last = getLabellingState(db).lastAttemptLabelCounts[task] ?? readCandidate(db, task)?.labelCount ?? 0;
  const hasGrown =
    summarizeLabels(db, task).training - last >= Math.max(RETRAIN_GROWTH.minLabels, RETRAIN_GROWTH.fraction * last);
  if (listStaleSourceIds(db).length > 0) return false;
  // A candidate that passed its checks is not replaced while the analyst is deciding.
  return (
    hasGrown && !getUnmetPrecondition(db, task) && (readCurrentCandidate(db, task)?.state ?? 'withheld') === 'withheld'
  );
}

export function selectRound(
  ctx: Context,
  input: LabellingOptions & { flaggedOnly: boolean },
): Promise<JobResult<typeof selectLabelRoundJob>> {
  const { db, directory } = ctx.workspace;
  return getLabellingState(db).queue.get(
    () => JSON.stringify([input, getQueueRevision(db, input.task)]),
    async () => {
      const request = {
        ...input,
        workspace: directory,
        size: QUEUE_SIZE,
        spotChecks: readCurrentCandidate(db, input.task)?.pendingFlowIds,
      };
      const items = await ctx.jobs.start(selectLabelRoundJob, request, { queue: 'label-queue', keepProcess: true })
        .result;
      // Started after the round is selected, because the analyst is waiting for the round.
      if (isCandidateDue(db, input.task))
        startCandidateJob(ctx, { task: input.task, strategy: input.strategy, kind: input.kind });
      return items;
    },
  );
}

export function reviewLabels(ctx: Context, input: LabellingOptions): Promise<JobResult<typeof reviewLabelsJob>> {
  const { db, directory } = ctx.workspace;
  return getLabellingState(db).review.get(
    () => JSON.stringify([input, getLabelRevision(db, input.task)]),
    () =>
      ctx.jobs.start(reviewLabelsJob, { ...input, workspace: directory }, { queue: 'label-review', keepProcess: true })
        .result,
  );
}

export function describeCandidate(
  db: Database,
  task: LabelTask,
): {
  candidate: Pick<Candidate & PromotionStatus, 'name' | 'state' | 'checks' | 'preview'> | null;
  unmetPrecondition: string | null;
} {
  const current = readCurrentCandidate(db, task);
  const candidate = current && {
    name: current.name,
    state: current.state,
    checks: current.checks,
    preview: current.preview,
  };
  return { candidate, unmetPrecondition: getUnmetPrecondition(db, task) };
}

export function requestCandidate(ctx: Context, input: LabellingOptions): void {
  const unmetPrecondition = getUnmetPrecondition(ctx.workspace.db, input.task);
  if (unmetPrecondition) throw new Error(unmetPrecondition);
  startCandidateJob(ctx, input);
}

export async function promoteCandidate(ctx: Context, task: LabelTask): Promise<ReturnType<typeof promoteModel>> {
  const { db, directory } = ctx.workspace;
  const current = readCurrentCandidate(db, task);
  if (current?.state !== 'offered') throw new Error('No model is ready for promotion');
  const request = { workspace: directory, file: current.file, name: current.name };
  const { id } = await ctx.jobs.start(acceptCandidateJob, request, { queue: 'label-candidate' }).result;
  const promoted = promoteModel(db, id);
  scheduleRescore(ctx);
  return promoted;
}
