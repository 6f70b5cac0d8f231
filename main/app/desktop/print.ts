import { randomUUID } from 'node:crypto';
import { BrowserWindow, session } from 'electron';
import { PAGE_MARGINS, type PrintRequest } from '../../platform/platform.ts';
import { SCHEME } from './app-scheme.ts';

const PRINT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:";

/** Prints in a hidden window that runs no script and can load nothing. */
export async function printToPdf({ html, header, footer }: PrintRequest): Promise<Uint8Array> {
  const printSession = session.fromPartition(randomUUID());
  const headers = { 'Content-Type': 'text/html; charset=utf-8', 'Content-Security-Policy': PRINT_POLICY };
  printSession.protocol.handle(SCHEME, () => new Response(html, { headers }));
  const webPreferences = { session: printSession, sandbox: true, javascript: false, spellcheck: false };
  const window = new BrowserWindow({ show: false, webPreferences });
  using cleanup = new DisposableStack();
  cleanup.defer(() => {
    window.destroy();
    printSession.protocol.unhandle(SCHEME);
  });
  await window.loadURL(`${SCHEME}://print/`);
  return await window.webContents.printToPDF({
    pageSize: 'A4',
    margins: PAGE_MARGINS,
    printBackground: true,
    generateTaggedPDF: true,
    generateDocumentOutline: true,
    displayHeaderFooter: true,
    headerTemplate: header,
    footerTemplate: footer,
  });
}
