import { InvalidArgumentError, Option } from 'commander';
import { formatError } from '../../../shared/errors.ts';

export function createIntegerParser(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}

/** For an option that may be given several times. */
export function collectValues(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function parseOrThrowUsageError<Value>(parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw new InvalidArgumentError(formatError(error));
  }
}

/** The first format is the default. */
export function createFormatOption(description: string, formats: readonly string[] = ['table', 'json']): Option {
  return new Option('--format <format>', description).choices(formats).default(formats[0]);
}
