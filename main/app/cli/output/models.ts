import type { FeatureExclusion } from '../../../detection/training/leak-guard.ts';
import type { ModelCard, StageCard } from '../../../detection/training/model.ts';
import type { HoldoutScores } from '../../../detection/training/validate.ts';
import type { Scores } from '../../../ml/evaluation/scores.ts';
import { formatCount, formatPercent } from '../../../shared/format/format.ts';
import { escapeControlCharacters } from '../../../shared/terminal-escape.ts';
import { formatTextTable, printToStderr } from './terminal.ts';

const MAX_LISTED_FEATURES = 5;

export const formatMetricPercent = (fraction: number): string => formatPercent(fraction, 1);
export const formatMetric = (value: number | null | undefined): string | null => value?.toFixed(3) ?? null;

export function printExcludedFeatures(exclusions: FeatureExclusion[]): void {
  for (const { reason, columns } of exclusions) printToStderr(`Left out: ${columns.join(', ')} (${reason})`);
}

function formatHeadlineScores({ accuracy, macroF1, kappa, auc, mse }: Scores): string {
  const figures = `macro F1 ${formatMetric(macroF1)}, kappa ${formatMetric(kappa)}, AUC ${formatMetric(auc) ?? '-'}, MSE ${formatMetric(mse)}`;
  return `accuracy ${formatMetricPercent(accuracy)}, ${figures}`;
}

function formatClassTable({ classes, detection }: Scores): string {
  const rows = [...classes, ...(detection ? [detection] : [])].map((scores) => [
    scores === detection ? '(flagged or not)' : scores.name,
    scores.rowCount,
    ...[scores.precision, scores.recall, scores.f1, scores.kappa, scores.curves?.auc].map(formatMetric),
    ...[scores.falsePositiveRate, scores.falseNegativeRate].map(formatMetric),
  ]);
  return formatTextTable(['Class', 'Rows', 'Precision', 'Recall', 'F1', 'Kappa', 'AUC', 'FPR', 'FNR'], rows);
}

export function formatScores(target: string, scores: Scores): string {
  const names = scores.classes.map(({ name }) => name);
  const confusion = formatTextTable(
    ['True \\ predicted', ...names],
    scores.confusion.map((row, index) => [names[index], ...row]),
  );
  return `${escapeControlCharacters(target)}: ${formatHeadlineScores(scores)}\n\n${formatClassTable(scores)}\n${confusion}`;
}

function formatFoldSpread({ folds, standardDeviation }: HoldoutScores): string {
  return `${folds.length} folds, spread ±${formatMetricPercent(standardDeviation)}`;
}

function formatStageCard(card: StageCard, groupedBy: string): string {
  const { target, classes, mergedSpellings, unlabelledCount, groupCvScores, randomSplitScores, importance, poolsBy } =
    card;
  const lines = [
    `${target}: ${classes.map(({ name, rowCount }) => `${name} (${formatCount(rowCount)})`).join(', ')}`,
    ...mergedSpellings.map((spellings) => `  Taken as one class: ${spellings.map((text) => `"${text}"`).join(', ')}`),
    unlabelledCount > 0 && `  Rows without a label, not used: ${formatCount(unlabelledCount)}`,
    card.usesHostContext && "  Each flow is read beside its host's other flows.",
    poolsBy && `  Predictions for one ${poolsBy} inform each other.`,
    groupCvScores
      ? `  On unseen ${groupedBy} (${formatFoldSpread(groupCvScores)}): ${formatHeadlineScores(groupCvScores)}`
      : '  Not validated on unseen rows, so its probabilities are not calibrated.',
    groupCvScores?.unicastAccuracy != null &&
      `    unicast rows only ${formatMetricPercent(groupCvScores.unicastAccuracy)}; mean per group ${formatMetricPercent(groupCvScores.accuracyPerGroup)}`,
    randomSplitScores &&
      `  On the papers' random 70/30 split, each flow alone: ${formatHeadlineScores(randomSplitScores)}`,
    importance?.length &&
      `  Leans most on: ${importance
        .slice(0, MAX_LISTED_FEATURES)
        .map(({ feature }) => feature)
        .join('; ')}`,
  ];
  return (
    lines.flatMap((line) => (line ? [`${escapeControlCharacters(line)}\n`] : [])).join('') +
    (groupCvScores ? `\n${formatClassTable(groupCvScores)}` : '')
  );
}

export function formatModelCard({
  title,
  rowCount,
  features,
  stages,
  groupedBy,
  containsTrainingRows,
}: ModelCard): string {
  const trainingRowsNote = containsTrainingRows ? " The file holds training rows' features, but no addresses." : '';
  const opening = `${title}, from ${formatCount(rowCount)} rows and ${features.length} features.${trainingRowsNote}\n`;
  return [opening, ...stages.map((stage) => formatStageCard(stage, groupedBy))].join('\n');
}
