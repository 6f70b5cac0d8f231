import path from 'node:path';
import { drawDirectory } from '../support/synthetic-images.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

const JOB_TIMEOUT = { timeout: 60_000 };

test('an analyst classifies images from one example per category, then reveals, cites and quarantines one', async ({
  startApp,
  directory,
}) => {
  const imageDirectory = await drawDirectory(path.join(directory, 'seized'), ['discs', 'triangles'], 5);
  const app = await startApp();
  const { page } = app;
  const getFilterButton = (name: string | RegExp) =>
    page.getByRole('navigation', { name: 'Filters' }).getByRole('button', { name });
  const cells = page.getByRole('grid', { name: 'Images' }).getByRole('gridcell');
  const pane = page.getByRole('region', { name: 'Image', exact: true });
  await goToRoute(page, '/images');
  await app.chooseFiles([imageDirectory], () => page.getByRole('button', { name: 'Import a folder' }).click());
  await expect(cells.getByRole('img', { name: /blurred$/ })).toHaveCount(10, JOB_TIMEOUT);

  for (const [file, category] of [
    ['discs-0.png', 'Pills'],
    ['triangles-0.png', 'Blotters'],
  ]) {
    await cells.getByRole('img', { name: file }).click();
    await expect(pane).toContainText(file);
    await page.keyboard.press('l');
    await page.getByRole('combobox', { name: 'Category' }).fill(category);
    await page.keyboard.press('Enter');
    await expect(getFilterButton(category)).toBeVisible();
    await expect(page.getByRole('progressbar', { name: 'Classifying images' })).toHaveCount(0, JOB_TIMEOUT);
  }
  // With another image checked, an action applies to the displayed one. A prefix selects the existing category.
  await cells.getByRole('img', { name: 'triangles-1.png' }).click();
  await page.keyboard.press('x');
  await cells.getByRole('img', { name: 'discs-1.png' }).click();
  await expect(pane).toContainText('discs-1.png');
  await page.keyboard.press('l');
  await page.getByRole('combobox', { name: 'Category' }).fill('pi');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('status')).toContainText(/discs-1.png.*Pills|1 image.*Pills/);
  await expect(page.getByRole('progressbar', { name: 'Classifying images' })).toHaveCount(0, JOB_TIMEOUT);
  await getFilterButton('Blotters 5').click(JOB_TIMEOUT);
  await expect(cells).toHaveCount(5);
  await expect(cells.getByRole('img', { name: /^triangles/ })).toHaveCount(5);
  await expect(pane).toContainText('triangles-0.png');
  await page.keyboard.press('j');
  await expect(pane.getByRole('region', { name: 'Nearest examples' }).getByRole('img')).toHaveAttribute(
    'alt',
    'triangles-0.png, blurred',
  );
  await page.keyboard.press('r');
  await expect(cells.getByRole('img', { name: /png$/ })).toHaveCount(1);
  await expectAccessible(page);

  await page.keyboard.press('e');
  await page.getByRole('textbox', { name: 'Title' }).fill('Shop');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Added 1 image to case 1')).toBeVisible(JOB_TIMEOUT);
  await page.keyboard.press('q');
  await expect(page.getByText('leaving only the hash in 1 case')).toBeVisible();
  await getFilterButton('Quarantined 1').click();
  await expect(pane).toContainText('never shown or exported');
  await expect(page.locator('main img')).toHaveCount(0);

  await page.getByRole('tab', { name: 'Map' }).click();
  await expect(page.getByRole('img', { name: 'A map of the images' })).toContainText('Blotters', JOB_TIMEOUT);
});
