import type { Command } from 'commander';

/**
 * Allows arguments that begin with a dash, such as a negated term or a Markdown list. Unknown options are still
 * rejected.
 */
export function allowDashedArguments(command: Command): Command {
  return command.allowUnknownOption().hook('preAction', (self) => {
    const option = self.args.find((word) => /^(?:--[a-z][\w-]*(?:=|$)|-[a-z]$)/.test(word));
    if (option) self.error(`error: unknown option '${option}'`);
  });
}
