import type { Command } from 'commander';
import { loadModel } from '../../../detection/training/model-io.ts';
import { argmaxRows } from '../../../ml/probabilities.ts';
import { formatCsvCell, formatCsvLine } from '../../../shared/format/csv.ts';
import { addReadOptions, type ReadFlags } from '../options/reading.ts';
import { writeStdout } from '../output/terminal.ts';
import { predictFile } from '../predict-file.ts';

const HEADERS = ['prediction', 'probability', 'category', 'category_probability'];
const LINES_PER_WRITE = 10_000;

/** Formats one stage's cells for a row: the top class and its probability or, with `allClasses`, every probability. */
function createCellFormatter(
  classes: string[],
  probabilities: Float32Array,
  allClasses: boolean,
): (row: number) => string {
  const names = classes.map(formatCsvCell);
  const best = argmaxRows(probabilities, classes.length);
  return (row) => {
    const cell = (label: number): string => probabilities[row * classes.length + label].toFixed(4);
    return allClasses ? classes.map((_, label) => cell(label)).join() : `${names[best[row]]},${cell(best[row])}`;
  };
}

async function runPredict(
  modelFile: string,
  file: string,
  options: ReadFlags & { probabilities?: boolean },
): Promise<void> {
  const model = await loadModel(modelFile);
  const { table, probabilities } = await predictFile(model, file, options);
  const headers = HEADERS.slice(0, 2 * model.stages.length);
  const cells = model.stages.map(({ classes }, stage) => createCellFormatter(classes, probabilities[stage], false));
  if (options.probabilities) {
    headers.push(...model.stages[0].classes.map((name) => `probability ${name}`));
    cells.push(createCellFormatter(model.stages[0].classes, probabilities[0], true));
  }
  const unreadable = new Set(table.rejectedRows.map(({ row }) => row));
  const blank = formatCsvLine(headers.map(() => null));
  let text = formatCsvLine(headers);
  for (let row = 0; row < table.batch.length; row++) {
    text += unreadable.has(row) ? blank : `${cells.map((cell) => cell(row)).join()}\n`;
    if ((row + 1) % LINES_PER_WRITE > 0) continue;
    await writeStdout(text);
    text = '';
  }
  await writeStdout(text);
}

export function registerCommand(program: Command): void {
  addReadOptions(program.command('predict'))
    .description("write a model's prediction for each row of a table, as CSV")
    .argument('<model>', 'a model from `nightjar train`')
    .argument('<file>', 'a table with its features')
    .option('--probabilities', "add each class's probability")
    .action(runPredict);
}
