import fs from 'node:fs';
import path from 'node:path';
import type { Platform, PrintRequest } from '../../platform/platform.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { REPORT_FORMATS, type ReportFormat } from '../../shared/api/reports.ts';
import type { ReportVersion } from './model.ts';

const EXTENSION_ALIASES: Partial<Record<string, ReportFormat>> = { htm: 'html', markdown: 'md' };

const WRITERS: Record<
  Exclude<ReportFormat, 'pdf'>,
  () => Promise<(report: ReportVersion) => string | Promise<Buffer>>
> = {
  docx: async () => (await import('./formats/docx.ts')).toDocx,
  html: async () => (await import('./formats/html.ts')).toHtml,
  md: async () => (await import('./formats/markdown.ts')).toMarkdown,
  json: async () => (await import('./issued-reports.ts')).toReportJson,
};

export function detectReportFormat(file: string): ReportFormat | undefined {
  const extension = path.extname(file).slice(1).toLowerCase();
  return (Object.keys(REPORT_FORMATS) as ReportFormat[]).find(
    (format) => format === (EXTENSION_ALIASES[extension] ?? extension),
  );
}

async function writeOutputFile(file: string, content: string | Uint8Array): Promise<void> {
  await replaceFile(file, (temporaryPath) => fs.promises.writeFile(temporaryPath, content));
}

/** Writes the file. A job cannot print, so for a PDF it returns the request to pass to `savePdf`. */
export async function saveReport(
  report: ReportVersion,
  format: ReportFormat,
  file: string,
): Promise<PrintRequest | null> {
  if (format === 'pdf') return (await import('./formats/html.ts')).toPrintRequest(report);
  await writeOutputFile(file, await (await WRITERS[format]())(report));
  return null;
}

export async function savePdf(platform: Platform, printRequest: PrintRequest | null, file: string): Promise<void> {
  if (printRequest) await writeOutputFile(file, await platform.printToPdf(printRequest));
}
