import type { ErrorCode } from '../errors.ts';
export type FeedKind = 'folder' | 'collector' | 'stream';

/**
 * The read position in one file. Files are identified by their first bytes, so they may be renamed, moved or
 * compressed.
 */
export interface FileCursor {
  id: number;
  /** Its path when it was last read. */
  name: string;
  /** The SHA-256 of the first `headBytes` of its content, all of which have been read. */
  fingerprint: string;
  headBytes: number;
  /** The bytes, lines, and packets or records that have been committed. */
  offset: number;
  lines: number;
  records: number;
  /** Its size and modification time when it was last read to the end. */
  stamp: string | null;
  /**
   * While this capture has unfinished flows: the id of the first of the consecutive captures that are metered together.
   */
  chain: number | null;
}

/** A file in a watched directory that is not being read, with the error message. */
export interface SkippedFile {
  name: string;
  cause: string;
  code?: ErrorCode;
}
