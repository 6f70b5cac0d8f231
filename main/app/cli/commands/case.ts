import { text as readAll } from 'node:stream/consumers';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { z } from 'zod';
import { addEvidence } from '../../../features/cases/add-evidence.ts';
import { attachFiles } from '../../../features/cases/attachments.ts';
import { createCase, type NewCase } from '../../../features/cases/case-actions.ts';
import { type CaseFilter, listCases } from '../../../features/cases/case-search.ts';
import { addNote } from '../../../features/cases/notes-and-tasks.ts';
import { fieldsSchema, noteSchema } from '../../../features/cases/schemas.ts';
import { assertReplaceable } from '../../../platform/output-file.ts';
import { CASE_FORMATS, CASE_STATUSES, type CaseFormat, TLPS } from '../../../shared/api/cases.ts';
import { SEVERITIES } from '../../../shared/flows/verdicts.ts';
import { formatIsoTime } from '../../../shared/format/time.ts';
import { parseQuery } from '../../../shared/query/parse.ts';
import { readSettings } from '../../../storage/settings.ts';
import { withWorkspace } from '../../../storage/workspace.ts';
import { allowDashedArguments } from '../dashed-arguments.ts';
import { withExistingWorkspace } from '../existing-workspace.ts';
import { createFormatOption } from '../options/values.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { formatJsonLines, formatTextTable, printToStderr, writeStdout } from '../output/terminal.ts';

interface Options {
  workspace: string;
}

function parseArgument<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const { data, error } = schema.safeParse(value);
  if (error) throw new InvalidArgumentError(error.issues[0].message);
  return data;
}

function createListParser(schema: z.ZodType<string[]>): (text: string, previous?: string[]) => string[] {
  return (text, previous = []) => [...previous, ...parseArgument(schema, text.split(','))];
}

export function parseCaseId(text: string): number {
  if (!/^#?\d{1,15}$/.test(text.trim()))
    throw new InvalidArgumentError('It must be the number that `case create` printed.');
  return Number(text.replace('#', ''));
}

function runCaseCreate({
  workspace: directory,
  query,
  ...fields
}: Options & NewCase & { query?: string }): Promise<void> {
  return (query === undefined ? withWorkspace : withExistingWorkspace)(directory, async (workspace) => {
    const { db } = workspace;
    if (query === undefined) return writeStdout(`${createCase(db, fields).result}\n`);
    const where = parseQuery(query, { timeZone: readSettings(db).timeZone });
    const { result, summary } = await addEvidence(workspace, fields, { where, query: query.trim() || '*' });
    printToStderr(summary);
    await writeStdout(`${result}\n`);
  });
}

async function runCaseNote(
  id: number,
  words: string[],
  options: Options & { at?: string },
  command: Command,
): Promise<void> {
  const input = words.join(' ');
  const { data: text, error } = noteSchema.safeParse(input === '-' ? await readAll(process.stdin) : input);
  if (error) command.error(`error: ${error.issues[0].message}`);
  await withExistingWorkspace(options.workspace, async ({ db }) =>
    printToStderr(addNote(db, id, text, options.at).summary),
  );
}

async function runCaseAttach(id: number, paths: string[], options: Options): Promise<void> {
  const files = paths.map((path) => ({ path }));
  const { summary } = await withExistingWorkspace(options.workspace, (workspace) => attachFiles(workspace, id, files));
  printToStderr(summary);
}

function runCaseList(
  words: string[],
  { workspace, status, format }: Options & CaseFilter & { format: string },
): Promise<void> {
  return withExistingWorkspace(workspace, ({ db }) => {
    const rows = listCases(db, { status, text: words.join(' ') }).map((found) => {
      const { id, title, status, outcome, severity, assignee, tlp, tags, techniques, alerts, flows } = found;
      const [created, updated] = [found.createdAt, found.updatedAt].map(formatIsoTime);
      return { id, title, status, outcome, severity, assignee, tlp, tags, techniques, alerts, flows, created, updated };
    });
    if (format === 'json') return writeStdout(formatJsonLines(rows));
    const header = ['id', 'status', 'outcome', 'severity', 'assignee', 'flows', 'title'] as const;
    return writeStdout(
      formatTextTable(
        [...header],
        rows.map((row) => header.map((name) => row[name])),
      ),
    );
  });
}

async function runCaseExport(
  id: number,
  options: Options & { out: string; format?: CaseFormat },
  command: Command,
): Promise<void> {
  const extensions = Object.entries(CASE_FORMATS).map(
    ([format, { extension }]) => [format as CaseFormat, extension] as const,
  );
  const format =
    options.format ?? extensions.findLast(([, extension]) => options.out.toLowerCase().endsWith(extension))?.[0];
  if (!format)
    command.error(`error: give --format, or a name that ends in ${extensions.map(([, end]) => end).join(', ')}`);
  assertReplaceable(options.out, `case-${format}`);
  const { exportCase } = await import('../../../features/exports/export-case.ts');
  await withExistingWorkspace(options.workspace, async (workspace) => {
    const sha256 = await exportCase(workspace, id, format, options.out);
    if (sha256) printToStderr(`Wrote ${options.out}, whose SHA-256 is ${sha256}`);
  });
}

async function runCaseImport(file: string, options: Options & { sha256?: string }): Promise<void> {
  const { importCase } = await import('../../../features/exports/import-case-archive.ts');
  const { result, summary } = await withWorkspace(options.workspace, (workspace) =>
    importCase(workspace, file, options.sha256),
  );
  printToStderr(summary);
  await writeStdout(`${result}\n`);
}

export function registerCommand(program: Command): void {
  const cases = program.command('case').description('open, annotate, list, export and import cases');
  const addSubcommand = (name: string, description: string): Command =>
    cases.command(name).description(description).addOption(createWorkspaceOption());
  const addCaseSubcommand = (name: string, description: string): Command =>
    addSubcommand(name, description).argument('<id>', 'the case', parseCaseId);
  const { title, assignee, tags, techniques } = fieldsSchema.shape;

  addSubcommand('create', 'open a case, and print its id')
    .requiredOption('--title <text>', 'what it is about', (text) => parseArgument(title, text))
    .option('--query <expr>', 'keep a copy of the flows that match, as they are scored now')
    .option('--summary <text>', 'in Markdown')
    .option('--template <name>', 'start from a template')
    .addOption(new Option('--severity <level>', 'by default, the highest among its flows').choices(SEVERITIES))
    .addOption(new Option('--tlp <level>', 'amber by default').choices(TLPS))
    .option('--assignee <name>', 'you by default', (text) => parseArgument(assignee, text))
    .option('--tags <list>', 'separated by commas', createListParser(tags))
    .option('--techniques <list>', 'ATT&CK ids, separated by commas', createListParser(techniques))
    .action(runCaseCreate);
  allowDashedArguments(addCaseSubcommand('note', 'add a note in Markdown'))
    .argument('<text...>', '- reads it from standard input')
    .option('--at <time>', 'the time of the event, for the timeline')
    .action(runCaseNote);
  addCaseSubcommand('attach', 'keep files with a case, under their SHA-256')
    .argument('<file...>')
    .action(runCaseAttach);
  addSubcommand('list', 'list cases, the latest to change first')
    .argument('[words...]', 'only the cases that hold all of these')
    .addOption(new Option('--status <status>', 'active is all but closed').choices([...CASE_STATUSES, 'active']))
    .addOption(createFormatOption('how to print'))
    .action(runCaseList);
  addCaseSubcommand('export', 'write a case as a zip, STIX 2.1, a MISP event, ECS JSON Lines or CSV')
    .requiredOption('--out <file>', 'where to write')
    .addOption(
      new Option('--format <format>', 'by default, inferred from the file name').choices(Object.keys(CASE_FORMATS)),
    )
    .action(runCaseExport);
  addSubcommand('import', 'import an exported zip, and print its id')
    .argument('<file>')
    .option('--sha256 <hash>', 'refuse it unless the zip has this hash')
    .action(runCaseImport);
}
