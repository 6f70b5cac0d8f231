import { type ErrorCode, formatError, getErrorCode } from '../../../shared/errors.ts';

/** The option that resolves each error. Messages name no option, because the window shows them too. */
const OPTION_HINTS: Partial<Record<ErrorCode, string>> = {
  'unknown-columns': 'map them under Sources, or give --mapping',
  'ambiguous-date-order': 'say which with --date-order day-first or --date-order month-first',
  'ambiguous-decimal': 'say which with --decimal point or --decimal comma',
  'relay-list': 'give a list of Tor relays with --relays',
  'no-cluster': 'run nightjar cluster connect, or give --url',
};

export function appendOptionHint(message: string, code: ErrorCode | undefined): string {
  const hint = code && OPTION_HINTS[code];
  return hint ? `${message}; ${hint}` : message;
}

export function formatCliError(error: unknown): string {
  return appendOptionHint(formatError(error), getErrorCode(error));
}
