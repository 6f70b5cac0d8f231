import { type Command, InvalidArgumentError } from 'commander';
import type { LabelledTable } from '../../../detection/training/labelled-table.ts';
import { readLabelledTables } from '../../../detection/training/read-labelled.ts';
import type { TrainingSetOptions } from '../../../detection/training/training-set.ts';
import type { Settings } from '../../../ml/learner.ts';
import { startThreads } from '../../../ml/threads/pool.ts';
import type { Progress } from '../../../platform/job-context.ts';
import { printIngestStats } from '../output/ingest-stats.ts';
import { printToStderr } from '../output/terminal.ts';
import { addReadOptions, type ReadFlags, resolveReadOptions } from './reading.ts';
import { collectValues, createIntegerParser } from './values.ts';

export interface TrainingFlags extends TrainingSetOptions, ReadFlags {
  seed: number;
  set?: Settings;
}

function addSetting(text: string, settings: Settings = {}): Settings {
  const [, name, value] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=VALUE, such as trees=200.');
  if (value === 'true' || value === 'false') return { ...settings, [name]: value === 'true' };
  return { ...settings, [name]: Number.isFinite(Number(value)) ? Number(value) : value };
}

export function addTrainingOptions(command: Command): Command {
  return addReadOptions(command)
    .argument('<file...>', 'labelled tables with the same columns')
    .requiredOption('--target <column>', 'the column to predict')
    .option('--group <column>', 'the column that names each capture; validation keeps its rows in one fold')
    .option('--seed <number>', 'the random seed', createIntegerParser(0), 1)
    .option('--no-context', "score each flow alone, without its host's other flows")
    .option('--keep <column>', 'use a column that the leakage check excludes (repeatable)', collectValues)
    .option('--drop <column>', 'leave out a column (repeatable)', collectValues)
    .option(
      '--set <name=value>',
      'change a setting, such as trees=200, select=50 or balance=smote (repeatable)',
      addSetting,
    );
}

export async function readTrainingTable(files: string[], options: TrainingFlags): Promise<LabelledTable> {
  const { target, group } = options;
  startThreads();
  const textColumns = group ? [target, group] : [target];
  return readLabelledTables(files, { ...(await resolveReadOptions(options)), textColumns, onRead: printIngestStats });
}

/** Prints each stage on stderr as it begins. */
export function createStagePrinter(): (progress: Progress) => void {
  let last = '';
  return ({ stage }) => {
    if (stage !== last) printToStderr(`${stage}...`);
    last = stage;
  };
}
