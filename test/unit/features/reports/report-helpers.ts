import fs from 'node:fs';
import path from 'node:path';
import markdownIt from 'markdown-it';
import { nodePlatform } from '../../../../main/app/cli/node-platform.ts';
import { attachFiles } from '../../../../main/features/cases/attachments.ts';
import { addNote, addTask } from '../../../../main/features/cases/notes-and-tasks.ts';
import { removeObservable, saveObservable } from '../../../../main/features/cases/observable-actions.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { draftReport } from '../../../../main/features/reports/draft.ts';
import { savePdf, saveReport } from '../../../../main/features/reports/save.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { unpackArchive } from '../../../../main/ingest/zip.ts';
import { getResourcePath } from '../../../../main/platform/paths.ts';
import type { ReportFormat, ReportRequest } from '../../../../main/shared/api/reports.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { createTcpConnection } from '../../../support/traffic/packets.ts';
import { alternateSides, createBrowserHello, SERVER_HELLO_13 } from '../../../support/traffic/payloads.ts';
import { saveCapture } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows } from '../alerts/alert-helpers.ts';
import { addQueryEvidence, escalateOpenAlerts } from '../cases/case-helpers.ts';

const RICH_NOTE = `## What was seen

It said “hello” and 你好世界 in \`wg0 up\`, then <b onclick="x">twice</b>.

| Time | Event |
| --- | --- |
| noon | first cell |

![The tray](tray-shot.png)`;

/** Text of RICH_NOTE that every format must contain. */
export const RICH_TEXTS = [
  'What was seen',
  '“hello”',
  '你好世界',
  'wg0 up',
  '<b onclick="x">twice</b>',
  'first cell',
  'The tray',
];

const IDENTIFYING_NOTE = `Quillon (CORP\\zed.quillon, zed@mailhouse.example) sat at LEDGER-**LT**-7, 10.44.0[.]1, MAC 00:1b:44:11:3a:b7.
Then \`ssh fd00:44::9\`, [a page](https://portal.wombat.example/x) and C:\\Users\\zq\\payroll.xlsx; see thirdfloor_tap and spare&#45;box&#45;3.

\`\`\`
ping 203.0.113.9 intranetbox
\`\`\``;

/** Matches a fragment of each name and address in the case. */
export const PRIVATE_TEXT_PATTERN =
  /10\.44\.|203\.0\.113|198\.51\.100|fd00|quillon|mailhouse|ledger|spare-box|00:1b|wombat|payroll|thirdfloor|intranetbox|staff-list|tray-shot|site-plan|gonetemp|okapi/i;

/** Creates a case with a tunnel and some browsing, from a host that has a hostname and a user. */
export async function createReportCase() {
  const workspace = openTempWorkspace();
  const { db, directory } = workspace;
  const createVisit = (name: string, index: number) =>
    createTcpConnection(
      ['10.44.0.1', 41_000 + index],
      ['198.51.100.80', 443],
      alternateSides(createBrowserHello(name), SERVER_HELLO_13),
    );
  const flows = [...createWireGuardFlows('10.44.0.1', 3), ...['files.okapi.example', 'intranetbox'].map(createVisit)];
  await importFiles(workspace, [saveCapture(scratchDirectory(), 'thirdfloor_tap.pcap', flows)]);
  const assetList = 'ip,hostname,user\n10.44.0.1,ledger-lt-7.corp.example,CORP\\zed.quillon\n10.44.0.9,spare-box-3,\n';
  await runImportHostFileJob({ workspace: directory, path: writeTempFile('staff-list.csv', assetList) });
  await escalateOpenAlerts(workspace, {
    title: 'A tunnel on ledger-lt-7',
    tlp: 'red',
    summary: 'Seen from 10.44.0.1.',
  });
  await addQueryEvidence(workspace, 1, 'server_name:*okap* OR server_name:*okapi* OR server_name:intranetbox');
  const imageBytes = fs.readFileSync(getResourcePath('icons/icon.png'));
  await attachFiles(workspace, 1, [
    { path: writeTempFile('tray-shot.png', imageBytes) },
    { path: writeTempFile('site-plan.png', Buffer.concat([imageBytes, Buffer.of(0)])), caption: 'Desk of Quillon' },
  ]);
  addNote(db, 1, RICH_NOTE);
  addNote(db, 1, IDENTIFYING_NOTE);
  addTask(db, 1, 'Call zed.quillon');
  saveObservable(db, 1, { type: 'user', value: 'gonetemp' });
  removeObservable(db, 1, { type: 'user', value: 'gonetemp' });
  return workspace;
}

export function createDraft(workspace: Workspace, overrides: Partial<ReportRequest> = {}) {
  return draftReport(workspace, {
    subject: { caseId: 1 },
    template: 'technical',
    pseudonymise: false,
    sections: {},
    ...overrides,
  });
}

export async function saveTestReport(
  workspace: Workspace,
  format: ReportFormat,
  overrides: Partial<ReportRequest> = {},
) {
  const file = path.join(scratchDirectory(), `report.${format}`);
  await savePdf(nodePlatform, await saveReport((await createDraft(workspace, overrides)).report, format, file), file);
  return file;
}

export const FORMATS = ['html', 'md', 'docx', 'json'] as const;
/** A Markdown renderer that, like most, passes HTML through. */
export const markdownRenderer = markdownIt({ html: true });
const extractVisibleText = (markup: string) =>
  markdownRenderer.utils.unescapeAll(markup.replace(/<[^>]*>/g, '').replaceAll('\\', '\\\\'));

/** Returns a saved report's markup, its visible text and its image count. */
export async function renderAndRead(
  workspace: Workspace,
  format: (typeof FORMATS)[number],
  overrides?: Partial<ReportRequest>,
) {
  const file = await saveTestReport(workspace, format, overrides);
  if (format === 'docx') {
    const parts = await unpackArchive({ path: file, name: '', size: fs.statSync(file).size }, scratchDirectory(), {});
    const markup = parts
      .flatMap((part) => (part.name.endsWith('.png') ? [] : fs.readFileSync(part.path, 'utf8')))
      .join();
    return {
      markup,
      text: extractVisibleText(markup),
      pictures: markup.match(/descr="(?!Flows|Cases|")/g)?.length ?? 0,
    };
  }
  const content = fs.readFileSync(file, 'utf8');
  const markup = (format === 'md' ? markdownRenderer.render(content) : content).replace(/;base64,[^"]*/g, '');
  const text = format === 'json' ? markup.replaceAll('\\"', '"') : extractVisibleText(markup);
  return { markup, text, pictures: markup.match(/data:image\/png/g)?.length ?? 0 };
}
