import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type ErrorCode, formatError, getErrorCode } from '../shared/errors.ts';
import { openInput, withInput } from './input.ts';
import { compareFileNames, type ListedFile, listInputFiles } from './list-files.ts';
import { assertNotNightjarArchive } from './non-flow-files.ts';
import { findReader } from './read-flows.ts';
import type { Input, Reader, ReadOptions, Source } from './reader.ts';
import { isWorkbook, isZip, unpackArchive } from './zip.ts';

/** The part of each file's head that is retained for grouping, as thousands of files can be open at once. */
const GROUPING_HEAD_BYTES = 1 << 14;

/** Such as `weird.log`, or `stats.09:00:00-10:00:00.log.gz` once rotated. Never a conn log. */
const ZEEK_LOG_NAME = /^(?!conn\b)[a-z][\w-]*(\.[\d:_-]+)?\.log(\.gz|\.zst)?$/;
const ZEEK_LOG_START = /^(#separator|\{"(ts|_path|name)":)/;

export interface ExpandOptions extends ReadOptions {
  /** Called for each file in a directory or archive that holds no flows. */
  onIgnored?: (name: string, reason: string, code?: ErrorCode) => void;
  /** True if the source was imported before. It is then not chained to later ones. */
  isKnown?: (source: Source) => Promise<boolean>;
  /** Where archives are unpacked. The system's temporary directory by default. */
  tempDirectory?: string;
}

/** Returns undefined if the file cannot be opened. The error is reported when the file is read. */
async function tryOpenInput({ path, name }: Source): Promise<Input | undefined> {
  return openInput(path, name).catch(() => undefined);
}

async function groupByReader(
  files: ListedFile[],
  { onIgnored, isKnown, ...options }: ExpandOptions,
): Promise<ListedFile[]> {
  const sources: ListedFile[] = [];
  const ignored: { name: string; error: unknown; isZeekOutput: boolean }[] = [];
  const inputsByReader = new Map<Reader, Input[]>();
  for (const file of files) {
    options.signal?.throwIfAborted();
    let reader: Reader | undefined;
    let isZeekOutput = false;
    try {
      const input = await openInput(file.path, file.name);
      isZeekOutput = input.size === 0 || ZEEK_LOG_START.test(input.head.toString('latin1', 0, 16));
      reader = await findReader(input);
      if (file.containerPath || reader.groupFiles) await reader.assertHasFlows?.(input, options);
      if (!reader.groupFiles) sources.push(file);
      else {
        const inputs = inputsByReader.get(reader) ?? [];
        inputs.push({ ...input, head: Buffer.from(input.head.subarray(0, GROUPING_HEAD_BYTES)) });
        inputsByReader.set(reader, inputs);
      }
    } catch (error) {
      if (file.containerPath || reader) ignored.push({ name: file.name, error, isZeekOutput });
      else sources.push(file);
    }
  }
  // Zeek writes dozens of logs beside conn.log. In JSON, most can be identified only by their directory.
  const logDirectories = new Set([...inputsByReader.values()].flat().map(({ name }) => path.dirname(name)));
  for (const { name, error, isZeekOutput } of ignored) {
    if (logDirectories.has(path.dirname(name)) && ZEEK_LOG_NAME.test(path.basename(name)) && isZeekOutput)
      onIgnored?.(name, 'this Zeek log holds no connections', 'auxiliary-log');
    else onIgnored?.(name, formatError(error), getErrorCode(error));
  }
  for (const [reader, inputs] of inputsByReader) {
    const groups = reader.groupFiles?.(inputs) ?? [];
    const newGroups: Source[] = [];
    for (const group of groups) (groups.length > 1 && (await isKnown?.(group)) ? sources : newGroups).push(group);
    sources.push(...(reader.chainGroups?.(newGroups) ?? newGroups));
  }
  const order = new Map(files.map((file, index) => [file.path, index]));
  return sources.sort((a, b) => (order.get(a.path) ?? 0) - (order.get(b.path) ?? 0));
}

/**
 * Lists the sources in `paths`: it expands directories and zip archives, and groups related logs into one source.
 * Unpacked files are deleted on disposal.
 */
export async function openSources(
  paths: string[],
  options: ExpandOptions = {},
): Promise<{ sources: Source[] } & AsyncDisposable> {
  let unpackRoot: string | undefined;
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => {
    if (unpackRoot) await fs.promises.rm(unpackRoot, { recursive: true, force: true });
  });
  const files: ListedFile[] = [];
  const seenPaths = new Set<string>();
  for (const inputPath of paths) {
    for (const file of await listInputFiles(inputPath)) {
      if (seenPaths.has(path.resolve(file.path))) continue;
      seenPaths.add(path.resolve(file.path));
      const input = await tryOpenInput(file);
      if (!input || !isZip(input) || isWorkbook(input)) files.push(file);
      else {
        const directory = (unpackRoot ??= await fs.promises.mkdtemp(
          path.join(options.tempDirectory ?? os.tmpdir(), 'nightjar-'),
        ));
        const members = await withInput(file, options, async (archive) => {
          await assertNotNightjarArchive(archive);
          return unpackArchive(archive, directory, options);
        });
        for (const member of members.sort((a, b) => compareFileNames(a.name, b.name)))
          files.push({ ...member, containerPath: inputPath });
      }
    }
  }
  const sources = files.length === 1 && !files[0].containerPath ? files : await groupByReader(files, options);
  if (sources.length === 0) throw new Error(`${paths.join(', ')}: no file in it is a capture, flow log or known table`);
  const explicitPaths = new Set(paths);
  const resources = cleanup.move();
  return {
    sources: sources.map(({ path, name, relatedFiles }) => ({
      path,
      name,
      relatedFiles,
      isOneOfMany: sources.length > 1 && !explicitPaths.has(path),
    })),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

/** Yields the sources of `openSources`, and disposes of them when the iteration ends. */
export async function* expandSources(paths: string[], options: ExpandOptions = {}): AsyncGenerator<Source> {
  await using opened = await openSources(paths, options);
  for (const source of opened.sources) {
    options.signal?.throwIfAborted();
    yield source;
  }
}
