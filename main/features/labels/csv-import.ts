import path from 'node:path';
import { mapClassesToVerdicts } from '../../detection/training/class-mappings.ts';
import { matchColumn } from '../../ingest/tables/column-plan.ts';
import { readTable, type Table } from '../../ingest/tables/whole-table.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { normalizeClassName } from '../../shared/api/classes.ts';
import { LABEL_TASKS, type LabelClass, type LabelTask, TASK_TITLES } from '../../shared/api/labels.ts';
import { type FlowBatch, getList, getNumber, getText } from '../../shared/flows/batch.ts';
import { formatCount } from '../../shared/format/format.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { insertLabels, type NewLabel } from './answer.ts';
import { findClassByName, listLabelClasses } from './classes.ts';
import { LABEL_HEADERS } from './csv-export.ts';
import { matchFlows } from './matching.ts';
import { type FlowSnapshot, saveSnapshots } from './snapshots.ts';

const MAX_ROWS = 50_000;
/** The label columns looked for in files that Nightjar did not export. */
const DEFAULT_LABEL_HEADERS: Record<LabelTask, string[]> = {
  traffic: ['label', 'verdict', 'class'],
  category: ['category', 'Label.1', 'label', 'class'],
  attack: ['attack_cat', 'label', 'class'],
};

export interface LabelImport {
  rows: number;
  added: number;
  /** Labels that the workspace already had. */
  known: number;
  /** Why rows were left out, with how many, and the first of them counted from the header. */
  rejected: { reason: string; rows: number; first: number }[];
  warnings: string[];
}

type ParsedLabel = Omit<NewLabel, 'snapshotId'> & { flow: FlowSnapshot; isDuplicate: boolean };

/** Also accepts synonyms, such as `Non-Tor` for Benign. */
function resolveClass(classes: LabelClass[], className: string): LabelClass | undefined {
  const [{ verdict, category }] = mapClassesToVerdicts([className]);
  const isEquivalent = (known: LabelClass): boolean =>
    known.verdict ? known.verdict === verdict : normalizeClassName(known.name) === category;
  return findClassByName(classes, className) ?? classes.find(isEquivalent);
}

function readRowSnapshot(
  { numbers, texts, lists }: FlowBatch,
  row: number,
  excludedColumns: Set<string>,
): FlowSnapshot {
  const cells = [
    ...Object.keys(numbers).map((name) => [name, getNumber(numbers[name], row)] as const),
    ...Object.keys(texts).map((name) => [name, getText(texts[name], row)] as const),
    ...Object.keys(lists).map((name) => [name, [...(getList(lists[name], row) ?? [])]] as const),
  ];
  // A table's own `id` is not a stored flow's.
  return Object.fromEntries(
    cells.filter(([name, value]) => value !== null && name !== 'id' && !excludedColumns.has(name)),
  );
}

/** Each row's label, or why it has none. */
function parseLabelRows(
  db: Database,
  { batch, columns, rejectedRows }: Table,
  defaultTask: LabelTask,
): (ParsedLabel | string)[] {
  const findKey = (header: string): string | undefined => matchColumn(columns, header)?.key;
  const keys = Object.fromEntries(Object.entries(LABEL_HEADERS).map(([part, header]) => [part, findKey(header)]));
  if (!keys.task) keys.class = DEFAULT_LABEL_HEADERS[defaultTask].map(findKey).find(Boolean);
  if (!keys.class)
    throw new Error(`The file has no column of labels: name one “${DEFAULT_LABEL_HEADERS[defaultTask][0]}”`);
  const excludedColumns = new Set(Object.values(keys).flatMap((key) => key ?? []));
  const classes = new Map(LABEL_TASKS.map((task) => [task, listLabelClasses(db, task)]));
  const rowErrors = new Map(rejectedRows.map(({ row, reason }) => [row, reason]));
  const { analyst } = readSettings(db);
  return Array.from({ length: batch.length }, (_, row) => {
    // Removes the apostrophe that the export adds before a formula.
    const cell = (part: string): string =>
      (getText(batch.texts[keys[part] ?? ''], row) ?? '').trim().replace(/^'(?=[=+\-@])/, '');
    const named = normalizeClassName(cell('task') || defaultTask);
    const task = LABEL_TASKS.find((known) => [known, normalizeClassName(TASK_TITLES[known])].includes(named));
    if (rowErrors.has(row) || !cell('class')) return rowErrors.get(row) ?? 'has no label';
    if (!task) return `has the task “${cell('task')}”, which is none of ${LABEL_TASKS.join(', ')}`;
    const labelClass = resolveClass(classes.get(task) ?? [], cell('class'));
    if (!labelClass)
      return `has the label “${cell('class')}”, which is no ${TASK_TITLES[task].toLowerCase()}: add that class first`;
    const written = /^\d{4}-\d\d-\d\dT.*Z$/.test(cell('at')) ? Date.parse(cell('at')) : NaN;
    const flow = readRowSnapshot(batch, row, excludedColumns);
    flow.record_number = Number(cell('record')) || flow.record_number;
    return {
      ...{ task, answer: 'label', class: labelClass.name, how: 'import', analyst: cell('analyst') || analyst },
      ...{ at: (written || Date.now()) * 1000, audit: /^(y|yes|true|1|x)$/i.test(cell('audit')) },
      ...{ isDuplicate: normalizeClassName(cell('how')) === 'twin', flow },
    };
  });
}

/**
 * Attaches each label to the stored flow that it identifies. Otherwise its row must have enough features to train on.
 */
async function attachStoredFlows(
  { flows }: Workspace,
  rows: (ParsedLabel | string)[],
): Promise<(ParsedLabel | string)[]> {
  const matches = await matchFlows(
    flows,
    rows.map((row) => (typeof row === 'string' ? {} : row.flow)),
  );
  const stored = await flows.byId([...new Set(matches.filter((match) => typeof match === 'number'))]);
  const byId = new Map<unknown, FlowSnapshot>(stored.map((flow) => [flow.id, flow]));
  return rows.map((row, index) => {
    if (typeof row === 'string') return row;
    if (matches[index] === 'several') return 'fits several flows: give its start to the second';
    const flow = byId.get(matches[index]) ?? row.flow;
    return flow.id !== undefined || (flow.bytes ?? flow.duration ?? flow.packets) != null
      ? { ...row, flow }
      : 'fits no flow of this workspace';
  });
}

function summarizeRejections(rows: (ParsedLabel | string)[]): LabelImport['rejected'] {
  const reasons = new Map<string, LabelImport['rejected'][number]>();
  rows.forEach((reason, index) => {
    if (typeof reason !== 'string') return;
    const { rows = 0, first = index + 1 } = reasons.get(reason) ?? {};
    reasons.set(reason, { reason, rows: rows + 1, first });
  });
  return [...reasons.values()];
}

/** Adds a file's labels as one action. A label that differs from an active one becomes a conflict. */
export async function importLabels(
  workspace: Workspace,
  file: string,
  task: LabelTask,
): Promise<ActionResult<LabelImport>> {
  const { db } = workspace;
  const name = path.basename(file);
  const textColumns = [...Object.values(LABEL_HEADERS), ...DEFAULT_LABEL_HEADERS[task], 'file'];
  const table = await readTable(file, { textColumns, timeZone: readSettings(db).timeZone });
  if (table.batch.length > MAX_ROWS) {
    throw new Error(`${name} has over ${formatCount(MAX_ROWS)} rows: train on it from the Models screen instead`);
  }
  const rows = await attachStoredFlows(workspace, parseLabelRows(db, table, task));
  const labels = rows.filter((row) => typeof row !== 'string');
  const rejected = summarizeRejections(rows);
  const warnings = table.ingestStats.warnings;
  if (labels.length === 0) {
    throw new Error([`${name} gave no label: row ${rejected[0].first} ${rejected[0].reason}`, ...warnings].join('. '));
  }
  // Rows without a file name are identified by their position in this file.
  const snapshotIds = saveSnapshots(
    db,
    labels.map(({ flow }) => ({ file: name, ...flow })),
  );
  const selectActive = db.prepare(
    'SELECT 1 FROM standing_labels WHERE copy_id = :snapshotId AND task = :task AND class = :class',
  );
  const formatSummary = ({ added }: LabelImport): string => `Imported ${formatCount(added)} labels from ${name}`;
  return runAuditedAction(
    db,
    (done: LabelImport) => ({ kind: 'labels.import', summary: formatSummary(done) }),
    () => {
      const all = labels.map((label, index) => ({
        ...label,
        snapshotId: snapshotIds[index],
        ...(label.isDuplicate && { duplicateOf: snapshotIds[index] }),
      }));
      const newLabels = all.filter((label) => !selectActive.get(label));
      insertLabels(db, newLabels);
      return { rows: rows.length, added: newLabels.length, known: all.length - newLabels.length, rejected, warnings };
    },
  );
}

export async function runImportLabelsJob(
  {
    workspace,
    file,
    task,
  }: {
    workspace: string;
    file: string;
    task: LabelTask;
  },
  jobContext: JobContext = {},
): ReturnType<typeof importLabels> {
  const imported = await withWorkspace(workspace, (opened) => importLabels(opened, file, task));
  for (const warning of imported.result.warnings) jobContext.onWarning?.(warning);
  return imported;
}
