import { type Command, Option } from 'commander';
import { type ClassifiedImage, classifyImages } from '../../../features/images/recognition/classify-files.ts';
import { PAPER_EPOCHS } from '../../../shared/api/images.ts';
import { formatCsvLine } from '../../../shared/format/csv.ts';
import { pluralize } from '../../../shared/format/format.ts';
import { createStagePrinter } from '../options/training.ts';
import { createFormatOption, createIntegerParser } from '../options/values.ts';
import { formatJsonLines, formatTextTable, printToStderr, writeStdout } from '../output/terminal.ts';

const FIELDS = ['file', 'category', 'score', 'known', 'nearest'] as const;

function encodeImage(image: ClassifiedImage): Record<(typeof FIELDS)[number], string | number | boolean> {
  return { file: image.file, category: image.category, score: image.score, known: image.known, nearest: image.nearest };
}

function toCsvCells(image: ClassifiedImage): (string | number)[] {
  return Object.values(encodeImage(image)).map((value) => (typeof value === 'boolean' ? String(value) : value));
}

const FORMATS = {
  table: (images) =>
    formatTextTable(
      ['File', 'Category', 'Score', 'Known'],
      images.map(({ file, category, score, known }) => [file, category, score.toFixed(2), known ? 'yes' : 'no']),
    ),
  json: (images) => formatJsonLines(images.map(encodeImage)),
  csv: (images) => [FIELDS, ...images.map(toCsvCells)].map(formatCsvLine).join(''),
} satisfies Record<string, (images: ClassifiedImage[]) => string>;

interface Options {
  examples: string;
  backbone?: string;
  paperNetwork?: number | true;
  format: keyof typeof FORMATS;
}

async function runClassify(directory: string, { examples, backbone, paperNetwork, format }: Options): Promise<void> {
  let skippedCount = 0;
  const images = await classifyImages(directory, {
    examplesDirectory: examples,
    backboneDirectory: backbone,
    paperEpochs: paperNetwork === true ? PAPER_EPOCHS : paperNetwork,
    onProgress: createStagePrinter(),
    onSkipped(origin, reason) {
      skippedCount++;
      printToStderr(`Skipped ${origin}: ${reason}`);
    },
  });
  await writeStdout(FORMATS[format](images));
  const unknownCount = images.filter(({ known }) => !known).length;
  printToStderr(
    `${pluralize(images.length, 'image')} classified,${unknownCount} of them unknown; ${skippedCount} skipped.`,
  );
  if (!backbone && !paperNetwork)
    printToStderr('Only colours and textures were compared. With --backbone, MobileNet does better.');
}

export function registerCommand(program: Command): void {
  program
    .command('images')
    .description('classify evidence images')
    .command('classify')
    .description('give each image the nearest category, from a few examples of each')
    .argument('<dir>', 'a folder of images, a zip archive or a saved page')
    .requiredOption('--examples <dir>', 'a folder with a folder of images for each category')
    .option('--backbone <dir>', "a folder with MobileNet v1's model.json and weights")
    .addOption(
      new Option('--paper-network [epochs]', `train the paper's network and use that (${PAPER_EPOCHS} epochs)`)
        .argParser(createIntegerParser(1))
        .conflicts('backbone'),
    )
    .addOption(createFormatOption('how to print them', Object.keys(FORMATS)))
    .action(runClassify);
}
