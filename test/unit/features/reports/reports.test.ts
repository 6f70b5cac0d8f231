import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { closeCase, createCase } from '../../../../main/features/cases/case-actions.ts';
import { citeEvidence } from '../../../../main/features/cases/citations.ts';
import { addNote } from '../../../../main/features/cases/notes-and-tasks.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { toMarkdown } from '../../../../main/features/reports/formats/markdown.ts';
import { issueReport, readIssuedReport, signOffReport } from '../../../../main/features/reports/issued-reports.ts';
import { Pseudonyms } from '../../../../main/features/reports/pseudonyms/pseudonyms.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { getResourcePath } from '../../../../main/platform/paths.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { runNightjar } from '../../../support/command.ts';
import { writeTempFile } from '../../../support/temp-files.ts';
import { START_US } from '../../../support/traffic/packets.ts';
import { createSocksFlow } from '../../../support/traffic/tunnels.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { advanceClock, createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { addQueryEvidence } from '../cases/case-helpers.ts';
import {
  createDraft,
  createReportCase,
  FORMATS,
  markdownRenderer,
  PRIVATE_TEXT_PATTERN,
  renderAndRead,
  RICH_TEXTS,
} from './report-helpers.ts';

const CASE_SUBJECT = { caseId: 1 };

test('a note’s heading, table, code, image, quotes and CJK text appear in every format, with its HTML escaped', async () => {
  const workspace = await createReportCase();
  const expectedPatterns = {
    html: [/<h\d>What was seen</, /<td>first cell</, /<code>wg0 up</],
    md: [/<h\d>What was seen</, /<td>first cell</, /<code>wg0 up</],
    docx: [
      /"Heading3"(?:(?!<\/w:p>).)*What was seen/,
      /<w:tc>(?:(?!<\/w:tc>).)*first cell/,
      /"InlineCode"(?:(?!<\/w:r>).)*wg0 up/,
    ],
    json: [/"type": "heading"/, /"type": "table"/, /"text": "wg0 up",\s+"code": true/],
  };
  for (const format of FORMATS) {
    const { markup, text, pictures } = await renderAndRead(workspace, format);
    for (const expectedText of RICH_TEXTS) expect(text, format).toContain(expectedText);
    for (const pattern of expectedPatterns[format]) expect(markup, format).toMatch(pattern);
    expect(pictures, format).toBe(2);
    if (format !== 'json') expect(markup, format).not.toContain('<b ');
    if (format === 'html') expect(markup).not.toMatch(/<script|<link|(?:src|href)="(?!data:)|url\(/);
  }
});

test('any text round-trips through Markdown', async () => {
  const workspace = openTempWorkspace();
  createCase(workspace.db, { title: 'A' });
  const { report } = await createDraft(workspace);
  const tokenArbitrary = fc.constantFrom(...'* _ ` # > - + = 1. 1) [ ] ( ) ! <i> &amp; \\ ~ | a 你'.split(' '), ' ');
  await fc.assert(
    fc.property(fc.array(tokenArbitrary, { minLength: 1 }), (tokens) => {
      const text = `${tokens.join('').trim()}z`;
      const blocks = [{ type: 'paragraph' as const, spans: [{ text }] }];
      const markdown = toMarkdown({ ...report, sections: [{ id: 'a', title: 'A', blocks }] });
      expect(markdownRenderer.render(markdown)).toContain(`<p>${markdownRenderer.utils.escapeHtml(text)}</p>`);
    }),
  );
});

test("a report has its sections in order, includes its source's hash, and omits disabled sections", async () => {
  const workspace = await createReportCase();
  const listSectionIds = async (overrides = {}) =>
    (await createDraft(workspace, overrides)).report.sections.map(({ id }) => id).join(' ');
  expect(await listSectionIds()).toBe(
    'summary scope timeline charts hosts findings notes pictures indicators flows appendix',
  );
  expect(await listSectionIds({ template: 'counsel', sections: { notes: false, flows: true } })).toBe(
    'summary scope timeline charts hosts findings pictures flows appendix',
  );
  await expect(listSectionIds({ sections: { gossip: true } })).rejects.toThrow('has no section “gossip”');

  const { text } = await renderAndRead(workspace, 'html', { timeZone: 'Asia/Tokyo' });
  expect(text).toContain('covers 5 flows');
  expect(text).toContain('from 2024-05-01 21:00:00 to 21:40:00 (Asia/Tokyo)');
  expect(text).toContain('Observed: the traffic of 10.44.0.1 bears the marks of a VPN (WireGuard), in 3 flows');
  expect(text).toContain('ledger-lt-7.corp.example, CORP\\zed.quillon (from staff-list.csv)');
  expect(text).toContain(workspace.db.prepare('SELECT sha256 FROM sources').pluck().get());
});

test('a note with an event time appears in the timeline at that time', async () => {
  const workspace = await createReportCase();
  addNote(workspace.db, 1, 'The **badge** was used\n\nAt the side door.', '2024-05-01 14:10+02:00');
  expect(() => addNote(workspace.db, 1, 'Lunch', 'about noon')).toThrow('“about noon” is not a time');
  const timeline = (await createDraft(workspace)).report.sections.find(({ id }) => id === 'timeline');
  expect((timeline?.data as object[]).slice(0, 3)).toMatchObject([
    { event: expect.stringMatching(/^First seen/) },
    { at: '2024-05-01T12:10:00.000000Z', event: expect.stringMatching(/^Noted by .*: The badge was used$/) },
    { event: expect.stringMatching(/^Last seen/) },
  ]);
});

test("a finding names only the address's holder during its flows, and a reassigned address lists lease dates", async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.5', 2), [
    createSocksFlow(['10.0.0.5', 40_000], ['198.51.100.3', 1080], START_US + 5 * HOUR),
  ]);
  const leases = [
    'ip,user,lease_start,lease_end',
    '10.0.0.5,early-user,2024-05-01 11:00,2024-05-01 14:00',
    '10.0.0.5,late-user,2024-05-01 16:00,2024-05-01 20:00',
  ];
  await runImportHostFileJob({ workspace: workspace.directory, path: writeTempFile('leases.csv', leases.join('\n')) });
  await addQueryEvidence(workspace, { title: 'Two users' }, '*');
  const { text } = await renderAndRead(workspace, 'md');
  const findAssignee = (service: string) =>
    new RegExp(`Finding \\d: ${service}.*?Assigned to: (.*?)\\n`, 's').exec(text)?.[1];
  expect(['WireGuard', 'SOCKS'].map(findAssignee)).toEqual([
    'early-user (from leases.csv)',
    'late-user (from leases.csv)',
  ]);
  expect(text).toContain('late-user (from leases.csv, since 2024-05-01 16:00 until 2024-05-01 20:00)');
});

test('the counsel template has no scores or tunnel categories, and words estimates as estimates', async () => {
  const workspace = openTempWorkspace();
  await importFiles(workspace, [getResourcePath('sample/office.pcap.gz')]);
  await addQueryEvidence(workspace, { title: 'Tunnels' }, 'score>50% AND NOT verdict:benign OR category:browsing');
  const estimatePattern = /score\b|\d%|probab|categor|travels inside|browsing|streaming|VoIP/i;
  const technical = await renderAndRead(workspace, 'html');
  expect(technical.text).toMatch(/Highest score \d/);
  expect(technical.markup).toMatch(/reasons inference"(?:(?!<\/div>).)*what travels inside/);
  expect(technical.markup).not.toMatch(/reasons observation"(?:(?!<\/div>).)*estimates/);
  for (const format of FORMATS) {
    const { text } = await renderAndRead(workspace, format, {
      template: 'counsel',
      sections: { flows: true, indicators: true },
    });
    expect(text.replace(/\.report[^}]*\}/g, ''), format).not.toMatch(estimatePattern);
    expect(text, format).toContain('Estimated, and not proven');
  }
});

describe('pseudonymising', () => {
  test('removes every name, address and image in every format, for a case or a period', async () => {
    const workspace = await createReportCase();
    const models = [
      {
        name: 'mine',
        sha256: 'a'.repeat(64),
        purpose: 'Forest, trained on okapi-rows.',
        limits: [],
        trainedOn: 'okapi-rows',
      },
    ];
    await citeEvidence(
      workspace,
      1,
      { where: parseQuery('*'), query: '*' },
      { nightjar: '0', models, relayLists: [], stale: false },
    );
    for (const format of FORMATS) {
      expect((await renderAndRead(workspace, format)).text).toMatch(PRIVATE_TEXT_PATTERN);
      for (const subject of [CASE_SUBJECT, {}]) {
        const { markup, text, pictures } = await renderAndRead(workspace, format, { subject, pseudonymise: true });
        expect(PRIVATE_TEXT_PATTERN.exec(`${markup} ${text}`)?.[0], format).toBeUndefined();
        expect([pictures, text.includes('A tunnel on Machine-1')], format).toEqual([0, true]);
      }
    }
    const { report, key } = await createDraft(workspace, { pseudonymise: true });
    expect(JSON.stringify(report)).toMatch(/WireGuard on Host-1.*User-1 \(User-1, User-\d\) sat at Machine-1, Host-1/);
    expect(key).toContainEqual(['Host-1', '10.44.0.1']);
  });

  test('masks an address in any context, and leaves times, versions and common words', async () => {
    const delimiterArbitrary = fc.constantFrom('', ' ', '(', ')', '=', '/', '“', ', ', '地');
    await fc.assert(
      fc.property(
        delimiterArbitrary,
        fc.oneof(
          fc.ipV4(),
          fc.ipV6().filter((text) => /[1-9a-f]/.test(text)),
        ),
        delimiterArbitrary,
        (before, address, after) => {
          expect(new Pseudonyms([]).mask(`${before}${address}${after}`)).toMatch(/^\D*(?:Address-\d\D*)+$/);
        },
      ),
    );
    const plain = 'At 10:21:05 on 2026-03-10, version 0.1.0 sent 1.5 MB through a VPN, e.g. by TCP/443.';
    expect(new Pseudonyms([{ kind: 'Machine', text: 'vpn' }]).mask(plain)).toBe(plain);
  });
});

test('a sign-off is invalidated when the case changes, and an issued report is immutable or rejected', async () => {
  const workspace = await createReportCase();
  signOffReport(workspace.db, CASE_SUBJECT, (await createDraft(workspace)).digest, 'Team lead');
  const { result: id } = await issueReport(workspace, CASE_SUBJECT, await createDraft(workspace));
  const issued = await readIssuedReport(workspace, id);
  expect(issued.signedOff?.by).toBe('Team lead');
  expect(toMarkdown(issued)).toContain(`SHA-256 ${issued.sha256}`);

  addNote(workspace.db, 1, 'An afterthought');
  expect((await createDraft(workspace)).report.signedOff).toBeNull();
  expect(await readIssuedReport(workspace, id)).toEqual(issued);

  const file = path.join(workspace.directory, 'reports', `${issued.sha256}.json`);
  fs.chmodSync(file, 0o600);
  fs.appendFileSync(file, ' ');
  await expect(readIssuedReport(workspace, id)).rejects.toThrow('no longer matches its hash');
});

test('a period report counts the cases that were open in it, under the strictest TLP', async () => {
  const workspace = openTempWorkspace();
  const { db } = workspace;
  createCase(db, { title: 'Before', tlp: 'red' });
  closeCase(db, 1, 'false', null);
  createCase(db, { title: 'Carried over', tlp: 'green' });
  const from = Date.now() * 1000 + HOUR;
  advanceClock(2 * HOUR);
  createCase(db, { title: 'New', tlp: 'amber+strict' });
  closeCase(db, 2, 'confirmed', null);
  const { report } = await createDraft(workspace, { subject: { from } });
  expect(report.tlp).toBe('amber+strict');
  expect(report.sections[0].data).toMatchObject({
    cases: 2,
    opened: 1,
    closed: 1,
    open: 1,
    outcomes: { confirmed: 1, false: 0 },
  });
});

test('the command selects the format by extension, and an issued report’s hash is that of its JSON', async () => {
  const { directory } = await createReportCase();
  const getOutputPath = (name: string) => path.join(directory, name);
  const runReportCommand = (id: string, name: string, ...extraArgs: string[]) =>
    runNightjar(['report', id, '--out', getOutputPath(name), '--workspace', directory, ...extraArgs]);
  const { status, stdout, stderr } = runReportCommand('1', 'a.json', '--issue');
  expect([status, stdout]).toEqual([0, '']);
  expect(stderr).toContain(
    createHash('sha256')
      .update(fs.readFileSync(getOutputPath('a.json')))
      .digest('hex'),
  );
  expect(runReportCommand('1', 'a.txt').status).toBe(2);
  expect(runReportCommand('9', 'b.md')).toMatchObject({ status: 1, stderr: 'nightjar: There is no case 9\n' });
  expect(fs.existsSync(getOutputPath('b.md'))).toBe(false);
});

test('the keys of the JSON format are fixed', async () => {
  const listKeys = (value: unknown): string[] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([key, child]) => [...(Array.isArray(value) ? [] : [key]), ...listKeys(child)])
      : [];
  const { report } = await createDraft(await createReportCase());
  expect([...new Set(listKeys(JSON.parse(JSON.stringify(report))))].sort().join(' ')).toMatchInlineSnapshot(
    `"accounting address align analyst at attachments axis basis blocks bold bytes caption category code color columns companions confidence country data dst_ip dst_port event facts first flows format hash height history holders host id indicator isGateway isLocal issued items kind labels last layout level limits mac madeAt models name note number outcome owner packets proto pseudonymised purpose quiet read reasons record_id record_number reference relayLists reveals role rows score sections series server_name service severity sha256 signedOff similarFlows since size skipped source sources spans src_ip src_port start status strength summary template text timeZone title tlp type undone unit until used user value values verdict verdicts warnings width"`,
  );
});
