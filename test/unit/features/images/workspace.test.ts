import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { attachFiles, getAttachmentPath } from '../../../../main/features/cases/attachments.ts';
import { createCase } from '../../../../main/features/cases/case-actions.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { renameCategory } from '../../../../main/features/images/categories.ts';
import { citeImages } from '../../../../main/features/images/cite-images.ts';
import { runClassifyImagesJob } from '../../../../main/features/images/classification-job.ts';
import {
  listImageIds,
  readImageDetail,
  readTiles,
  summariseGallery,
} from '../../../../main/features/images/gallery.ts';
import {
  labelImages,
  quarantineImages,
  removeImages,
  unmarkDuplicate,
} from '../../../../main/features/images/image-actions.ts';
import { runImportImagesJob } from '../../../../main/features/images/import-images.ts';
import { runAddBackboneJob } from '../../../../main/features/images/network-jobs.ts';
import { enlargeImage } from '../../../../main/features/images/rendering-jobs.ts';
import {
  isClassificationCurrent,
  readClassifierConfig,
} from '../../../../main/features/images/repository/classifier-config.ts';
import { getOriginalPath, readPreview } from '../../../../main/features/images/repository/images.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { runNightjar } from '../../../support/command.ts';
import { drawDirectory, drawImage } from '../../../support/synthetic-images.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

const hashFile = (file: string) => createHash('sha256').update(fs.readFileSync(file)).digest('hex');

async function createWorkspaceWithImages(directory: string) {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const importImages = (from, asExamples = false) =>
    runImportImagesJob({ workspace: workspace.directory, name: 'seized', from, asExamples });
  return {
    workspace,
    db,
    importImages,
    importStats: await importImages({ paths: [directory] }),
    classifyImages: () => runClassifyImagesJob({ workspace: workspace.directory }),
    getImageId: (name: string) => db.prepare('SELECT id FROM images WHERE name = ?').pluck().get(name),
    listImageNames: (filter) => readTiles(db, listImageIds(db, filter)).map(({ name }) => name),
  };
}

test('duplicates are merged, and every original is stored unchanged with its origins', async () => {
  const directory = await drawDirectory(scratchDirectory(), ['discs'], 2);
  const originalPath = path.join(directory, 'discs-0.png');
  fs.copyFileSync(originalPath, path.join(directory, 'exact.png'));
  await sharp(originalPath).resize(100).toFile(path.join(directory, 'near.jpg'));
  fs.writeFileSync(path.join(directory, 'notes.txt'), 'words');
  const { workspace, db, importStats, getImageId, listImageNames, classifyImages } =
    await createWorkspaceWithImages(directory);

  expect(importStats).toMatchObject({ added: 2, exactCopies: 1, nearCopies: 1, skipped: 1, finished: true });
  const { origins, folded, sha256 } = readImageDetail(db, getImageId('discs-0.png'));
  expect([origins.map(({ origin }) => path.basename(origin)), folded.map(({ name }) => name)]).toEqual([
    ['discs-0.png', 'exact.png'],
    ['near.jpg'],
  ]);
  expect([sha256, hashFile(getOriginalPath(workspace, sha256))]).toEqual([
    hashFile(originalPath),
    hashFile(originalPath),
  ]);

  unmarkDuplicate(db, getImageId('near.jpg'));
  await classifyImages();
  expect(listImageNames({ like: getImageId('near.jpg') })).toHaveLength(3);
  removeImages(workspace, [getImageId('discs-0.png')]);
  expect([listImageNames('all'), fs.existsSync(getOriginalPath(workspace, sha256))]).toEqual([
    ['discs-1.png', 'near.jpg'],
    false,
  ]);
});

test('labelling one image creates a category from cached embeddings, and can be undone', async () => {
  const queryDirectory = await drawDirectory(scratchDirectory(), ['discs', 'triangles', 'stripes'], 5);
  const { workspace, db, importImages, classifyImages, getImageId, listImageNames } =
    await createWorkspaceWithImages(queryDirectory);
  await importImages(
    { paths: [await drawDirectory(scratchDirectory(), ['discs', 'triangles'], 3, { from: 20, sorted: true })] },
    true,
  );
  const getCategorySizes = () =>
    Object.fromEntries(summariseGallery(db).categories.map(({ name, images }) => [name, images]));
  await classifyImages();
  expect([getCategorySizes(), listImageNames('unknown').sort()]).toEqual([
    { discs: 8, triangles: 8 },
    fs.globSync('stripes-*', { cwd: queryDirectory }).sort(),
  ]);
  expect(readImageDetail(db, getImageId('discs-1.png')).nearest.map(({ category }) => category)).toEqual([
    'discs',
    'discs',
    'discs',
  ]);
  expect(
    listImageNames({ like: getImageId('stripes-2.png') })
      .slice(0, 5)
      .map((name) => name.split('-')[0]),
  ).toEqual(Array(5).fill('stripes'));

  const { actionId } = labelImages(db, [getImageId('stripes-0.png')], 'Pills');
  fs.rmSync(getOriginalPath(workspace, hashFile(path.join(queryDirectory, 'stripes-1.png'))));
  expect(isClassificationCurrent(db)).toBe(false);
  await classifyImages();
  expect([getCategorySizes(), isClassificationCurrent(db)]).toEqual([{ discs: 8, triangles: 8, Pills: 5 }, true]);

  undoAction(db, actionId);
  renameCategory(db, summariseGallery(db).categories[0].id, 'TRIANGLES');
  expect(summariseGallery(db).categories).toMatchObject([{ name: 'triangles', examples: 6 }]);
});

/** The mean absolute difference between adjacent pixels, which blurring reduces. */
async function measureSharpness(image: string | Buffer) {
  const grey = await sharp(image).resize(128, 128).greyscale().raw().toBuffer();
  return grey.reduce((sum, value, index) => sum + Math.abs(value - (grey[index - 1] ?? value)), 0) / grey.length;
}

test('a report contains only blurred pixels unless the image was cited unblurred', async () => {
  const directory = await drawDirectory(scratchDirectory(), ['stripes'], 1);
  const original = path.join(directory, 'stripes-0.png');
  const { workspace, getImageId } = await createWorkspaceWithImages(directory);
  const sharpnesses = [];
  for (const revealed of [false, true]) {
    const { result: id } = await citeImages(workspace, {
      destination: { title: 'Shop' },
      ids: [getImageId('stripes-0.png')],
      revealed,
    });
    const outputPath = path.join(scratchDirectory(), 'report.html');
    expect(runNightjar(['report', String(id), '--workspace', workspace.directory, '--out', outputPath]).status).toBe(0);
    const html = fs.readFileSync(outputPath, 'utf8');
    const embeddedImages = [...html.matchAll(/data:image\/(?:jpeg|png);base64,([^"]+)/g)];
    expect([embeddedImages.length, html.includes(hashFile(original))]).toEqual([1, true]);
    sharpnesses.push(
      (await measureSharpness(Buffer.from(embeddedImages[0][1], 'base64'))) / (await measureSharpness(original)),
    );
  }
  expect(sharpnesses[0]).toBeLessThan(0.2);
  expect(sharpnesses[1]).toBeGreaterThan(0.9);
}, 30_000);

test('only the hash of a quarantined image and its duplicates is exposed', async () => {
  const directory = await drawDirectory(scratchDirectory(), ['rings'], 1);
  const original = path.join(directory, 'rings-0.png');
  const { workspace, db, importImages, getImageId } = await createWorkspaceWithImages(directory);
  const id = getImageId('rings-0.png');
  const { result: caseId } = await citeImages(workspace, { destination: { title: 'Shop' }, ids: [id], revealed: true });
  await attachFiles(workspace, caseId, [{ path: original }]);

  const { actionId } = quarantineImages(db, [id]);
  const copy = path.join(scratchDirectory(), 'copy.jpg');
  await sharp(original).resize(150).toFile(copy);
  await importImages({ paths: [copy] });
  const { result: laterCaseId } = await citeImages(workspace, {
    destination: { title: 'Later' },
    ids: [id],
    revealed: true,
  });
  for (const citingCaseId of [caseId, laterCaseId]) {
    expect(await readCase(workspace, citingCaseId)).toMatchObject({
      attachments: [],
      observables: [{ type: 'sha256', value: hashFile(original) }],
    });
  }
  for (const quarantinedId of [id, getImageId('copy.jpg')]) {
    expect([readTiles(db, [quarantinedId])[0].blurred, readPreview(db, quarantinedId, 'clear')]).toEqual([null, null]);
    await expect(enlargeImage({ workspace: workspace.directory, id: quarantinedId })).rejects.toThrow('quarantined');
  }
  await expect(attachFiles(workspace, caseId, [{ path: copy }])).rejects.toThrow('quarantined');
  expect(() => removeImages(workspace, [id])).toThrow('quarantined');

  undoAction(db, actionId);
  expect((await readCase(workspace, caseId)).attachments).toHaveLength(2);
});

test("a case's attachments are imported, and a modified original is rejected", async () => {
  const { workspace, db, importImages, getImageId } = await createWorkspaceWithImages(
    await drawDirectory(scratchDirectory(), ['discs'], 1),
  );
  const file = path.join(scratchDirectory(), 'listing.png');
  await drawImage('dots', 1).toFile(file);
  const { result: caseId } = createCase(db, { title: 'Shop' });
  await attachFiles(workspace, caseId, [{ path: file }]);
  await citeImages(workspace, { destination: caseId, ids: [getImageId('discs-0.png')], revealed: false });
  expect(await importImages({ caseId })).toMatchObject({ added: 1, nearCopies: 0 });
  expect(readImageDetail(db, getImageId('listing.png')).origins).toMatchObject([
    { origin: `Case ${caseId}/listing.png` },
  ]);

  fs.appendFileSync(getOriginalPath(workspace, hashFile(getAttachmentPath(workspace, hashFile(file)))), 'x');
  const citation = citeImages(workspace, { destination: caseId, ids: [getImageId('listing.png')], revealed: true });
  await expect(citation).rejects.toThrow('listing.png no longer matches its hash');
});

test('a download that is not MobileNet, or lists paths outside its directory, changes nothing', async () => {
  const buildManifest = (file: string) =>
    JSON.stringify({ weightsManifest: [{ paths: [file], weights: [{ name: 'w', shape: [1], dtype: 'float32' }] }] });
  const responses = {
    '/other/model.json': buildManifest('shard'),
    '/other/shard': '1234',
    '/astray/model.json': buildManifest('../shard'),
    '/cut/model.json': buildManifest('shard'),
  };
  const requestedUrls: string[] = [];
  const server = http.createServer(({ url }, response) =>
    response.writeHead(requestedUrls.push(url) && url in responses ? 200 : 404).end(responses[url]),
  );
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { db, directory } = openTempWorkspace();
  const downloadBackbone = (urlDirectory: string) =>
    runAddBackboneJob(
      { workspace: directory, from: { url: `http://127.0.0.1:${server.address().port}/${urlDirectory}/model.json` } },
      {},
    );

  await expect(downloadBackbone('other')).rejects.toThrow('it has no weights named conv1/kernel');
  await expect(downloadBackbone('astray')).rejects.toThrow('does not list unquantised weights');
  await expect(downloadBackbone('cut')).rejects.toThrow('the server answered 404');
  expect([
    readClassifierConfig(db).backbone,
    requestedUrls.includes('/shard'),
    fs.readdirSync(path.join(directory, 'staging')),
  ]).toEqual([null, false, []]);
});
