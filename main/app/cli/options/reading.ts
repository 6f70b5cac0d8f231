import fs from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ReadOptions } from '../../../ingest/reader.ts';
import type { Mapping } from '../../../ingest/tables/mapping.ts';
import { formatError } from '../../../shared/errors.ts';
import { isTimeZone } from '../../../shared/format/time.ts';

type ParsingOptions = Pick<ReadOptions, 'timeZone' | 'dateOrder' | 'year' | 'decimal'>;

export interface ReadFlags extends ParsingOptions {
  mapping?: string;
}

function parseYear(text: string): number {
  if (!/^(19|20)\d\d$/.test(text)) throw new InvalidArgumentError('Give four digits, such as 2024.');
  return Number(text);
}

export function parseTimeZone(text: string): string {
  if (!isTimeZone(text)) throw new InvalidArgumentError('A zone is like Europe/Paris.');
  return text;
}

/** Adds the options of every command that reads captures, logs or tables. */
export function addReadOptions(command: Command): Command {
  return command
    .option('--time-zone <zone>', 'the zone of times that name none (default: UTC)', parseTimeZone)
    .addOption(new Option('--date-order <order>', 'how to read 03/07/2015').choices(['day-first', 'month-first']))
    .addOption(
      new Option('--decimal <mark>', 'the decimal mark, where 1,234 leaves it open').choices(['point', 'comma']),
    )
    .option('--year <year>', 'the year of times that name none', parseYear)
    .option('--mapping <file>', 'a JSON file that maps the columns of a table');
}

async function loadMapping(file: string): Promise<Mapping> {
  const { mappingSchema } = await import('../../../ingest/tables/mapping.ts');
  try {
    const parsed = mappingSchema.safeParse(JSON.parse(new TextDecoder().decode(await fs.promises.readFile(file))));
    if (parsed.success) return parsed.data;
    throw new Error(parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  } catch (error) {
    throw new Error(`${file} is not a mapping: ${formatError(error)}`, { cause: error });
  }
}

export async function resolveReadOptions({
  timeZone,
  dateOrder,
  year,
  decimal,
  mapping,
}: ReadFlags): Promise<ParsingOptions & Pick<ReadOptions, 'mappings'>> {
  return { timeZone, dateOrder, year, decimal, mappings: mapping ? [await loadMapping(mapping)] : undefined };
}
