import fs from 'node:fs';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { saveModel } from '../../../detection/training/model-io.ts';
import { trainModel } from '../../../detection/training/train.ts';
import { MODEL_KINDS, type ModelKind } from '../../../ml/kinds.ts';
import { assertReplaceable, isInputFile } from '../../../platform/output-file.ts';
import { addTrainingOptions, createStagePrinter, readTrainingTable, type TrainingFlags } from '../options/training.ts';
import { createFormatOption } from '../options/values.ts';
import { encodeModelCard } from '../output/model-json.ts';
import { formatModelCard, printExcludedFeatures } from '../output/models.ts';
import { formatJsonLines, writeStdout } from '../output/terminal.ts';

interface Options extends TrainingFlags {
  out: string;
  kind: ModelKind;
  validate: boolean;
  format: 'table' | 'json';
}

async function runTrain(files: string[], options: Options, command: Command): Promise<void> {
  const { out } = options;
  if (isInputFile(out, files)) command.error(`error: ${out} is also an input`);
  if (!fs.existsSync(path.dirname(out))) throw new Error(`there is no folder ${path.dirname(out)}`);
  assertReplaceable(out, 'model');
  const table = await readTrainingTable(files, options);
  const model = await trainModel(table, { ...options, settings: options.set, onProgress: createStagePrinter() });
  await saveModel(out, model);
  printExcludedFeatures(model.card.excludedFeatures);
  await writeStdout(
    options.format === 'json' ? formatJsonLines([encodeModelCard(model.card)]) : formatModelCard(model.card),
  );
}

export function registerCommand(program: Command): void {
  addTrainingOptions(program.command('train').description('train a model on labelled flows'))
    .requiredOption('--out <model>', 'the model file to write')
    .addOption(new Option('--kind <kind>', 'the kind of model').choices(MODEL_KINDS).default('auto'))
    .option('--no-validate', 'skip the held-out estimate, and the calibration that comes from it')
    .addOption(createFormatOption("how to print the model's card"))
    .action(runTrain);
}
