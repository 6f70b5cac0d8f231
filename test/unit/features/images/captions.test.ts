import { expect, test } from 'vitest';
import { readAttachments, readCaseOutline } from '../../../../main/features/cases/case-details.ts';
import { renameCategory } from '../../../../main/features/images/categories.ts';
import { citeImages } from '../../../../main/features/images/cite-images.ts';
import { clearImageLabels, labelImages } from '../../../../main/features/images/image-actions.ts';
import { runImportImagesJob } from '../../../../main/features/images/import-images.ts';
import { ensureCategory } from '../../../../main/features/images/repository/images.ts';
import { undoAction } from '../../../../main/storage/actions.ts';
import { drawDirectory } from '../../../support/synthetic-images.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

test('correcting the category of a cited image updates its caption and the case history', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  const directory = await drawDirectory(scratchDirectory(), ['rings'], 1);
  await runImportImagesJob({
    workspace: workspace.directory,
    name: 'seized',
    from: { paths: [directory] },
    asExamples: false,
  });
  labelImages(db, [1], 'Weapons');
  await citeImages(workspace, { destination: { title: 'Shop' }, ids: [1], revealed: false });
  const getCaption = () => readAttachments(db, 1)[0].caption;

  const { actionId, summary } = labelImages(db, [1], 'Toys');
  expect(getCaption()).toMatch(/^Labelled Toys by an analyst\. Blurred\./);
  expect((await readCaseOutline(workspace, 1)).history.at(-1)?.summary).toBe(summary);
  undoAction(db, actionId);
  expect(getCaption()).toMatch(/^Labelled Weapons /);
  renameCategory(db, ensureCategory(db, 'Weapons'), 'Replicas');
  expect(getCaption()).toMatch(/^Labelled Replicas /);
  clearImageLabels(db, [1]);
  expect(getCaption()).toMatch(/^Blurred\./);
});
