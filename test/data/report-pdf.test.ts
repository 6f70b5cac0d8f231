import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import {
  createReportCase,
  PRIVATE_TEXT_PATTERN,
  RICH_TEXTS,
  saveTestReport,
} from '../unit/features/reports/report-helpers.ts';

const runPoppler = (tool: string, ...args: string[]) => execFileSync(tool, args, { encoding: 'utf8' });
const extractPages = (file: string) =>
  runPoppler('pdftotext', file, '-')
    .split('\f')
    .slice(0, -1)
    .map((page) => page.replace(/\s+/g, ' '));
const countImages = (file: string) => runPoppler('pdfimages', '-list', file).match(/^ +\d+ +\d+ image /gm)?.length ?? 0;

test('a PDF contains a complete note, and its TLP marking, time zone and page number on every page', async () => {
  const file = await saveTestReport(await createReportCase(), 'pdf', { timeZone: 'Europe/Paris' });
  const pages = extractPages(file);
  expect(pages.length).toBeGreaterThan(3);
  for (const [index, page] of pages.entries())
    for (const expectedText of ['TLP:RED', 'Times are in Europe/Paris', `Page ${index + 1} of ${pages.length}`])
      expect(page).toContain(expectedText);
  for (const expectedText of RICH_TEXTS) expect(pages.join()).toContain(expectedText);
  expect(countImages(file)).toBe(2);
});

test('a pseudonymised PDF has no identifying text in its pages or metadata', async () => {
  const file = await saveTestReport(await createReportCase(), 'pdf', { pseudonymise: true });
  const allText = `${extractPages(file).join()} ${runPoppler('pdfinfo', file)}`;
  expect(allText).toContain('WireGuard on Host-1');
  expect([PRIVATE_TEXT_PATTERN.exec(allText)?.[0], countImages(file)]).toEqual([undefined, 0]);
});
