import {
  buildFeatureMatrix,
  createModelInput,
  listModelFeatures,
  type ModelInput,
} from '../../detection/training/features.ts';
import { encodeByClassName, getColumnAsText } from '../../detection/training/labelled-table.ts';
import { detectLeak } from '../../detection/training/leak-guard.ts';
import { concatBatches, filterRows } from '../../ingest/column-operations.ts';
import { createPool, type Pool } from '../../ml/active/pool.ts';
import { concatArrays, createIndexRange } from '../../ml/dataset.ts';
import type { Dataset, Matrix } from '../../ml/learner.ts';
import { Random } from '../../ml/random.ts';
import { createEmptyBatch, type FlowBatch } from '../../shared/flows/batch.ts';
import { VERDICTS } from '../../shared/flows/verdicts.ts';
import { MATCH_ALL, matchValue, negateQuery } from '../../shared/query/tree.ts';
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import {
  appendContextColumns,
  computeHostContext,
  CONTEXT_COLUMNS,
  isTrainableColumn,
  type LabelledExample,
  readSnapshotBatch,
} from '../labels/index.ts';

/** The stored flows that the queue chooses from. */
export interface FlowPool {
  pool: Pool;
  inputs: ModelInput[];
  /** The pool's last columns, where it has host context. */
  context: Float32Array[];
  /** Each row's flow id (ascending), score, and index in `VERDICTS`. */
  ids: Float64Array;
  scores: Float32Array;
  verdicts: Int32Array;
  /** The rows reserved for the holdout set, in the random order in which they are queued. */
  holdoutRows: number[];
}

/** Above this size, the pool is a random sample. Host context makes a row several times wider. */
const MAX_POOL_FLOWS = { withoutContext: 1_250_000, withContext: 100_000 };
const SCHEMA_SAMPLE_SIZE = 5000;
const HOLDOUT = { maxRows: 500, fraction: 0.25 };
/** A flow with more duplicates than this is too important to withhold from training. */
const MAX_HOLDOUT_DUPLICATES = 20;

/** A deterministic pseudo-random number in [0, 1) for the flow. */
export function getSampleKey(flowId: number, stream: number): number {
  return new Random(flowId, stream).next();
}

/** The columns that pass the leakage check. */
function selectModelInputs(batch: FlowBatch): ModelInput[] {
  const unlabelled = { classes: [], codes: new Int32Array(), mergedSpellings: [] };
  return Object.keys({ ...batch.numbers, ...batch.texts })
    .map((key) => ({ key, header: key }))
    .filter((column) => isTrainableColumn(column.key) && !detectLeak(batch, column, unlabelled, 0))
    .map((column) => createModelInput(batch, column));
}

/** Sources of several formats share a pool, so absent columns are filled with NaN. */
function buildPaddedMatrix(batch: FlowBatch, inputs: ModelInput[]): Matrix {
  const missing = new Float32Array(batch.length).fill(NaN);
  const absent = inputs.filter(({ key }) => !batch.numbers[key] && !batch.texts[key]).map(({ key }) => [key, missing]);
  return buildFeatureMatrix({ ...batch, numbers: { ...batch.numbers, ...Object.fromEntries(absent) } }, inputs);
}

/** `batch` holds the snapshots of `examples`. */
export function buildLabelDataset(
  batch: FlowBatch,
  examples: LabelledExample[],
  classes: string[],
  inputs = selectModelInputs(batch),
): Dataset {
  const y = Uint16Array.from(examples, (example) => classes.indexOf(example.class));
  return { features: listModelFeatures(inputs), x: buildPaddedMatrix(batch, inputs), classes, y };
}

/** Labelled flows with the pool's features. One that is not in the pool has no host context. */
export function buildPoolDataset(
  flows: FlowPool,
  db: Database,
  examples: LabelledExample[],
  classes: string[],
): Dataset {
  const rows = examples.map(({ flowId }) => findPoolRow(flows, flowId ?? -1));
  const context = flows.context.map((column) => Float32Array.from(rows, (row) => column[row] ?? NaN));
  return appendContextColumns(
    buildLabelDataset(readSnapshotBatch(db, examples), examples, classes, flows.inputs),
    context,
  );
}

function selectHoldoutRows({ firstDuplicate }: Pool, ids: Float64Array): number[] {
  const sizes = new Int32Array(ids.length);
  for (let row = 0; row < ids.length; row++) sizes[firstDuplicate[row]]++;
  const distinct = createIndexRange(ids.length).filter(
    (row) => sizes[row] > 0 && sizes[row] <= MAX_HOLDOUT_DUPLICATES + 1,
  );
  const threshold = Math.min(HOLDOUT.fraction, HOLDOUT.maxRows / distinct.length);
  const getKey = (row: number): number => getSampleKey(ids[row], 0);
  return [...distinct.filter((row) => getKey(row) < threshold)].sort((a, b) => getKey(a) - getKey(b));
}

export interface PoolScope {
  flaggedOnly: boolean;
  withContext: boolean;
}

/** Null where there is no flow. */
export async function loadPool(
  workspace: Workspace,
  { flaggedOnly, withContext }: PoolScope,
): Promise<FlowPool | null> {
  const { flows } = workspace;
  const where = flaggedOnly ? negateQuery(matchValue('verdict', 'benign')) : MATCH_ALL;
  const flowCount = await flows.count({ where });
  if (flowCount === 0) return null;
  const sampleRate = (withContext ? MAX_POOL_FLOWS.withContext : MAX_POOL_FLOWS.withoutContext) / flowCount;
  const sample = concatBatches(await Array.fromAsync(flows.batches({ where, sample: SCHEMA_SAMPLE_SIZE })));
  const varying = selectModelInputs(sample);
  const inputs =
    varying.length > 0 ? varying : [createModelInput(createEmptyBatch(0), { key: 'bytes', header: 'bytes' })];
  const features = listModelFeatures(inputs);
  const contextColumns = withContext ? CONTEXT_COLUMNS.filter((key) => sample.numbers[key] ?? sample.texts[key]) : [];
  const requiredColumns = [...new Set([...inputs.map(({ key }) => key), ...contextColumns, 'score', 'verdict'])];
  const parts: (Pick<FlowPool, 'ids' | 'scores' | 'verdicts'> & { columns: (Float32Array | null)[] })[] = [];
  const batches: FlowBatch[] = [];
  for await (const fullBatch of flows.batches({ where, columns: requiredColumns })) {
    const batch =
      sampleRate < 1
        ? filterRows(fullBatch, (row) => getSampleKey(fullBatch.numbers.id?.[row] ?? 0, 1) < sampleRate)
        : fullBatch;
    const ids = new Float64Array(batch.numbers.id ?? []);
    const scores = new Float32Array(batch.numbers.score ?? []);
    const verdicts = encodeByClassName(getColumnAsText(batch, 'verdict'), [...VERDICTS]);
    parts.push({ ids, scores, verdicts, columns: buildPaddedMatrix(batch, inputs).columns });
    if (withContext) batches.push(batch);
  }
  if (parts.length === 0) return null;
  const ids = concatArrays(parts.map((part) => part.ids));
  // Each part's column is released once it is copied, to reduce peak memory.
  const columns = features.map((_, index) =>
    concatArrays(parts.map((part) => part.columns.splice(index, 1, null)[0] as Float32Array)),
  );
  const context = withContext ? await computeHostContext(workspace, concatBatches(batches)) : [];
  const rows = appendContextColumns({ features, x: { rowCount: ids.length, columns } }, context);
  const pool = createPool(rows.features, rows.x);
  const scores = concatArrays(parts.map((part) => part.scores));
  const verdicts = concatArrays(parts.map((part) => part.verdicts));
  return { pool, inputs, context, ids, scores, verdicts, holdoutRows: selectHoldoutRows(pool, ids) };
}

/** Returns -1 if the flow is not in the pool. */
export function findPoolRow({ ids }: FlowPool, flowId: number): number {
  let low = 0;
  let high = ids.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ids[middle] < flowId) low = middle + 1;
    else high = middle;
  }
  return ids[low] === flowId ? low : -1;
}
