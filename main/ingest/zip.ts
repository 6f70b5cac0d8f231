import fs from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import type { Entry, Options, ZipFile } from 'yauzl';
import type { JobContext } from '../platform/job-context.ts';
import { exceedsExpansionLimit, EXPANSION_LIMIT_MESSAGE } from './input.ts';
import { LIMITS } from './limits.ts';
import type { Input, Source } from './reader.ts';

const ZIP_SIGNATURES = ['504b0304', '504b0506'];
const FIRST_NAME_OFFSET = 30;

export function isZip({ head, compression }: Input): boolean {
  return compression === 'none' && ZIP_SIGNATURES.includes(head.toString('hex', 0, 4));
}

export function isWorkbook(input: Input): boolean {
  const firstName = input.head.toString('latin1', FIRST_NAME_OFFSET, FIRST_NAME_OFFSET + 20);
  return isZip(input) && /^(\[Content_Types\]|xl\/|_rels\/|docProps\/)/.test(firstName);
}

type ZipInput = Pick<Input, 'path' | 'name' | 'size'>;

export interface OpenArchive {
  zip: ZipFile;
  files: Entry[];
  expandedBytes: number;
}

/** Lists an archive's entries, and throws if it exceeds `LIMITS`. The caller closes `zip`. */
export async function openArchive(input: ZipInput): Promise<OpenArchive> {
  const { default: yauzl } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(input.path, {
    autoClose: false,
    lazyEntries: true,
  }).catch((error: Error) => {
    throw new Error('the zip archive is cut short or damaged', { cause: error });
  });
  try {
    if (zip.entryCount > LIMITS.archiveEntries) throw new Error(`it holds more than ${LIMITS.archiveEntries} files`);
    const files: Entry[] = [];
    await new Promise((resolve, reject) => {
      zip.on('entry', (entry: Entry) => {
        if (!entry.fileName.endsWith('/')) files.push(entry);
        zip.readEntry();
      });
      zip.on('end', resolve).on('error', reject).readEntry();
    });
    const expandedBytes = files.reduce((sum, file) => sum + file.uncompressedSize, 0);
    if (exceedsExpansionLimit(expandedBytes, input.size)) throw new Error(EXPANSION_LIMIT_MESSAGE);
    return { zip, files, expandedBytes };
  } catch (error) {
    zip.close();
    throw error;
  }
}

/** Unpacks under `parentDirectory`. Files are named by index, which prevents path traversal. */
export async function unpackArchive(
  input: ZipInput,
  parentDirectory: string,
  { signal, onProgress }: JobContext,
): Promise<Source[]> {
  const { zip, files } = await openArchive(input);
  const openEntryStream = promisify<Entry, Readable>(zip.openReadStream.bind(zip));
  const members: Source[] = [];
  using cleanup = new DisposableStack();
  cleanup.defer(() => zip.close());
  const directory = await fs.promises.mkdtemp(path.join(parentDirectory, 'zip-'));
  for (const [index, entry] of files.entries()) {
    if (/(^|\/)(\.[^./]|__MACOSX\/)/.test(entry.fileName)) continue;
    if (entry.isEncrypted()) throw new Error('the archive has a password; unpack it yourself');
    onProgress?.({ stage: `Unpacking ${input.name}`, fraction: index / files.length });
    const member = { path: path.join(directory, String(index)), name: `${input.name}/${entry.fileName}` };
    await pipeline(await openEntryStream(entry), fs.createWriteStream(member.path), { signal });
    members.push(member);
  }
  return members;
}
