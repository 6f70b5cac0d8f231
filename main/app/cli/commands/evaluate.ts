import type { Command } from 'commander';
import { loadModel } from '../../../detection/training/model-io.ts';
import { scoreStages } from '../../../detection/training/predict.ts';
import { formatCount } from '../../../shared/format/format.ts';
import { addReadOptions, type ReadFlags } from '../options/reading.ts';
import { createFormatOption } from '../options/values.ts';
import { encodeScores } from '../output/model-json.ts';
import { formatScores } from '../output/models.ts';
import { formatJsonLines, printToStderr, writeStdout } from '../output/terminal.ts';
import { predictFile } from '../predict-file.ts';

interface Options extends ReadFlags {
  target?: string;
  format: 'table' | 'json';
}

async function runEvaluate(modelFile: string, file: string, options: Options): Promise<void> {
  const model = await loadModel(modelFile);
  const [trained, category] = model.card.stages.map(({ target }) => target);
  const target = options.target ?? trained;
  const { table, probabilities } = await predictFile(model, file, options, [target]);
  const stages = scoreStages(model, table, probabilities, target);
  const scores = stages[0];
  const second = stages.at(1) ?? null;
  const unlabelledCount = table.ingestStats.used - scores.rowCount;
  if (unlabelledCount > 0) printToStderr(`  rows without a label, not scored: ${formatCount(unlabelledCount)}`);
  if (options.format === 'table')
    return writeStdout(formatScores(target, scores) + (second ? `\n${formatScores(category, second)}` : ''));
  await writeStdout(
    formatJsonLines([
      { kind: model.card.kind, target, ...encodeScores(scores), category: second && encodeScores(second) },
    ]),
  );
}

export function registerCommand(program: Command): void {
  addReadOptions(program.command('evaluate'))
    .description('score a model against a labelled table')
    .argument('<model>', 'a model from `nightjar train`')
    .argument('<file>', 'a labelled table that it was not trained on')
    .option('--target <column>', 'the column of true labels (default: the one it was trained on)')
    .addOption(createFormatOption('how to print the scores'))
    .action(runEvaluate);
}
