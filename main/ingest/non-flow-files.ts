// Error messages for files that were given as flow sources but are of another kind.
import { isUtf8 } from 'node:buffer';
import { CodedError } from '../shared/errors.ts';
import type { Input } from './reader.ts';
import { RELAY_FORMATS } from './relay-formats.ts';
import { LF } from './text/lines.ts';
import { openArchive } from './zip.ts';

/** The head without its last line, which may be cut in the middle of a character. */
function getWholeLines({ head }: Input): Buffer {
  return head.subarray(0, head.lastIndexOf(LF) + 1 || undefined);
}

/** Advice for a file in no known format, if it is not valid UTF-8; otherwise an empty string. */
export function getEncodingHint(input: Input): string {
  const lines = getWholeLines(input);
  return isUtf8(lines) && !lines.includes(0) ? '' : ' (text must be UTF-8)';
}

export function assertNotRelayListOrModel(input: Input): void {
  const text = new TextDecoder().decode(getWholeLines(input));
  if (text.startsWith('Nightjar model\n')) throw new Error('it is a model, not flows. Import it under Models');
  if (RELAY_FORMATS.some((format) => format.canRead(text)))
    throw new CodedError('relay-list', 'it is a relay list, or another list of addresses, and holds no flows');
}

/** Throws if the zip archive is a backup or a case, whose files must not be imported as new sources. */
export async function assertNotNightjarArchive(input: Input): Promise<void> {
  const { zip, files } = await openArchive(input);
  zip.close();
  const names = new Set(files.map(({ fileName }) => fileName));
  if (names.has('nightjar-backup.json')) throw new Error('it is a backup of a workspace. Restore it instead');
  if (names.has('case.json') && names.has('manifest.json'))
    throw new Error('it is a case archive. Import it as a case');
}
