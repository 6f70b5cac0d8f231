import { buffer } from 'node:stream/consumers';
import yazl from 'yazl';

export function createZip(files: Record<string, string | Uint8Array>) {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return buffer(zip.outputStream);
}

/** Builds a minimal xlsx file that contains `rows`. */
export function createWorkbook(rows: string[][]) {
  const formatCell = (text: string, reference: string) =>
    Number.isNaN(Number(text))
      ? `<c r="${reference}" t="inlineStr"><is><t>${text}</t></is></c>`
      : `<c r="${reference}"><v>${text}</v></c>`;
  const sheet = rows.map(
    (cells, row) =>
      `<row r="${row + 1}">${cells.map((text, column) => formatCell(text, String.fromCharCode(65 + column) + (row + 1))).join('')}</row>`,
  );
  const relations = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  return createZip({
    '[Content_Types].xml': '<Types/>',
    'xl/workbook.xml': `<workbook xmlns:r="${relations}"><sheets><sheet name="Flows" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="rId1" Type="${relations}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    'xl/worksheets/sheet1.xml': `<worksheet><sheetData>${sheet.join('')}</sheetData></worksheet>`,
  });
}
