// Throughput of the built command, then classification and gallery scrolling in a workspace of 20,000 images.
import fs from 'node:fs';
import path from 'node:path';
import { runClassifyImagesJob } from '../../main/features/images/classification-job.ts';
import { runImportImagesJob } from '../../main/features/images/import-images.ts';
import { runAddBackboneJob } from '../../main/features/images/network-jobs.ts';
import { withWorkspace } from '../../main/storage/workspace.ts';
import { launchApp } from '../e2e/launch-app.ts';
import { parseJsonLines } from '../support/command.ts';
import { evaluatePredictions, extractGroceryDataset, getBackbonePath, writeClassifyInput } from '../support/grocery.ts';
import { CACHE_DIRECTORY, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const IMAGE_COUNT = 20_000;
const FRAME_COUNT = 300;
const directory = path.join(CACHE_DIRECTORY, 'images');
const workspace = path.join(directory, 'workspace');
const categories = extractGroceryDataset(CACHE_DIRECTORY)
  .filter((_, index) => index % 2 === 1)
  .filter((_, index) => index % 8 < 3);

function timeCommand() {
  const inputArgs = writeClassifyInput(directory, categories, { ways: 10, shots: 5, queries: 40 });
  const rows = Object.entries({ MobileNet: ['--backbone', getBackbonePath()], 'Simple embedding': [] }).map(
    ([name, extraArgs]) => {
      const { seconds, megabytes, stdout } = timeCommandRuns(
        [...NIGHTJAR_COMMAND, 'images', 'classify', ...inputArgs, ...extraArgs],
        { runs: 1 },
      );
      const lines = parseJsonLines(stdout);
      const percentages = Object.entries(evaluatePredictions(lines, categories.slice(0, 10))).map(
        ([metric, fraction]) => [metric, (100 * fraction).toFixed(1)],
      );
      return [
        name,
        {
          images: lines.length,
          perSecond: Math.round(lines.length / seconds),
          megabytes,
          ...Object.fromEntries(percentages),
        },
      ];
    },
  );
  console.log(`10-way 5-shot, in a query set of ${categories.length} categories; the whole command is timed`);
  console.table(Object.fromEntries(rows));
}

async function printDuration(title: string, operation: () => Promise<unknown>) {
  const startedAtMs = performance.now();
  const cpuAtStart = process.cpuUsage();
  await operation();
  const { user, system } = process.cpuUsage(cpuAtStart);
  console.log(
    `${title}: ${((performance.now() - startedAtMs) / 1000).toFixed(1)} s, ${((user + system) / 1e6).toFixed(1)} s of CPU`,
  );
}

/** Duplicates the imported photos' rows up to IMAGE_COUNT, because only their number matters here. */
async function fillWorkspace() {
  await runAddBackboneJob({ workspace, from: { directory: getBackbonePath() } }, {});
  await runImportImagesJob({
    workspace,
    name: 'examples',
    from: { paths: [path.join(directory, 'examples')] },
    asExamples: true,
  });
  await printDuration('Importing the query set', () =>
    runImportImagesJob({ workspace, name: 'pile', from: { paths: [path.join(directory, 'pile')] } }),
  );
  await withWorkspace(workspace, async ({ db }) => {
    db.exec(`CREATE TEMP TABLE copies AS
      WITH RECURSIVE counted (id) AS (SELECT max(id) + 1 FROM images UNION ALL SELECT id + 1 FROM counted WHERE id < ${IMAGE_COUNT})
      SELECT counted.id, 1 + counted.id % (SELECT max(id) FROM images) AS source FROM counted;
      INSERT INTO images (id, sha256, name, format, size, width, height)
        SELECT copies.id, hex(randomblob(32)), name, format, size, width, height FROM copies JOIN images ON images.id = source;
      INSERT INTO image_previews SELECT id, fingerprint, blurred, clear FROM copies JOIN image_previews ON image_id = source;
      INSERT INTO image_embeddings SELECT id, embedder, view, vector FROM copies JOIN image_embeddings ON image_id = source`);
  });
}

/** Runs in the page. Scrolls 40 pixels per frame, and returns the intervals between frames. */
async function measureScrollFrames(frameCount: number) {
  const grid = document.querySelector('[role=grid]');
  const times = [];
  while (times.length <= frameCount) {
    times.push(await new Promise(requestAnimationFrame));
    grid.scrollTop += 40;
  }
  return times.slice(1).map((time, index) => Math.round(time - times[index]));
}

async function timeGallery() {
  const app = await launchApp(workspace);
  const { page } = app;
  await page.getByRole('link', { name: 'Images' }).click({ timeout: 120_000 });
  await page.getByRole('gridcell').getByRole('img').first().waitFor({ timeout: 120_000 });
  const intervalsMs = (await page.evaluate(measureScrollFrames, FRAME_COUNT)).sort((a, b) => a - b);
  const [median, p95] = [0.5, 0.95].map((fraction) => intervalsMs[Math.ceil(fraction * FRAME_COUNT) - 1]);
  const tileCount = await page.getByRole('gridcell').count();
  console.log(
    `Between frames of a scroll: median ${median} ms, 95th percentile ${p95} ms, with ${tileCount} tiles in the page`,
  );
  await app.close();
}

fs.rmSync(directory, { recursive: true, force: true });
timeCommand();
await fillWorkspace();
await printDuration(`Classifying ${IMAGE_COUNT} images from the cache`, () => runClassifyImagesJob({ workspace }));
await timeGallery();
fs.rmSync(directory, { recursive: true });
