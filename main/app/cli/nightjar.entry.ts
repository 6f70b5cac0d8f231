import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { formatError } from '../../shared/errors.ts';
import { COMMANDS } from './commands.ts';
import { formatCliError } from './output/error-hints.ts';
import { printToStderr } from './output/terminal.ts';

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;
/** Commands that write nothing else while they print. `flows --out` prints nothing. */
const STDOUT_ONLY_COMMANDS = new Set(['scan', 'flows', 'query', 'predict']);

async function runCommandLine(): Promise<void> {
  const program = new Command('nightjar').description(manifest.description).version(manifest.version).exitOverride();
  const commandName = process.argv[2];
  // Only the requested command is loaded, to reduce startup time.
  const loaders = Object.hasOwn(COMMANDS, commandName) ? [COMMANDS[commandName]] : Object.values(COMMANDS);
  for (const load of loaders) (await load()).registerCommand(program);
  await program.parseAsync(process.argv.slice(2), { from: 'user' });
}

// A reader such as `head` may close either pipe early. Only a command whose sole product is stdout stops then.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE' && process.exitCode !== EXIT_FAILURE) {
    printToStderr(`nightjar: ${formatError(error)}`);
    process.exitCode = EXIT_FAILURE;
  }
  if (STDOUT_ONLY_COMMANDS.has(process.argv[2])) process.exit();
});

runCommandLine().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
  } else {
    printToStderr(`nightjar: ${formatCliError(error)}`);
    process.exitCode = EXIT_FAILURE;
  }
});
