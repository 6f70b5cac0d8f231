import { type Command, InvalidArgumentError, Option } from 'commander';
import { draftReport } from '../../../features/reports/draft.ts';
import {
  issueReport,
  listIssuedReports,
  readIssuedReport,
  signOffReport,
} from '../../../features/reports/issued-reports.ts';
import type { ReportVersion } from '../../../features/reports/model.ts';
import { detectReportFormat, savePdf, saveReport } from '../../../features/reports/save.ts';
import { assertReplaceable } from '../../../platform/output-file.ts';
import {
  REPORT_FORMATS,
  REPORT_TEMPLATES,
  type ReportSubject,
  type ReportTemplate,
} from '../../../shared/api/reports.ts';
import { getNowMicros } from '../../../shared/format/time.ts';
import { parseTime } from '../../../shared/query/times.ts';
import { readSettings } from '../../../storage/settings.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { withExistingWorkspace } from '../existing-workspace.ts';
import { nodePlatform } from '../node-platform.ts';
import { parseTimeZone } from '../options/reading.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { printToStderr } from '../output/terminal.ts';

interface Options {
  workspace: string;
  out: string;
  template: ReportTemplate;
  pseudonymise?: boolean;
  with?: string[];
  without?: string[];
  timeZone?: string;
  from?: string;
  to?: string;
  signOff?: string;
  issue?: boolean;
  issued?: boolean;
}

const EXTENSIONS = Object.keys(REPORT_FORMATS)
  .map((format) => `.${format}`)
  .join(', ');

function createValidator(isValid: (text: string) => boolean, errorMessage: string): (text: string) => string {
  return (text) => {
    if (!isValid(text)) throw new InvalidArgumentError(errorMessage);
    return text;
  };
}

function parseSectionNames(text: string, previous: string[] = []): string[] {
  return [...previous, ...(text.toLowerCase().match(/[^,\s]+/g) ?? [])];
}

function parseSubject(id: string, { from, to }: Options, timeZone: string): ReportSubject {
  if (id !== 'period') return { caseId: Number(id.replace('#', '')) };
  const [first, last] = [from, to].map((text) => (text ? parseTime(text, { now: getNowMicros(), timeZone }) : null));
  return { from: first?.from, to: last?.isWholeDay ? last.to : last?.from };
}

async function loadReportVersion(workspace: Workspace, id: string, options: Options): Promise<ReportVersion> {
  const { template, pseudonymise = false, timeZone = readSettings(workspace.db).timeZone } = options;
  const subject = parseSubject(id, options, timeZone);
  if (options.issued) {
    const latest = listIssuedReports(workspace.db, subject).at(0);
    if (!latest) throw new Error(`No report has been issued on ${id === 'period' ? 'a period' : `case ${id}`}`);
    return readIssuedReport(workspace, latest.id);
  }
  const toSectionEntries = (ids: string[] = [], isEnabled: boolean): [string, boolean][] =>
    ids.map((section) => [section, isEnabled]);
  const sections = Object.fromEntries([
    ...toSectionEntries(options.with, true),
    ...toSectionEntries(options.without, false),
  ]);
  const request = { subject, template, pseudonymise, sections, timeZone };
  if (options.signOff)
    signOffReport(workspace.db, subject, (await draftReport(workspace, request)).digest, options.signOff);
  const draft = await draftReport(workspace, request);
  if (draft.possibleNames.length > 0) printToStderr(`Possible names that remain: ${draft.possibleNames.join(', ')}`);
  return options.issue
    ? readIssuedReport(workspace, (await issueReport(workspace, subject, draft)).result)
    : draft.report;
}

async function runReport(id: string, options: Options, command: Command): Promise<void> {
  const format = detectReportFormat(options.out);
  if (!format) command.error(`error: the extension of --out picks the format, and is one of ${EXTENSIONS}`);
  if (id !== 'period' && (options.from ?? options.to)) command.error('error: --from and --to go with “report period”');
  assertReplaceable(options.out, `report-${format}`);
  const version = await withExistingWorkspace(options.workspace, (workspace) =>
    loadReportVersion(workspace, id, options),
  );
  if (version.sha256) printToStderr(`Issued with SHA-256 ${version.sha256}`);
  await savePdf(nodePlatform, await saveReport(version, format, options.out), options.out);
  printToStderr(`Wrote ${options.out}`);
}

export function registerCommand(program: Command): void {
  const validateTime = createValidator(
    (text) => !!parseTime(text, { now: 0, timeZone: 'UTC' }),
    'A time is like 2024-03-09, 2024-03-09T14:05 or -30d.',
  );
  const draftOptions = ['template', 'pseudonymise', 'with', 'without', 'timeZone', 'from', 'to', 'signOff', 'issue'];
  program
    .command('report')
    .description('write the report on a case, or a summary of the cases of a period')
    .argument(
      '<id>',
      'a case’s number, or “period”',
      createValidator((id) => /^(?:#?\d{1,15}|period)$/.test(id), 'Give a case’s number, or “period”.'),
    )
    .requiredOption('--out <file>', `the file; its extension picks the format: ${EXTENSIONS}`)
    .addOption(createWorkspaceOption())
    .addOption(
      new Option('--template <name>', '“counsel” is for HR and counsel').choices(REPORT_TEMPLATES).default('technical'),
    )
    .option('--pseudonymise', 'replace addresses and the names of machines, people, servers and files')
    .option('--with <sections>', 'sections to switch on, separated by commas', parseSectionNames)
    .option('--without <sections>', 'sections to switch off', parseSectionNames)
    .option('--time-zone <zone>', 'by default, the workspace’s', parseTimeZone)
    .option('--from <time>', 'the start of the period', validateTime)
    .option('--to <time>', 'its end; a day is included whole', validateTime)
    .option(
      '--sign-off <reviewer>',
      'record that this reviewer has approved the report',
      createValidator((name) => !!name.trim(), 'Give a name.'),
    )
    .option('--issue', 'freeze the report in the workspace, with its hash')
    .addOption(
      new Option('--issued', 'write the report that was last issued, as it was frozen').conflicts(draftOptions),
    )
    .action(runReport);
}
