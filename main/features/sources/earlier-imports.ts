import type { Source } from '../../ingest/reader.ts';
import type { Database } from '../../storage/database.ts';
import { findSourceByHash, type NewSource } from '../../storage/sources.ts';
import type { ImportOutcome } from './import-outcome.ts';

export type HashedFile = { sha256: string } & Pick<NewSource, 'relatedLogs'>;

/** Release 0.1.0 skipped these logs, so a directory that it imported is known without them. */
const OPTIONAL_LOG_NAME = /^(ssh|notice)\b/;

function listUnsharedFiles(source: Source, { relatedLogs }: HashedFile): NewSource['relatedLogs'] {
  return relatedLogs.filter((_, index) => !source.relatedFiles?.[index].isShared);
}

/**
 * The outcome for a file that is already stored. New related files are an error, so that they are neither dropped nor
 * duplicated.
 */
export function checkAlreadyImported(db: Database, source: Source, file: HashedFile): ImportOutcome | undefined {
  const { name } = source;
  const earlier = findSourceByHash(db, file.sha256);
  if (!earlier) return undefined;
  const newRelatedFiles = listUnsharedFiles(source, file)
    .filter(({ sha256 }) => !findSourceByHash(db, sha256))
    .map((relatedFile) => relatedFile.name)
    .filter((fileName) => !OPTIONAL_LOG_NAME.test(fileName));
  if (newRelatedFiles.length === 0) return { name, state: 'known', sourceId: earlier.id, knownAs: earlier.name };
  const cause = `${name}: it was imported before, as ${earlier.name}, but without ${newRelatedFiles.join(', ')}. Remove or replace that import to read them together`;
  return { name, state: 'failed', cause };
}

/** The sources that contain any of the source's own files. Throws if replacing one would lose a file. */
export function findReplacedSourceIds(db: Database, source: Source, file: HashedFile): number[] {
  const hashes = new Set<string | null>([file, ...file.relatedLogs].map(({ sha256 }) => sha256));
  const sources = [file, ...listUnsharedFiles(source, file)].flatMap(
    ({ sha256 }) => findSourceByHash(db, sha256) ?? [],
  );
  const missing = sources
    .flatMap((earlier) => [earlier, ...earlier.relatedLogs])
    .filter(({ sha256 }) => !hashes.has(sha256));
  if (missing.length === 0) return [...new Set(sources.map(({ id }) => id))];
  const names = [...new Set(missing.map(({ name }) => name))].slice(0, 5).join(', ');
  throw new Error(`it was imported together with ${names}. Give them too, or remove that import first`);
}
