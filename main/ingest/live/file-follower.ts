import type { FileCursor } from '../../shared/api/feeds.ts';
import type { Input, Reader } from '../reader.ts';

/** A file in a watched directory, opened for one incremental read. */
export interface WatchedFile {
  input: Input;
  reader: Reader;
  cursor: FileCursor;
  /** Time since the file was last modified. */
  unchangedMs: number;
  /** Yields the content from `offset` on. */
  readTail(offset: number): AsyncGenerator<Buffer>;
  /** Records that all data before `offset` is in the feed buffer, which may then be flushed. */
  commitOffset(offset: number): Promise<void>;
}

export interface FileFollower {
  /** Reads the file's new content. Returns false if some must wait until the file has been unmodified for longer. */
  readNewContent(file: WatchedFile): Promise<boolean>;
}
