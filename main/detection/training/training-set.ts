import { findColumn, type TableColumn } from '../../ingest/tables/whole-table.ts';
import { concatArrays, createIndexRange, gatherValues, selectDatasetRows } from '../../ml/dataset.ts';
import { mapClassesToVerdicts } from './class-mappings.ts';
import { extractTraffic, selectTrafficRows } from './context/traffic.ts';
import { buildFeatureMatrix, createModelInput, listModelFeatures, type ModelInput } from './features.ts';
import { type EncodedLabels, encodeLabels, getColumnAsText, type LabelledTable } from './labelled-table.ts';
import {
  CAPTURE_COLUMN_NAME,
  detectLeak,
  type FeatureExclusion,
  LABEL_COLUMN_NAME,
  toSnakeCase,
} from './leak-guard.ts';
import { selectGrouping } from './splits.ts';
import type { Examples } from './stage.ts';

/** Columns are identified by their headers. */
export interface TrainingSetOptions {
  target: string;
  /** Rows with the same value in this column stay in the same fold. */
  group?: string;
  /** Whether to use host context features. On by default. */
  context?: boolean;
  /** `keep` overrides the leakage check, and `drop` excludes columns. */
  keep?: string[];
  drop?: string[];
}

export interface TrainingTarget {
  header: string;
  mergedSpellings: string[][];
  /** The rows that have this label. */
  examples: Examples & { groups: Int32Array };
  /** Indexes of the examples that are not broadcast or multicast. */
  unicastRows: Int32Array;
}

/** A labelled table, prepared for training. */
export interface TrainingSet {
  inputs: ModelInput[];
  excludedFeatures: FeatureExclusion[];
  /** Describes the groups of cross-validation. */
  groupedBy: string;
  target: TrainingTarget;
  /** The papers' second stage, where the target gives verdicts and another label column gives categories. */
  category?: TrainingTarget;
}

function findCategoryColumn(
  { batch, columns }: LabelledTable,
  target: EncodedLabels,
  usedColumns: unknown[],
): TableColumn | undefined {
  if (!mapClassesToVerdicts(target.classes).every(({ verdict, category }) => verdict && !category)) return undefined;
  return columns.find((column) => {
    if (usedColumns.includes(column) || !LABEL_COLUMN_NAME.test(toSnakeCase(column.header))) return false;
    const values = batch.texts[column.key]?.values ?? [];
    const categories = new Set(mapClassesToVerdicts(values).flatMap(({ category }) => category ?? []));
    return categories.size >= Math.max(2, values.length / 4);
  });
}

function selectInputs(
  table: LabelledTable,
  options: TrainingSetOptions,
  labels: EncodedLabels,
  target: TableColumn,
  group?: TableColumn,
): Pick<TrainingSet, 'inputs' | 'excludedFeatures'> {
  const { batch, columns } = table;
  const [kept, dropped] = [options.keep, options.drop].map((names = []) =>
    names.map((name) => findColumn(columns, name)),
  );
  const getExclusionReason = (column: TableColumn): string | undefined => {
    if (column === group) return 'groups the rows for validation';
    if (dropped.includes(column)) return 'as asked';
    return kept.includes(column) ? undefined : detectLeak(batch, column, labels, columns.length);
  };
  const inputs: ModelInput[] = [];
  const excludedFeatures = new Map<string, string[]>();
  for (const column of columns.filter((other) => other !== target)) {
    const reason = getExclusionReason(column);
    if (reason) excludedFeatures.set(reason, [...(excludedFeatures.get(reason) ?? []), column.header]);
    else inputs.push(createModelInput(batch, column));
  }
  if (inputs.length === 0) {
    const details = [...excludedFeatures]
      .map(([reason, headers]) => `${headers.slice(0, 3).join(', ')} (${reason})`)
      .join('; ');
    throw new Error(`${table.name} has no column to learn from. Left out: ${details}`);
  }
  return { inputs, excludedFeatures: [...excludedFeatures].map(([reason, headers]) => ({ reason, columns: headers })) };
}

export function buildTrainingSet(table: LabelledTable, options: TrainingSetOptions): TrainingSet {
  const { batch, columns } = table;
  const target = findColumn(columns, options.target);
  const labels = encodeLabels(batch, target);
  if (labels.classes.length < 2) {
    const found = labels.classes.length === 0 ? 'is empty' : `holds only "${labels.classes[0]}"`;
    throw new Error(`${target.header} ${found}, and a model needs at least two classes`);
  }
  const isRecording = (column: TableColumn): boolean =>
    column !== target &&
    CAPTURE_COLUMN_NAME.test(toSnakeCase(column.header)) &&
    getColumnAsText(batch, column.key).values.length > 2;
  const group = options.group === undefined ? columns.find(isRecording) : findColumn(columns, options.group);
  if (group === target) throw new Error(`${target.header} cannot be both the target and the group`);
  const { inputs, excludedFeatures } = selectInputs(table, options, labels, target, group);
  const x = buildFeatureMatrix(batch, inputs);
  const traffic = batch.texts.src_ip && batch.texts.dst_ip && extractTraffic(batch);
  const namedGrouping = group && { by: `values of ${group.header}`, groups: getColumnAsText(batch, group.key).codes };
  const { by, groups } = selectGrouping(x, traffic, namedGrouping);
  const contextTraffic = options.context === false ? undefined : traffic;
  const createTarget = (header: string, { classes, codes, mergedSpellings }: EncodedLabels): TrainingTarget => {
    const all = { features: listModelFeatures(inputs), x, classes, y: new Uint16Array(codes) };
    const rows = createIndexRange(x.rowCount).filter((row) => codes[row] >= 0);
    const unlabelled = createIndexRange(x.rowCount).filter((row) => codes[row] < 0);
    const examples = {
      ...(unlabelled.length > 0 ? selectDatasetRows(all, rows) : all),
      traffic:
        contextTraffic &&
        (unlabelled.length > 0 ? selectTrafficRows(contextTraffic, concatArrays([rows, unlabelled])) : contextTraffic),
      groups: gatherValues(groups, rows),
    };
    return {
      header,
      mergedSpellings,
      examples,
      unicastRows: createIndexRange(rows.length).filter((at) => !traffic?.broadcast[rows[at]]),
    };
  };
  const categorySource = findCategoryColumn(table, labels, [target, group]);
  const category = categorySource && createTarget(categorySource.header, encodeLabels(batch, categorySource));
  return { inputs, excludedFeatures, groupedBy: by, target: createTarget(target.header, labels), category };
}
