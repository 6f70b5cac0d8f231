import { argmaxRows } from '../../ml/probabilities.ts';
import { createEmptyBatch, type FlowBatch } from '../../shared/flows/batch.ts';
import type { Category, Reason } from '../../shared/flows/verdicts.ts';
import type { Analyzer, DetectionContext } from '../analyzer.ts';
import { fuseFindings } from '../fusion.ts';
import { predictBuiltin } from './model.ts';
import { computeWindowFeatures, TOR_CATEGORY, TUNNEL_CATEGORY, WINDOW_COLUMNS } from './window-features.ts';

/** A window whose top class is less probable than this is `unknown`. */
export const MIN_WINDOW_PROBABILITY = 0.6;
/** A flow's category must be predicted for at least this many of its active windows, and this fraction of them. */
const MIN_AGREEMENT = { windows: 2, fraction: 0.5 };
const MAX_DESCRIBED_RUNS = 4;

const PHRASES: Record<Category, string> = {
  'audio-streaming': 'audio streaming',
  browsing: 'browsing',
  chat: 'chat',
  email: 'email',
  'file-transfer': 'file transfer',
  p2p: 'file sharing',
  'video-streaming': 'video streaming',
  voip: 'a call',
  unknown: 'unknown',
};

type CategoryModel = typeof TOR_CATEGORY;

interface Window {
  flowRow: number;
  /** Offset from the flow's start. */
  seconds: number;
  category: Category;
}

function formatMinutes(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}

/** The longest runs of one category, in order of time. */
function describeCategoryRuns(known: Window[]): string {
  const runs: Window[][] = [];
  known.forEach((window, index) =>
    known[index - 1]?.category === window.category ? runs.at(-1)?.push(window) : runs.push([window]),
  );
  const runStarts = runs
    .filter((run) => run.length >= MIN_AGREEMENT.windows)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_DESCRIBED_RUNS)
    .map(([firstWindow]) => firstWindow)
    .sort((a, b) => a.seconds - b.seconds)
    // Omitting a short run can make two runs of one category adjacent, and they are one span.
    .filter(({ category }, index, starts) => category !== starts[index - 1]?.category);
  if (runStarts.length < 2) return '';
  return ` By minutes into the flow: ${runStarts.map(({ category, seconds }) => `${PHRASES[category]} from ${formatMinutes(seconds)}`).join(', ')}.`;
}

function voteOnCategory(windows: Window[]): [Category, Reason?] {
  const known = windows.filter(({ category }) => category !== 'unknown');
  const [majority = []] = [...Map.groupBy(known, ({ category }) => category).values()].sort(
    (a, b) => b.length - a.length,
  );
  const fraction = majority.length / windows.length;
  const createReason = (text: string): Reason => ({ kind: 'category-model', basis: 'inference', text, confidence: 0 });
  const changes = describeCategoryRuns(known);
  if (majority.length < MIN_AGREEMENT.windows || fraction < MIN_AGREEMENT.fraction) {
    return changes ? ['unknown', createReason(`A model finds no one activity inside.${changes}`)] : ['unknown'];
  }
  const { category } = majority[0];
  const count = `${majority.length} of ${windows.length} busy windows of 10 s`;
  return [
    category,
    createReason(`A model estimates that what travels inside is ${PHRASES[category]} (${count}).${changes}`),
  ];
}

/** Classifies the active windows of the flows that `modelByRow` assigns to `model`. */
function classifyWindows(model: CategoryModel, modelByRow: (CategoryModel | null)[], batch: FlowBatch): Window[] {
  const windows = batch.windows?.['10s'] ?? createEmptyBatch(0);
  const { flow_row: flowRows = [], start: starts = [] } = windows.numbers;
  const activeWindows: Window[] = [];
  const features: number[][] = [];
  for (let row = 0; row < windows.length; row++) {
    const flowRow = flowRows[row];
    const values = modelByRow[flowRow] === model && computeWindowFeatures(windows, row, model);
    if (!values) continue;
    features.push(values);
    activeWindows.push({
      flowRow,
      seconds: (starts[row] - (batch.numbers.start?.[flowRow] ?? NaN)) / 1e6,
      category: 'unknown',
    });
  }
  const { classes } = model;
  const probabilities = predictBuiltin(model, features);
  argmaxRows(probabilities, classes.length).forEach((label, row) => {
    if (probabilities[row * classes.length + label] >= MIN_WINDOW_PROBABILITY)
      activeWindows[row].category = classes[label];
  });
  return activeWindows;
}

/** Null if the flow has no tunnel finding, or already has a category. */
function selectCategoryModel(context: DetectionContext, flow: number): CategoryModel | null {
  const findings = context.getFindings(flow);
  if (findings.length === 0 || findings.some(({ category }) => category)) return null;
  const verdict = fuseFindings(findings)?.verdict;
  if (verdict === undefined || verdict === 'attack') return null;
  return verdict === 'tor' ? TOR_CATEGORY : TUNNEL_CATEGORY;
}

/** Predicts the application category inside each tunnel that earlier analyzers found, in 10 s windows. */
export const categoryAnalyzer: Analyzer = {
  requiredColumns: ['10s:several', 'start', ...WINDOW_COLUMNS.map((name) => `window:${name}`)],
  createSession: (context) => ({
    processBatch(batch, firstFlow) {
      if (!batch.windows?.['10s']) return;
      const modelByRow = new Array<CategoryModel | null>(batch.length).fill(null);
      for (let row = 0; row < batch.length; row++) {
        modelByRow[row] = selectCategoryModel(context, firstFlow + row);
        if (modelByRow[row]) context.setCategory(firstFlow + row, 'unknown');
      }
      const windows = [TOR_CATEGORY, TUNNEL_CATEGORY].flatMap((model) => classifyWindows(model, modelByRow, batch));
      for (const flowWindows of Map.groupBy(windows, ({ flowRow }) => flowRow).values()) {
        context.setCategory(firstFlow + flowWindows[0].flowRow, ...voteOnCategory(flowWindows));
      }
    },
  }),
};
