const DISK_FULL_MESSAGE = 'the disk is full. Free some space and try again';
const CORRUPT_DATABASE_MESSAGE = 'the workspace’s database is damaged. Restore a backup';

/** User-facing messages for errno and SQLite codes, whose own messages name system calls or nothing useful. */
const MESSAGES_BY_CODE: Record<string, string> = {
  ENOSPC: DISK_FULL_MESSAGE,
  SQLITE_FULL: DISK_FULL_MESSAGE,
  SQLITE_IOERR_SHMSIZE: DISK_FULL_MESSAGE,
  EDQUOT: 'your disk quota is used up. Free some space and try again',
  EFBIG: 'a file would be larger than this system allows',
  EROFS: 'the disk is read-only',
  SQLITE_READONLY: 'the workspace’s database is read-only',
  SQLITE_CORRUPT: CORRUPT_DATABASE_MESSAGE,
  SQLITE_NOTADB: CORRUPT_DATABASE_MESSAGE,
  SQLITE_BUSY: 'another program is keeping the workspace busy. Try again when it has finished',
};

/** Returns a one-line message for the user. */
export function formatError(error: unknown): string {
  const { code = '', path } = (error ?? {}) as NodeJS.ErrnoException;
  if (Object.hasOwn(MESSAGES_BY_CODE, code)) return (path ? `cannot write to ${path}: ` : '') + MESSAGES_BY_CODE[code];
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/\s*\n\s*/g, ' ');
}

/** Failures that a caller handles differently from others. Callers compare codes, never message text. */
export const ERROR_CODES = [
  'capture-moved',
  'unknown-columns',
  'ambiguous-date-order',
  'ambiguous-decimal',
  'no-cluster',
  'name-in-use',
  'auxiliary-log',
  'relay-list',
] as const;
export type ErrorCode = (typeof ERROR_CODES)[number];

/** An error whose `code` is preserved across processes and the API. */
export class CodedError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The code of `error`, or of the first error in its `cause` chain that has one. */
export function getErrorCode(error: unknown): ErrorCode | undefined {
  if (error instanceof CodedError) return error.code;
  return error instanceof Error ? getErrorCode(error.cause) : undefined;
}

export interface SerializedError {
  message: string;
  code?: ErrorCode;
}

export function serializeError(error: unknown): SerializedError {
  return { message: formatError(error), code: getErrorCode(error) };
}

export function deserializeError({ message, code }: SerializedError): Error {
  return code ? new CodedError(code, message) : new Error(message);
}
