import { type Command, InvalidArgumentError } from 'commander';
import { saveRetention } from '../../../features/feeds/repository.ts';
import type { Workspace } from '../../../storage/workspace.ts';

export type RetentionFlags = Partial<Record<'keepDays' | 'keepGb', number>>;

function parseLimit(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

export function addRetentionOptions(command: Command): Command {
  return command
    .option('--keep-days <days>', "set retention: delete feeds' flows this long after they came", parseLimit)
    .option('--keep-gb <gigabytes>', "set retention: delete feeds' oldest flows beyond this size", parseLimit);
}

export function setRetention({ db }: Workspace, { keepDays, keepGb }: RetentionFlags): void {
  if (keepDays || keepGb) saveRetention(db, { retentionDays: keepDays, retentionGigabytes: keepGb });
}
