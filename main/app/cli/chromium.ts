import which from 'which';
import { PAGE_MARGINS, type PrintRequest } from '../../platform/platform.ts';

const BROWSERS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'microsoft-edge',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];

export function findChromium(): string | undefined {
  const names = process.env.NIGHTJAR_CHROMIUM ? [process.env.NIGHTJAR_CHROMIUM] : BROWSERS;
  return names.map((name) => which.sync(name, { nothrow: true })).find((found) => found !== null);
}

export async function printWithChromium({ html, header, footer }: PrintRequest): Promise<Uint8Array> {
  const executablePath = findChromium();
  if (!executablePath) {
    throw new Error('Outside the desktop app, a PDF needs Chromium or Chrome: put one on PATH or in NIGHTJAR_CHROMIUM');
  }
  const { chromium } = await import('playwright-core');
  // All DNS lookups fail, so neither the page nor the browser can reach the network.
  await using browser = await chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
  const page = await browser.newPage({ javaScriptEnabled: false, offline: true });
  await page.setContent(html);
  return await page.pdf({
    format: 'A4',
    margin: Object.fromEntries(Object.entries(PAGE_MARGINS).map(([side, inches]) => [side, `${inches}in`])),
    printBackground: true,
    displayHeaderFooter: true,
    headerTemplate: header,
    footerTemplate: footer,
  });
}
