import { formatError } from '../../shared/errors.ts';
import type { FlowFiles, Segment } from '../segments.ts';
import { describeStoredFile, type StoredColumn, type StoredFile, verifyColumns } from './stored-file.ts';

/** Maps a file name that is relative to the workspace to its absolute path. */
export type ResolvePath = (file: string) => string;

/** The segments of a local flow store, and where their files are. */
export interface SegmentCatalog {
  listSegments(): Segment[];
  resolvePath: ResolvePath;
}

export class CorruptSegmentError extends Error {
  constructor(segment: FlowFiles, file: string, cause: unknown) {
    const remedy =
      file === segment.scoreFile ? 'rescore it' : 'copy the file from a backup, or import the source again';
    super(
      `A stored file of source ${segment.sourceId} is damaged or missing: ${remedy}. (${file}: ${formatError(cause)})`,
      {
        cause,
      },
    );
  }
}

/** Describes one of a segment's files, and verifies the columns that pass `isRequired`. */
export async function openSegmentFile(
  resolvePath: ResolvePath,
  segment: FlowFiles,
  file: string,
  isRequired: (column: StoredColumn) => boolean,
): Promise<StoredFile> {
  try {
    const stored = await describeStoredFile(resolvePath(file));
    const hasRowPerFlow = file === segment.flowFile || file === segment.scoreFile;
    if (hasRowPerFlow && stored.rowCount !== segment.length)
      throw new Error(`the file has ${stored.rowCount} rows; expected ${segment.length}`);
    await verifyColumns(stored, stored.columns.filter(isRequired));
    return stored;
  } catch (error) {
    throw new CorruptSegmentError(segment, file, error);
  }
}

/** Retries `read` after a failure if a rescore, merge or removal deleted one of the segments' files during the call. */
export async function retryOnSegmentChange<Result>(
  catalog: SegmentCatalog,
  read: (segments: Segment[]) => Promise<Result>,
): Promise<Result> {
  const segments = catalog.listSegments();
  try {
    return await read(segments);
  } catch (error) {
    const currentFiles = new Set(catalog.listSegments().map(({ scoreFile }) => scoreFile));
    if (segments.every(({ scoreFile }) => currentFiles.has(scoreFile))) throw error;
    return retryOnSegmentChange(catalog, read);
  }
}
