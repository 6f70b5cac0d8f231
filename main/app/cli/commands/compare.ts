import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ComparedModel, compareModelKinds, type CompareOptions } from '../../../detection/training/compare.ts';
import { buildTrainingSet } from '../../../detection/training/training-set.ts';
import { MODEL_KINDS, type ModelKind } from '../../../ml/kinds.ts';
import { escapeControlCharacters } from '../../../shared/terminal-escape.ts';
import { addTrainingOptions, createStagePrinter, readTrainingTable, type TrainingFlags } from '../options/training.ts';
import { createFormatOption, createIntegerParser } from '../options/values.ts';
import { encodeComparedModel } from '../output/model-json.ts';
import { formatMetric, formatMetricPercent, printExcludedFeatures } from '../output/models.ts';
import { formatJsonLines, formatTextTable, writeStdout } from '../output/terminal.ts';

interface Options extends TrainingFlags, Pick<CompareOptions, 'kinds' | 'split' | 'folds'> {
  format: 'table' | 'json';
}

const QUICK_KINDS: ModelKind[] = [
  'auto',
  'forest',
  'boost',
  'tree',
  'c45',
  'local-knn',
  'knn',
  'logistic',
  'naive-bayes',
];

function parseKinds(text: string): ModelKind[] {
  if (text === 'all') return MODEL_KINDS;
  return [...new Set(text.split(',').map((name) => name.trim()))].map((name) => {
    const kind = MODEL_KINDS.find((known) => known === name);
    if (!kind) throw new InvalidArgumentError(`"${name}" is none of ${MODEL_KINDS.join(', ')}.`);
    return kind;
  });
}

function formatRanking(results: ComparedModel[], groupedBy: string): string {
  const [{ groupCvScores, rankingScores }] = results;
  const header = [
    'Kind',
    'Accuracy',
    'Spread',
    'Macro F1',
    'Kappa',
    'AUC',
    'MSE',
    'Detection',
    'FPR',
    'FNR',
    'p',
    'Random split',
    'Seconds',
  ];
  const rows = results.map(({ kind, rankingScores: scores, randomSplitScores, pValue, seconds }) => [
    kind,
    formatMetricPercent(scores.accuracy),
    scores.folds.length > 1 ? `±${formatMetricPercent(scores.standardDeviation)}` : null,
    ...[scores.macroF1, scores.kappa, scores.auc, scores.mse].map(formatMetric),
    scores.detection && formatMetricPercent(scores.detection.accuracy),
    ...[scores.detection?.falsePositiveRate, scores.detection?.falseNegativeRate, pValue].map(formatMetric),
    groupCvScores && randomSplitScores && formatMetricPercent(randomSplitScores.accuracy),
    Number(seconds.toFixed(1)),
  ]);
  const isFilled = (_: unknown, column: number): boolean => rows.some((row) => row[column] !== null);
  const split = groupCvScores
    ? `unseen ${escapeControlCharacters(groupedBy)}`
    : "the papers' random split, each flow alone";
  const test =
    rankingScores.folds.length > 1 ? `, ${rankingScores.folds.length} folds. p is Wilcoxon's, against the first` : '';
  return `Ranked on ${split}${test}.\n\n${formatTextTable(
    header.filter(isFilled),
    rows.map((row) => row.filter(isFilled)),
  )}`;
}

async function runCompare(files: string[], options: Options): Promise<void> {
  const trainingSet = buildTrainingSet(await readTrainingTable(files, options), options);
  printExcludedFeatures(trainingSet.excludedFeatures);
  const results = await compareModelKinds(trainingSet, {
    ...options,
    settings: options.set,
    onProgress: createStagePrinter(),
  });
  if (options.format === 'table') return writeStdout(formatRanking(results, trainingSet.groupedBy));
  await writeStdout(formatJsonLines(results.map((result) => encodeComparedModel(result, trainingSet.groupedBy))));
}

export function registerCommand(program: Command): void {
  addTrainingOptions(program.command('compare').description('rank kinds of model on the same held-out rows'))
    .addOption(
      new Option('--kinds <list>', 'kinds separated by commas, or all')
        .argParser(parseKinds)
        .default(QUICK_KINDS, QUICK_KINDS.join()),
    )
    .addOption(
      new Option('--split <split>', "unseen groups, or the papers' random split")
        .choices(['both', 'unseen', 'random'])
        .default('both'),
    )
    .option(
      '--folds <number>',
      'how many folds (default: 5 of unseen groups, and one random 70/30 split)',
      createIntegerParser(2),
    )
    .addOption(createFormatOption('how to print the ranking'))
    .action(runCompare);
}
