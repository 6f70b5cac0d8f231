import { type Command, Option } from 'commander';
import { readLabelledTables } from '../../../detection/training/read-labelled.ts';
import { type CurvePoint, simulateActiveLearning } from '../../../detection/training/simulate.ts';
import { buildTrainingSet } from '../../../detection/training/training-set.ts';
import { STRATEGIES, type StrategyName } from '../../../ml/active/strategies.ts';
import { MODEL_KINDS, type ModelKind } from '../../../ml/kinds.ts';
import { formatCount } from '../../../shared/format/format.ts';
import { addTrainingOptions, readTrainingTable, type TrainingFlags } from '../options/training.ts';
import { createFormatOption, createIntegerParser } from '../options/values.ts';
import { printIngestStats } from '../output/ingest-stats.ts';
import { encodeCurvePoint } from '../output/model-json.ts';
import { formatMetricPercent, printExcludedFeatures } from '../output/models.ts';
import { formatJsonLines, formatTextTable, printToStderr, writeStdout } from '../output/terminal.ts';

interface Options extends TrainingFlags {
  test: string;
  budget: number;
  batch?: number;
  strategy: StrategyName | 'all';
  kind?: ModelKind;
  format: 'table' | 'json';
}

const NAMES = Object.keys(STRATEGIES) as StrategyName[];

function formatCurves(points: CurvePoint[]): string {
  return formatTextTable(
    ['Strategy', 'Labels', 'Accuracy', 'Macro F1', 'Classes found'],
    points.map((point) => [
      point.strategy,
      point.labelCount,
      formatMetricPercent(point.accuracy),
      formatMetricPercent(point.macroF1),
      point.classesFound,
    ]),
  );
}

async function runSimulate(files: string[], options: Options): Promise<void> {
  const trainingSet = buildTrainingSet(await readTrainingTable(files, options), options);
  const textColumns = [
    options.target,
    ...trainingSet.inputs.flatMap(({ name, categories }) => (categories ? [name] : [])),
  ];
  const test = await readLabelledTables([options.test], { textColumns, onRead: printIngestStats });
  printExcludedFeatures(trainingSet.excludedFeatures);
  const { rowCount } = trainingSet.target.examples.x;
  if (rowCount < options.budget)
    printToStderr(`Only ${formatCount(rowCount)} rows have a label, so the replay ends there.`);
  const strategies = options.strategy === 'all' ? NAMES : [options.strategy];
  const points: CurvePoint[] = [];
  for await (const point of simulateActiveLearning(trainingSet, test, {
    ...options,
    settings: options.set,
    strategies,
  })) {
    if (options.format === 'json') await writeStdout(formatJsonLines([encodeCurvePoint(point)]));
    else points.push(point);
  }
  if (options.format === 'table') await writeStdout(formatCurves(points));
}

export function registerCommand(program: Command): void {
  addTrainingOptions(program.command('simulate').description('replay known labels through the labelling queue'))
    .requiredOption('--test <file>', "a labelled table on which each round's model is scored")
    .requiredOption('--budget <labels>', 'how many labels to ask for', createIntegerParser(1))
    .option('--batch <labels>', 'labels in a round (default: 25, and more after 500)', createIntegerParser(1))
    .addOption(new Option('--strategy <name>', 'how rows are chosen').choices([...NAMES, 'all']).default('default'))
    .addOption(new Option('--kind <kind>', "the kind of model (default: the strategy's own)").choices(MODEL_KINDS))
    .addOption(createFormatOption('how to print the rounds'))
    .action(runSimulate);
}
