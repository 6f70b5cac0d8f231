import fs from 'node:fs';
import type { Command } from 'commander';
import { formatError } from '../../../shared/errors.ts';
import { escapeControlCharacters } from '../../../shared/terminal-escape.ts';
import { type Check, INSTALLATION_CHECKS, WORKSPACE_CHECKS } from '../checks.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { writeStdout } from '../output/terminal.ts';

/** Prints each result, and returns the names of the checks that failed. */
async function runChecks<Subject>(checks: Record<string, Check<Subject>>, subject: Subject): Promise<string[]> {
  const failed: string[] = [];
  for (const [name, check] of Object.entries(checks)) {
    const finding = await check(subject).catch((error: unknown) => {
      failed.push(name);
      return formatError(error);
    });
    await writeStdout(
      `${failed.includes(name) ? 'FAIL' : 'ok  '}  ${name.padEnd(16)} ${escapeControlCharacters(finding)}\n`,
    );
  }
  return failed;
}

async function runDoctor({ workspace: directory }: { workspace: string }, command: Command): Promise<void> {
  const failed = await runChecks(INSTALLATION_CHECKS, undefined);
  const { getDatabasePath, withWorkspace } = await import('../../../storage/workspace.ts');
  const isEmpty = fs.existsSync(directory) && fs.readdirSync(directory).length === 0;
  if (fs.existsSync(getDatabasePath(directory))) {
    await writeStdout(`\nWorkspace ${escapeControlCharacters(directory)}\n`);
    failed.push(...(await withWorkspace(directory, (workspace) => runChecks(WORKSPACE_CHECKS, workspace))));
  } else if (isEmpty) {
    await writeStdout(`\nThere is no workspace in ${escapeControlCharacters(directory)} yet\n`);
  } else if (command.getOptionValueSource('workspace') === 'cli') {
    throw new Error(`there is no workspace at ${directory}`);
  }
  if (failed.length > 0) throw new Error(`checks failed: ${failed.join(', ')}`);
}

export function registerCommand(program: Command): void {
  program
    .command('doctor')
    .description('check this installation, and the workspace with its audit log')
    .addOption(createWorkspaceOption())
    .action(runDoctor);
}
